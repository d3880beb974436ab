//! Fractal heaps, which hold the links and attributes of large objects (specification, III.G).

use std::collections::{BTreeMap, HashMap};

use zt_core::{Error, Result};

use super::btree2::{self, Records};
use crate::checksum::is_checksum_of;
use crate::fields::width_for;
use crate::metadata::{CHECKSUM_LEN, Metadata, SIGNATURE_LEN, Structure, Visited};

const HEADER: Structure = Structure::new("FRHP", "a fractal heap");
const INDIRECT: Structure = Structure::new("FHIB", "an indirect block of a heap");
/// Its signature counts towards offsets and the checksum, so it is read with the rest.
const DIRECT: Structure = Structure::new("", "a direct block of a heap");
const HUGE: Structure = Structure::new("", "a huge object of a heap");

const DIRECT_SIGNATURE: &[u8] = b"FHDB";
const DIRECT_BLOCKS_ARE_CHECKED: u8 = 0b10;

/// The kinds of object, as the high half of an ID's first byte numbers them.
const MANAGED: u8 = 0;
const HUGE_OBJECT: u8 = 1;
const TINY: u8 = 2;

/// The longest ID in which a tiny object's length takes four bits rather than twelve.
const SHORT_ID: usize = 18;

pub(crate) struct FractalHeap {
    offset_width: usize,
    length_width: usize,
    /// The direct blocks, by their offset in the heap.
    blocks: BTreeMap<u64, Vec<u8>>,
    /// The address and length of each object that lies outside the blocks, by its key.
    huge: HashMap<u64, (u64, usize)>,
}

/// The doubling table: rows of `width` blocks, twice as large in each row after the second.
struct Table {
    width: u64,
    first_size: u64,
    largest_direct: u64,
    is_checked: bool,
}

impl FractalHeap {
    pub(crate) fn read(metadata: &mut Metadata<'_>, address: u64) -> Result<Self> {
        let widths = metadata.widths;
        // The length of the filters comes first, as any would make the header longer.
        if metadata.block(HEADER, address, 5)?.bytes[3..] != [0, 0] {
            return Err(Error::unsupported("a compressed group is not supported"));
        }
        let len = 18 + 12 * widths.length + 3 * widths.address;
        let header = metadata.checked(HEADER, address, len)?;
        let mut fields = header.fields();
        fields.version(0..=0)?;
        // The lengths of an ID and of the filters.
        fields.skip(4)?;
        let is_checked = fields.u8()? & DIRECT_BLOCKS_ARE_CHECKED != 0;
        let largest_managed = fields.number(4)?;
        fields.skip(widths.length)?;
        let huge_tree = fields.optional_address()?;
        // Free space and statistics.
        fields.skip(9 * widths.length + widths.address)?;
        let (width, first_size) = (fields.number(2)?, fields.length()?);
        let table = Table { width, first_size, largest_direct: fields.length()?, is_checked };
        let offset_width = fields.size(2)?.div_ceil(8);
        fields.skip(2)?;
        let (root, rows) = (fields.optional_address()?, fields.number(2)?);
        if ![width, first_size, table.largest_direct].iter().all(|size| size.is_power_of_two()) {
            return Err(fields.damaged("has sizes that are not powers of two"));
        }

        // No field states how wide an object's length is in its ID: no more than a block or an object needs.
        let length_width = width_for(table.largest_direct - 1).min(width_for(largest_managed));
        let mut heap =
            Self { offset_width, length_width, blocks: BTreeMap::new(), huge: HashMap::new() };
        // A root of no rows is itself a direct block.
        match (root, rows) {
            (None, _) => {}
            (Some(root), 0) => heap.read_direct(metadata, &table, root, first_size)?,
            (Some(root), _) => heap.read_indirect(metadata, &table, root, rows)?,
        }
        if let Some(tree) = huge_tree {
            btree2::for_each(metadata, tree, Records::HugeObjects, |_, mut record| {
                let object = (record.address()?, record.size(widths.length)?);
                heap.huge.insert(record.length()?, object);
                Ok(())
            })?;
        }
        Ok(heap)
    }

