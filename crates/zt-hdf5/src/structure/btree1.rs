//! Version 1 B-trees (specification, III.A.1).

use zt_core::Result;

use crate::fields::Fields;
use crate::metadata::{Metadata, Structure, Visited};

const NODE: Structure = Structure::new("TREE", "a B-tree node");

/// What the leaves of a tree point to.
#[derive(Clone, Copy)]
pub(crate) enum Children {
    SymbolNodes,
    Chunks { rank: usize },
}

/// Visits the key and address of every child of a leaf, in no set order.
pub(crate) fn for_each(
    metadata: &mut Metadata<'_>,
    root: u64,
    children: Children,
    mut visit: impl FnMut(&mut Metadata<'_>, Fields<'_>, u64) -> Result<()>,
) -> Result<()> {
    let widths = metadata.widths;
    let (node_type, key_len) = match children {
        Children::SymbolNodes => (0, widths.length),
        // A chunk's size and filter mask, and its offset on each axis and within an element.
        Children::Chunks { rank } => (1, 8 + 8 * (rank + 1)),
    };
    // The type, level and number of children, and two siblings.
    let prefix_len = 4 + 2 * widths.address;
    let (mut pending, mut visited) = (vec![(root, None)], Visited::default());
    while let Some((address, due_level)) = pending.pop() {
        visited.enter(NODE, address)?;
        let prefix = metadata.block(NODE, address, prefix_len)?;
        let mut fields = prefix.fields();
        let (found_type, level, count) = (fields.u8()?, fields.u8()?, fields.size(2)?);
        // Each child is one level lower, which bounds the depth of a damaged tree.
        if found_type != node_type || due_level.is_some_and(|due| due != level) {
            return Err(fields.damaged("is of the wrong type or level"));
        }
        let node =
            metadata.block(NODE, address, prefix_len + count * (key_len + widths.address))?;
        let mut fields = node.fields();
        fields.skip(prefix_len)?;
        for _ in 0..count {
            let (key, child) = (fields.take(key_len)?, fields.address()?);
            match level.checked_sub(1) {
                None => visit(metadata, widths.fields(key, "a B-tree key"), child)?,
                below => pending.push((child, below)),
            }
        }
    }
    Ok(())
}
