//! Strings of bytes, in each protocol's spelling.

use zt_core::{Result, Source};

use crate::graph::{Node, Object};
use crate::listing::Budget;

/// The bytes that `node` stands for. Protocol 2 has no opcode for them, and encodes Latin-1 text.
pub(crate) fn bytes(node: Node<'_>, budget: &mut Budget<'_>) -> Result<Option<Source>> {
    let node = match node.call() {
        Some(("builtins.bytes" | "builtins.bytearray", args)) => match args.items().len() {
            0 => return Ok(Some(Source::from_bytes(Vec::<u8>::new()))),
            1 => args.at(0).unwrap_or(node),
            _ => return Ok(None),
        },
        _ => node,
    };
    let is_latin_1 = |args: &Node<'_>| args.at(1).and_then(Node::text) == Some("latin1");
    let encoded =
        node.args_of("_codecs.encode").filter(is_latin_1).and_then(|args| args.at(0)?.text());
    let bytes: Option<Vec<u8>> = match (node.object(), encoded) {
        (Object::Bytes(bytes), _) => return Ok(Some(Source::clone(bytes))),
        // Bytes from Python 2 that happen to be valid UTF-8.
        (Object::Text(text), _) => {
            budget.spend(text.len()).map(|()| Some(text.as_bytes().into()))?
        }
        (_, Some(text)) => {
            budget.spend(text.len())?;
            text.chars().map(|character| u8::try_from(character).ok()).collect()
        }
        _ => None,
    };
    Ok(bytes.map(Source::from_bytes))
}
