//! The objects that become attributes.

use zt_core::{Attributes, Result, Value};

use crate::bytes::bytes;
use crate::graph::{Node, Object};
use crate::listing::Budget;
use crate::numpy;

/// The value of `node`, if it holds no other objects.
pub(crate) fn value(node: Node<'_>, budget: &mut Budget<'_>) -> Result<Option<Value>> {
    budget.step()?;
    if let Some(text) = node.text().or_else(|| node.global()) {
        budget.spend(text.len())?;
        return Ok(Some(text.into()));
    }
    Ok(match node.object() {
        Object::None => Some(Value::Null),
        Object::Bool(value) => Some(Value::Bool(*value)),
        Object::Int(value) => Some(Value::Int(*value)),
        Object::Float(value) => Some(Value::Float(*value)),
        Object::WideInt(bytes) => {
            budget.spend(bytes.len())?;
            Some(Value::Bytes(bytes.iter().rev().copied().collect()))
        }
        _ => match bytes(node, budget)? {
            Some(bytes) => {
                budget.spend(bytes.size() as usize)?;
                Some(Value::Bytes(bytes.bytes(0, bytes.size())?.to_vec()))
            }
            None => built(node, budget)?,
        },
    })
}

/// The few small types that are pickled as calls, and that checkpoints often hold.
fn built(node: Node<'_>, budget: &mut Budget<'_>) -> Result<Option<Value>> {
    let Some((callee, args)) = node.call() else { return Ok(None) };
    let separator = match callee {
        "torch.device" | "torch.serialization._get_layout" => ":",
        "pathlib.PosixPath" | "pathlib.PurePosixPath" => "/",
        "pathlib.WindowsPath" | "pathlib.PureWindowsPath" => "\\",
        "builtins.complex" => {
            let parts = || Some([("real", args.at(0)?.float()?), ("imag", args.at(1)?.float()?)]);
            return Ok(parts().map(|parts| Attributes::from_iter(parts).into()));
        }
        _ => return numpy::number(node, budget),
    };
    let mut joined = String::new();
    for arg in args.items() {
        let part = arg.text().map(str::to_owned).or_else(|| Some(arg.int::<i64>()?.to_string()));
        let Some(part) = part else { return Ok(None) };
        budget.step().and(budget.spend(part.len()))?;
        if !joined.is_empty() && !joined.ends_with(separator) {
            joined.push_str(separator);
        }
        joined.push_str(&part);
    }
    Ok(Some(joined.into()))
}

/// The values of `items`, if none of them holds other objects.
pub(crate) fn values<'a>(
    items: impl Iterator<Item = Node<'a>>,
    budget: &mut Budget<'_>,
) -> Result<Option<Vec<Value>>> {
    items.map(|item| value(item, budget)).collect()
}

/// A dict's key as Python's `str` gives it, if it is a scalar or a tuple of them.
pub(crate) fn key(node: Node<'_>, budget: &mut Budget<'_>) -> Result<Option<String>> {
    let spell = |value: Value, quote: &str| match value {
        Value::Null => "None".to_owned(),
        Value::Bool(value) => if value { "True" } else { "False" }.to_owned(),
        Value::Text(text) => format!("{quote}{text}{quote}"),
        Value::Bytes(bytes) => format!("b'{}'", bytes.escape_ascii()),
        other => other.to_string(),
    };
    if !matches!(node.object(), Object::Sequence(_)) {
        return Ok(value(node, budget)?.map(|value| spell(value, "")));
    }
    Ok(values(node.items(), budget)?.map(|items| {
        let items: Vec<String> = items.into_iter().map(|item| spell(item, "'")).collect();
        format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }))
}

/// A dict of scalars, or of such dicts down to `levels` deep, as one value.
pub(crate) fn table(
    node: Node<'_>,
    levels: usize,
    budget: &mut Budget<'_>,
) -> Result<Option<Value>> {
    if levels == 0 || !(node.is_dict() || node.args_of("collections.OrderedDict").is_some()) {
        return value(node, budget);
    }
    let rows = node
        .pairs()
        .map(|(name, item)| Ok(key(name, budget)?.zip(table(item, levels - 1, budget)?)));
    Ok(rows.collect::<Result<Option<Attributes>>>()?.map(Value::Map))
}
