//! The links of a group: in a symbol table, in its header, or in a heap.

use zt_core::Result;

use crate::fields::{Fields, name};
use crate::header::{Header, Kind, dense_storage};
use crate::metadata::{Block, Metadata, Structure, Visited};
use crate::structure::btree1::{self, Children};
use crate::structure::btree2::{self, Records};
use crate::structure::fractal_heap::FractalHeap;

const LOCAL_HEAP: Structure = Structure::new("HEAP", "a local heap");
const LOCAL_HEAP_DATA: Structure = Structure::new("", "a local heap");
const SYMBOL_NODE: Structure = Structure::new("SNOD", "a symbol table node");

const CACHES_SOFT_LINK: u64 = 2;

const HAS_CREATION_ORDER: u8 = 0x04;
const HAS_TYPE: u8 = 0x08;
const HAS_CHARACTER_SET: u8 = 0x10;

pub(crate) struct Link {
    pub(crate) name: String,
    pub(crate) target: Target,
    /// Zero unless the group tracks the order of creation.
    pub(crate) order: u64,
}

#[derive(Clone)]
pub(crate) enum Target {
    /// The address of an object's header.
    Hard(u64),
    /// A path in this file.
    Soft(String),
    /// Something in another file, or that only the writer's own code can follow.
    External,
}

pub(crate) fn is_group(header: &Header) -> bool {
    header.has(Kind::SYMBOL_TABLE) || header.has(Kind::LINK_INFO)
}

/// Every link, sorted by name.
pub(crate) fn links(metadata: &mut Metadata<'_>, header: &Header) -> Result<Vec<Link>> {
    let widths = metadata.widths;
    let mut links = Vec::new();
    let mut add_message = |body: &[u8]| -> Result<()> {
        links.push(Link::parse(widths.fields(body, "a link"))?);
        Ok(())
    };
    if let Some(info) = header.first(Kind::LINK_INFO) {
        header.all(Kind::LINK).try_for_each(|message| add_message(&message.body))?;
        // Past a few links, they move to a heap, with a B-tree of their names (IV.A.2.c).
        if let Some((heap, names)) = dense_storage(widths.fields(&info.body, "the link info"), 8)? {
            let heap = FractalHeap::read(metadata, heap)?;
            btree2::for_each(metadata, names, Records::LinkNames, |metadata, mut record| {
                // The hash of the name.
                record.skip(4)?;
                add_message(&heap.object(metadata, record.rest)?)
            })?;
        }
    } else if let Some(table) = header.first(Kind::SYMBOL_TABLE) {
        links = read_symbol_table(metadata, widths.fields(&table.body, "a symbol table"))?;
    }
    links.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(links)
}

impl Link {
    /// A link message (specification, IV.A.2.g).
    fn parse(mut fields: Fields<'_>) -> Result<Self> {
        fields.version(1..=1)?;
        let flags = fields.u8()?;
        let mut optional =
            |flag: u8, width| fields.number(if flags & flag == 0 { 0 } else { width });
        let (link_type, order) = (optional(HAS_TYPE, 1)?, optional(HAS_CREATION_ORDER, 8)?);
        optional(HAS_CHARACTER_SET, 1)?;
        let len = fields.size(1 << (flags & 3))?;
        let own_name = name(fields.take(len)?);
        let target = match link_type {
            0 => Target::Hard(fields.address()?),
            1 => {
                let len = fields.size(2)?;
                Target::Soft(name(fields.take(len)?))
            }
            64.. => Target::External,
            _ => return Err(fields.damaged("is of an unknown type")),
        };
        Ok(Self { name: own_name, target, order })
    }
}

/// The links of an old group (specification, III.B to III.D).
fn read_symbol_table(metadata: &mut Metadata<'_>, mut message: Fields<'_>) -> Result<Vec<Link>> {
    let widths = metadata.widths;
    let (tree, heap) = (message.address()?, read_local_heap(metadata, message.address()?)?);
    let text = |metadata: &mut Metadata<'_>, offset: usize| -> Result<String> {
        let mut fields = heap.fields();
        fields.skip(offset)?;
        let bytes = fields.string(1)?;
        metadata.reserve(bytes.len())?;
        Ok(name(bytes))
    };

    let (mut links, mut visited) = (Vec::new(), Visited::default());
    btree1::for_each(metadata, tree, Children::SymbolNodes, |metadata, _, address| {
        visited.enter(SYMBOL_NODE, address)?;
        let prefix = metadata.block(SYMBOL_NODE, address, 4)?;
        let mut fields = prefix.fields();
        fields.version(1..=1)?;
        fields.skip(1)?;
        let entry_len = widths.length + widths.address + 24;
        let node = metadata.block(SYMBOL_NODE, address, 4 + fields.size(2)? * entry_len)?;
        for entry in node.bytes[4..].chunks(entry_len) {
            let mut fields = widths.fields(entry, "a symbol table entry");
            let name = text(metadata, fields.size(widths.length)?)?;
            let (object, cached) = (fields.optional_address()?, fields.number(4)?);
            fields.skip(4)?;
            // A soft link has no object; the offset of its path is in the entry's scratch pad (III.C).
            let target = match object {
                _ if cached == CACHES_SOFT_LINK => Target::Soft(text(metadata, fields.size(4)?)?),
                Some(address) => Target::Hard(address),
                None => return Err(fields.damaged("lacks an address")),
            };
            links.push(Link { name, target, order: 0 });
        }
        Ok(())
    })?;
    Ok(links)
}

fn read_local_heap(metadata: &mut Metadata<'_>, address: u64) -> Result<Block> {
    let widths = metadata.widths;
    let header = metadata.block(LOCAL_HEAP, address, 4 + 2 * widths.length + widths.address)?;
    let mut fields = header.fields();
    fields.version(0..=0)?;
    fields.skip(3)?;
    let len = fields.size(widths.length)?;
    // The list of free space.
    fields.skip(widths.length)?;
    metadata.block(LOCAL_HEAP_DATA, fields.address()?, len)
}
