//! Version 2 B-trees (specification, III.A.2).

use zt_core::Result;

use crate::fields::{Fields, Widths, width_for};
use crate::metadata::{Metadata, Structure, Visited};

const HEADER: Structure = Structure::new("BTHD", "a B-tree header");
const INTERNAL: Structure = Structure::new("BTIN", "a B-tree node");
const LEAF: Structure = Structure::new("BTLF", "a B-tree leaf");

/// A node's signature, version, type and checksum.
const OVERHEAD: u64 = 10;

/// What the records of a tree are.
#[derive(Clone, Copy)]
pub(crate) enum Records {
    HugeObjects = 1,
    LinkNames = 5,
    AttributeNames = 8,
    Chunks = 10,
    FilteredChunks = 11,
}

/// The widths of the two counts that follow a child's address.
#[derive(Clone, Copy)]
struct Counts {
    in_child: usize,
    in_subtree: usize,
}

/// Visits every record, in no set order.
pub(crate) fn for_each(
    metadata: &mut Metadata<'_>,
    address: u64,
    records: Records,
    mut visit: impl FnMut(&mut Metadata<'_>, Fields<'_>) -> Result<()>,
) -> Result<()> {
    let widths = metadata.widths;
    let header = metadata.checked(HEADER, address, 14 + widths.address + widths.length)?;
    let mut fields = header.fields();
    expect(&mut fields, records)?;
    let (node_size, record_len, depth) = (fields.number(4)?, fields.size(2)?, fields.size(2)?);
    // When to split and merge nodes.
    fields.skip(2)?;
    let Some(root) = fields.optional_address()? else { return Ok(()) };
    let mut pending = vec![(root, fields.size(2)?, depth)];
    let counts = counts_by_depth(node_size, record_len as u64, depth, widths)
        .ok_or_else(|| fields.damaged("describes an impossible tree"))?;

    let mut visited = Visited::default();
    while let Some((address, count, depth)) = pending.pop() {
        let below = depth.checked_sub(1).map(|below| counts[below]);
        let kind = if below.is_some() { INTERNAL } else { LEAF };
        // A node does not state how many records it has: the pointer to it does. An inner node has
        // its records first, and then one pointer more than those.
        let pointer_len = below.map_or(0, |below| below.pointer_len(widths));
        let len = count.saturating_mul(record_len + pointer_len).saturating_add(2 + pointer_len);
        visited.enter(kind, address)?;
        let node = metadata.checked(kind, address, len)?;
        let mut fields = node.fields();
        expect(&mut fields, records)?;
        for _ in 0..count {
            visit(metadata, widths.fields(fields.take(record_len)?, "a B-tree record"))?;
        }
        let Some(below) = below else { continue };
        for _ in 0..=count {
            pending.push((fields.address()?, fields.size(below.in_child)?, depth - 1));
            fields.skip(below.in_subtree)?;
        }
    }
    Ok(())
}

fn expect(fields: &mut Fields<'_>, records: Records) -> Result<()> {
    fields.version(0..=0)?;
    if fields.u8()? == records as u8 { Ok(()) } else { Err(fields.damaged("is of the wrong type")) }
}

impl Counts {
    fn pointer_len(self, widths: Widths) -> usize {
        widths.address + self.in_child + self.in_subtree
    }
}

/// The counts in a pointer to a node of each depth. No field states their widths: they follow
/// from how many records such a node, and its subtree, can hold.
fn counts_by_depth(
    node_size: u64,
    record_len: u64,
    depth: usize,
    widths: Widths,
) -> Option<Vec<Counts>> {
    let room = node_size.checked_sub(OVERHEAD)?;
    let mut in_subtree = room.checked_div(record_len)?;
    let in_child = width_for(in_subtree);
    let mut counts = vec![Counts { in_child, in_subtree: 0 }];
    for below in 0..depth {
        let pointer_len = counts[below].pointer_len(widths) as u64;
        let in_node = room.checked_sub(pointer_len)? / (record_len + pointer_len);
        in_subtree = (in_node + 1).checked_mul(in_subtree)?.checked_add(in_node)?;
        counts.push(Counts { in_child, in_subtree: width_for(in_subtree) });
    }
    Some(counts)
}