    fn read_indirect(
        &mut self,
        metadata: &mut Metadata<'_>,
        table: &Table,
        root: u64,
        rows: u64,
    ) -> Result<()> {
        let prefix_len = 1 + metadata.widths.address + self.offset_width;
        let first_row_bits = table.first_size.ilog2() + table.width.ilog2();
        let (mut pending, mut visited) = (vec![(root, rows)], Visited::default());
        while let Some((address, rows)) = pending.pop() {
            visited.enter(INDIRECT, address)?;
            let children = rows * table.width;
            let len = (children as usize).saturating_mul(metadata.widths.address);
            let block = metadata.checked(INDIRECT, address, len.saturating_add(prefix_len))?;
            let mut fields = block.fields();
            fields.skip(prefix_len)?;
            for position in 0..children {
                let Some(child) = fields.optional_address()? else { continue };
                let doublings = (position / table.width).saturating_sub(1) as u32;
                let size = table.first_size.saturating_mul(2_u64.saturating_pow(doublings));
                if size <= table.largest_direct {
                    visited.enter(DIRECT, child)?;
                    self.read_direct(metadata, table, child, size)?;
                } else {
                    // An indirect block has as many rows as it takes to span its size.
                    pending.push((child, (size.ilog2() + 1).saturating_sub(first_row_bits).into()));
                }
            }
        }
        Ok(())
    }

    fn read_direct(
        &mut self,
        metadata: &mut Metadata<'_>,
        table: &Table,
        address: u64,
        size: u64,
    ) -> Result<()> {
        let mut block = metadata.block(DIRECT, address, size.try_into().unwrap_or(usize::MAX))?;
        let mut fields = block.fields();
        if fields.take(SIGNATURE_LEN)? != DIRECT_SIGNATURE {
            return Err(fields.damaged("lacks its signature"));
        }
        // The version, and the address of the heap.
        fields.skip(1 + metadata.widths.address)?;
        let offset = fields.number(self.offset_width)?;
        if table.is_checked {
            // The checksum lies inside the block, and is of the block with zeros in its place.
            let place = block.bytes.len() - fields.rest.len();
            let expected = fields.number(CHECKSUM_LEN)?;
            block.bytes[place..][..CHECKSUM_LEN].fill(0);
            if !is_checksum_of(&block.bytes, expected) {
                return Err(block.fields().damaged("does not match its checksum"));
            }
        }
        self.blocks.insert(offset, block.bytes);
        Ok(())
    }

    pub(crate) fn object(&self, metadata: &mut Metadata<'_>, id: &[u8]) -> Result<Vec<u8>> {
        let widths = metadata.widths;
        let mut fields = widths.fields(id, "a heap ID");
        let first = fields.u8()?;
        let found = match first >> 4 {
            MANAGED => {
                self.managed(fields.number(self.offset_width)?, fields.size(self.length_width)?)
            }
            // An ID that is long enough holds the place itself, and a shorter one a key to it.
            HUGE_OBJECT if fields.rest.len() >= widths.address + widths.length => {
                let (address, len) = (fields.address()?, fields.size(widths.length)?);
                return Ok(metadata.block(HUGE, address, len)?.bytes);
            }
            HUGE_OBJECT => match self.huge.get(&fields.number(fields.rest.len().min(8))?) {
                Some(&(address, len)) => return Ok(metadata.block(HUGE, address, len)?.bytes),
                None => None,
            },
            // The ID holds the object itself, after its length less one.
            TINY => {
                let high = usize::from(first & 0xf);
                let len = if id.len() > SHORT_ID { high << 8 | fields.size(1)? } else { high };
                Some(fields.take(len + 1)?)
            }
            _ => None,
        };
        let bytes = found.ok_or_else(|| fields.damaged("points to nothing"))?;
        metadata.reserve(bytes.len())?;
        Ok(bytes.to_vec())
    }

    fn managed(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let (start, block) = self.blocks.range(..=offset).next_back()?;
        block.get(usize::try_from(offset - start).ok()?..)?.get(..len)
    }
}
