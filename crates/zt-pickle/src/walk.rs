//! Walks a pickle's containers, and lists what they hold under dotted names.

use zt_core::{Attributes, Entry, Error, Result, Value};

use crate::graph::{Node, Object, Pickle};
use crate::listing::Listing;
use crate::{numpy, scalar};

/// The name of a checkpoint that is one bare object.
const ROOT: &str = "data";

/// The fields of an `nn.Module` whose own names `state_dict()` leaves out.
const MODULE_MEMBERS: [&str; 3] = ["_parameters", "_buffers", "_modules"];

/// The field of a state dict that holds each module's version.
const VERSIONS: &str = "_metadata";

/// Makes entries of the tensors whose elements lie outside the pickle.
pub trait Tensors {
    /// The entries for the result of a call, named relative to it: the tensor itself has no name.
    /// `None` if `callee` rebuilds no tensor.
    fn rebuild(&self, callee: &str, args: Node<'_>) -> Option<Result<Vec<Entry>>>;

    /// The entry for a persistent reference that stands by itself.
    ///
    /// # Errors
    /// If it refers to nothing that can be read.
    fn resolve(&self, reference: Node<'_>) -> Result<Entry>;
}

/// For a pickle that holds all its data itself.
#[derive(Debug)]
pub struct NoTensors;

impl Tensors for NoTensors {
    fn rebuild(&self, _: &str, _: Node<'_>) -> Option<Result<Vec<Entry>>> {
        None
    }

    fn resolve(&self, _: Node<'_>) -> Result<Entry> {
        Err(Error::unsupported("the pickle refers to data that is not in the file"))
    }
}

/// Lists everything in `pickle`, under `prefix` if there is one.
///
/// # Errors
/// If the listing is over the limits.
pub fn walk(
    pickle: &Pickle,
    prefix: Option<&str>,
    tensors: &dyn Tensors,
    listing: &mut Listing<'_>,
) -> Result<()> {
    listing.budget.allow(pickle.steps);
    let path = prefix.unwrap_or_default().to_owned();
    Walk { tensors, listing, path, ancestors: Vec::new() }.visit(pickle.root())
}

struct Walk<'a, 'w, 'c> {
    tensors: &'w dyn Tensors,
    listing: &'w mut Listing<'c>,
    path: String,
    /// The containers that are being listed, outermost first.
    ancestors: Vec<Node<'a>>,
}

impl<'a> Walk<'a, '_, '_> {
    fn visit(&mut self, node: Node<'a>) -> Result<()> {
        if let Some(value) = scalar::value(node, &mut self.listing.budget)? {
            return self.attribute(value);
        }
        self.inside(node, |walk| match node.call() {
            Some((callee, args)) => walk.call(node, callee, args),
            None if node.persistent().is_some() => walk.entry(walk.tensors.resolve(node)),
            None if is_empty(node) && node.is_dict() => walk.attribute(Attributes::new().into()),
            None if node.is_dict() => walk.mapping(node.pairs()),
            None => walk.sequence(node),
        })
    }

    fn inside(&mut self, node: Node<'a>, list: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.ancestors.contains(&node) {
            let remark = format!("{:?} refers back to an object that contains it", self.path);
            return self.listing.add_remark(remark);
        }
        self.ancestors.push(node);
        self.listing.context.limits().check_depth(self.ancestors.len())?;
        list(self)?;
        self.ancestors.pop();
        Ok(())
    }

    fn under(&mut self, key: &str, list: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let len = self.path.len();
        if len > 0 {
            self.path.push('.');
        }
        self.path.push_str(key);
        list(self)?;
        self.path.truncate(len);
        Ok(())
    }

    fn attribute(&mut self, value: Value) -> Result<()> {
        self.listing.add_attribute(if self.path.is_empty() { ROOT } else { &self.path }, value)
    }

    fn entry(&mut self, entry: Result<Entry>) -> Result<()> {
        let name = if self.path.is_empty() { ROOT } else { &self.path };
        self.listing.add_entry(name, entry.unwrap_or_else(|error| Entry::unreadable(name, error)))
    }

    fn sequence(&mut self, node: Node<'a>) -> Result<()> {
        if let Some(values) = scalar::values(node.items(), &mut self.listing.budget)? {
            return self.attribute(values.into());
        }
        node.items().enumerate().try_for_each(|(position, item)| {
            self.under(&position.to_string(), |walk| walk.visit(item))
        })
    }

    fn mapping(&mut self, pairs: impl Iterator<Item = (Node<'a>, Node<'a>)>) -> Result<()> {
        for (position, (key, value)) in pairs.enumerate() {
            match scalar::key(key, &mut self.listing.budget)? {
                Some(name) => self.under(&name, |walk| walk.visit(value))?,
                // A pickled optimizer keys its state by the parameters themselves.
                None => {
                    self.under(&format!("{position}.key"), |walk| walk.visit(key))?;
                    self.under(&format!("{position}.value"), |walk| walk.visit(value))?;
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, node: Node<'a>, callee: &str, args: Node<'a>) -> Result<()> {
        if let Some(array) = numpy::Array::parse(node) {
            if let Some((shape, items)) = array.objects() {
                return self.objects(shape, items);
            }
            let entry = array.entry(&mut self.listing.budget)?;
            return self.entry(entry);
        }
        if !self.known_call(callee, args)? {
            let is_new = matches!(node.object(), Object::Call(call) if call.is_new);
            let is_filled = !is_empty(node) || node.state().is_some();
            if is_new || (is_empty(args) && is_filled) {
                self.under("__class__", |walk| walk.attribute(callee.into()))?;
                self.filled(args)?;
            } else {
                self.needs_code(callee)?;
            }
        }
        self.filled(node)?;
        node.state().map_or(Ok(()), |state| self.state(state))
    }

    /// A NumPy array of objects is listed as nested lists are. `np.save` wraps a dict in one of no axes.
    fn objects(&mut self, shape: &[usize], items: Node<'a>) -> Result<()> {
        match shape {
            [] => items.items().try_for_each(|only| self.visit(only)),
            [_] => self.sequence(items),
            _ => items.items().enumerate().try_for_each(|(mut position, item)| {
                let mut indices = Vec::new();
                for len in shape.iter().rev() {
                    indices.insert(0, (position % len).to_string());
                    position /= len;
                }
                self.under(&indices.join("."), |walk| walk.visit(item))
            }),
        }
    }

    /// Lists the result of a call that needs no code to understand, if this is one.
    fn known_call(&mut self, callee: &str, args: Node<'a>) -> Result<bool> {
        if let Some(parts) = self.tensors.rebuild(callee, args) {
            return self.tensor(parts).map(|()| true);
        }
        match (callee, args.at(0)) {
            ("collections.defaultdict", _) => {}
            (_, None) if is_wrapper(callee) || callee == "collections.OrderedDict" => {}
            // Python 2 gives the items as a list of pairs.
            ("collections.OrderedDict", Some(pairs)) => {
                let pair = |pair: Node<'a>| pair.at(0).zip(pair.at(1)).unwrap_or((pair, pair));
                self.mapping(pairs.items().map(pair))?;
            }
            ("torch._utils._rebuild_parameter_with_state", Some(data)) => {
                self.visit(data)?;
                args.at(3).map_or(Ok(()), |state| self.state(state))?;
            }
            (
                "torch._tensor._rebuild_from_type" | "torch._tensor._rebuild_from_type_v2",
                Some(_),
            ) => {
                return self.subclass(args);
            }
            (_, Some(inner)) if is_wrapper(callee) => {
                if callee != "collections.deque" || !is_empty(inner) {
                    self.visit(inner)?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn tensor(&mut self, parts: Result<Vec<Entry>>) -> Result<()> {
        let parts = match parts {
            Ok(parts) => parts,
            Err(error) => return self.entry(Err(error)),
        };
        let is_root = self.path.is_empty();
        parts.into_iter().try_for_each(|part| match part.name().to_owned() {
            name if name.is_empty() => self.entry(Ok(part)),
            name if is_root => self.listing.add_entry(&format!("{ROOT}.{name}"), part),
            name => self.under(&name, |walk| walk.entry(Ok(part))),
        })
    }

    /// A subclass of `Tensor`, or a tensor with fields: `(function, class, arguments, state)`.
    fn subclass(&mut self, args: Node<'a>) -> Result<bool> {
        let Some((function, inner)) = args.at(0).and_then(Node::global).zip(args.at(2)) else {
            return Ok(false);
        };
        match self.tensors.rebuild(function, inner) {
            Some(parts) => self.tensor(parts)?,
            None => self.needs_code(args.at(1).and_then(Node::global).unwrap_or(function))?,
        }
        args.at(3).map_or(Ok(()), |state| self.state(state)).map(|()| true)
    }

    fn needs_code(&mut self, callee: &str) -> Result<()> {
        self.listing.budget.spend(callee.len())?;
        self.entry(Err(Error::unsupported(format!(
            "it can only be rebuilt by calling {callee:?}, and zt runs no code from a file"
        ))))
    }

    /// Lists whatever items and pairs `node` has.
    fn filled(&mut self, node: Node<'a>) -> Result<()> {
        if node.items().len() > 0 {
            self.sequence(node)?;
        }
        self.mapping(node.pairs())
    }

    /// By default a state is the instance's fields, or a pair of those and its slots.
    fn state(&mut self, state: Node<'a>) -> Result<()> {
        let is_fields = |node: Node<'_>| node.is_dict() || node.is_none();
        if is_fields(state) {
            self.fields(state)
        } else if state.items().len() == 2 && state.items().all(is_fields) {
            state.items().try_for_each(|fields| self.fields(fields))
        } else {
            self.visit(state)
        }
    }

    fn fields(&mut self, fields: Node<'a>) -> Result<()> {
        let is_module = fields.pairs().any(|(key, _)| key.text() == Some("_modules"));
        for (key, value) in fields.pairs() {
            self.listing.budget.step()?;
            match key.text() {
                // Every module has a dozen empty tables of hooks.
                Some(name) if is_module && name.starts_with('_') && is_vacant(value) => {}
                Some(name) if is_module && MODULE_MEMBERS.contains(&name) => self.visit(value)?,
                Some(VERSIONS) => match scalar::table(value, 2, &mut self.listing.budget)? {
                    Some(versions) => self.under(VERSIONS, |walk| walk.attribute(versions))?,
                    None => self.under(VERSIONS, |walk| walk.visit(value))?,
                },
                _ => self.mapping([(key, value)].into_iter())?,
            }
        }
        Ok(())
    }
}

/// Whether the result of calling `callee` holds just what its first argument does.
fn is_wrapper(callee: &str) -> bool {
    matches!(
        callee,
        "torch._utils._rebuild_parameter"
            | "torch._utils._rebuild_device_tensor_from_cpu_tensor"
            | "torch._utils._rebuild_device_tensor_from_numpy"
            | "torch.nn.parameter.Parameter"
            | "torch.Size"
            | "torch.jit._pickle.build_boollist"
            | "torch.jit._pickle.build_doublelist"
            | "torch.jit._pickle.build_intlist"
            | "torch.jit._pickle.build_tensorlist"
            | "torch.jit._pickle.restore_type_tag"
            | "builtins.set"
            | "builtins.frozenset"
            | "collections.Counter"
            | "collections.deque"
    )
}

fn is_empty(node: Node<'_>) -> bool {
    node.items().len() == 0 && node.pairs().len() == 0
}

/// Whether `node` is `None` or a container with nothing in it.
fn is_vacant(node: Node<'_>) -> bool {
    match (node.object(), node.call()) {
        (Object::None | Object::Sequence(_) | Object::Dict(_), _) => is_empty(node),
        (_, Some(("collections.OrderedDict" | "builtins.set", args))) => {
            is_empty(node) && args.at(0).is_none_or(is_empty)
        }
        _ => false,
    }
}
