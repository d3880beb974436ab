//! Fixed and extensible arrays, which list chunks by position (specification, appendix C).

use zt_core::{Error, Result};

use crate::fields::Fields;
use crate::metadata::{CHECKSUM_LEN, Metadata, SIGNATURE_LEN, Structure, Visited};

const FIXED_HEADER: Structure = Structure::new("FAHD", "a fixed array");
const FIXED_DATA: Structure = Structure::new("FADB", "a data block of a fixed array");
const HEADER: Structure = Structure::new("EAHD", "an extensible array");
const INDEX: Structure = Structure::new("EAIB", "the index block of an extensible array");
const SECONDARY: Structure = Structure::new("EASB", "a secondary block of an extensible array");
const DATA: Structure = Structure::new("EADB", "a data block of an extensible array");
const PAGE: Structure = Structure::new("", "a page of a chunk index");

/// Takes the position and fields of an element.
type Visit<'a> = &'a mut dyn FnMut(u64, Fields<'_>) -> Result<()>;

struct Array<'a, 'b> {
    metadata: &'a mut Metadata<'b>,
    visit: Visit<'a>,
    visited: Visited,
    element_len: usize,
    /// A data block with more elements than this is split into pages.
    page_elements: usize,
}

/// A run of elements.
struct DataBlock {
    kind: Structure,
    address: u64,
    prefix_len: usize,
    first: u64,
    count: usize,
}

pub(super) fn for_each_fixed(
    metadata: &mut Metadata<'_>,
    address: u64,
    visit: Visit<'_>,
) -> Result<()> {
    let widths = metadata.widths;
    let header = metadata.checked(FIXED_HEADER, address, 4 + widths.length + widths.address)?;
    let mut fields = header.fields();
    let (element_len, page_bits) = (element_len(&mut fields)?, fields.u8()?);
    let count = fields.size(widths.length)?;
    let Some(address) = fields.optional_address()? else { return Ok(()) };

    let mut array = Array::new(metadata, visit, element_len, page_bits);
    // A block in pages has a bit for each, set once the page is written, after its usual prefix.
    let start = array.prefix_len();
    let prefix_len = start + array.pages(count).div_ceil(8);
    let block = DataBlock { kind: FIXED_DATA, address, prefix_len, first: 0, count };
    array.read_data(&block, |prefix, page| is_set(&prefix[start..], page))
}

pub(super) fn for_each_extensible(
    metadata: &mut Metadata<'_>,
    address: u64,
    visit: Visit<'_>,
) -> Result<()> {
    let widths = metadata.widths;
    let header = metadata.checked(HEADER, address, 8 + 6 * widths.length + widths.address)?;
    let mut fields = header.fields();
    let (element_len, position_bits) = (element_len(&mut fields)?, fields.size(1)?);
    let (inline_count, min_count, min_blocks) = (fields.size(1)?, fields.u8()?, fields.u8()?);
    let page_bits = fields.u8()?;
    // Statistics.
    fields.skip(6 * widths.length)?;
    let Some(address) = fields.optional_address()? else { return Ok(()) };
    if !min_count.is_power_of_two() || !min_blocks.is_power_of_two() || position_bits > 62 {
        return Err(fields.damaged("has impossible parameters"));
    }

    // Each level doubles either the number of data blocks or their size. The index block points
    // to the data blocks of the first levels itself, and to a secondary block for each other.
    let levels = (position_bits + 1).saturating_sub(min_count.ilog2() as usize);
    let direct_levels = 2 * min_blocks.ilog2() as usize;
    let pointers = 2 * (usize::from(min_blocks) - 1) + levels.saturating_sub(direct_levels);
    let mut array = Array::new(metadata, visit, element_len, page_bits);
    let len = array.prefix_len() + inline_count * element_len + pointers * widths.address;
    let index = array.metadata.checked(INDEX, address, len)?;
    let mut fields = index.fields();
    fields.skip(array.prefix_len())?;
    // The first elements lie in the index block itself.
    array.visit_all(0, fields.take(inline_count * element_len)?)?;

    // Secondary and data blocks also state their own position, which the walk knows already.
    let prefix_len = array.prefix_len() + position_bits.div_ceil(8);
    let mut first = inline_count as u64;
    for level in 0..levels {
        let blocks = 1_usize << (level / 2);
        let count = usize::from(min_count).saturating_mul(1 << level.div_ceil(2));
        let level_start = DataBlock { kind: DATA, address: 0, prefix_len, first, count };
        if level < direct_levels {
            array.read_level(&mut fields, blocks, &level_start, &[])?;
        } else if let Some(address) = fields.optional_address()? {
            array.read_secondary(address, blocks, &level_start)?;
        }
        first += blocks as u64 * count as u64;
    }
    Ok(())
}

/// Reads the start of a header.
fn element_len(fields: &mut Fields<'_>) -> Result<usize> {
    fields.version(0..=0)?;
    // Whether chunks are filtered, which the length tells too.
    fields.skip(1)?;
    Some(fields.size(1)?).filter(|&len| len > 0).ok_or_else(|| fields.damaged("has no elements"))
}

impl<'a, 'b> Array<'a, 'b> {
    fn new(
        metadata: &'a mut Metadata<'b>,
        visit: Visit<'a>,
        element_len: usize,
        page_bits: u8,
    ) -> Self {
        let page_elements = 2_usize.saturating_pow(page_bits.into());
        Self { metadata, visit, visited: Visited::default(), element_len, page_elements }
    }

    /// Every block starts with a version, a type and the address of the header.
    fn prefix_len(&self) -> usize {
        2 + self.metadata.widths.address
    }

    fn pages(&self, count: usize) -> usize {
        if count > self.page_elements { count.div_ceil(self.page_elements) } else { 0 }
    }

    fn read_secondary(&mut self, address: u64, blocks: usize, start: &DataBlock) -> Result<()> {
        self.visited.enter(SECONDARY, address)?;
        // Here the bits of all data blocks' pages are kept together, before the pointers.
        let bitmap_len = blocks.saturating_mul(self.pages(start.count).div_ceil(8));
        let pointers_len = blocks.saturating_mul(self.metadata.widths.address);
        let len = bitmap_len.saturating_add(pointers_len).saturating_add(start.prefix_len);
        let secondary = self.metadata.checked(SECONDARY, address, len)?;
        let mut fields = secondary.fields();
        fields.skip(start.prefix_len)?;
        let bitmap = fields.take(bitmap_len)?;
        self.read_level(&mut fields, blocks, start, bitmap)
    }

    /// Reads `blocks` data blocks that are like `start`, and follow on from it.
    fn read_level(
        &mut self,
        pointers: &mut Fields<'_>,
        blocks: usize,
        start: &DataBlock,
        bitmap: &[u8],
    ) -> Result<()> {
        let pages = self.pages(start.count);
        for block in 0..blocks {
            let Some(address) = pointers.optional_address()? else { continue };
            if pages > 0 && bitmap.is_empty() {
                return Err(Error::unsupported("its chunk index has unusually small pages"));
            }
            let first = start.first + block as u64 * start.count as u64;
            let data = DataBlock { address, first, ..*start };
            self.read_data(&data, |_, page| is_set(bitmap, block * pages + page))?;
        }
        Ok(())
    }

    /// `is_written` is asked about each page, and shown the block's prefix.
    fn read_data(
        &mut self,
        block: &DataBlock,
        is_written: impl Fn(&[u8], usize) -> bool,
    ) -> Result<()> {
        let DataBlock { kind, address, prefix_len, first, count } = *block;
        self.visited.enter(kind, address)?;
        let pages = self.pages(count);
        if pages == 0 {
            let len = count.saturating_mul(self.element_len).saturating_add(prefix_len);
            let whole = self.metadata.checked(kind, address, len)?;
            return self.visit_all(first, &whole.bytes[prefix_len..]);
        }
        let prefix = self.metadata.checked(kind, address, prefix_len)?;
        // Pages follow the prefix, each with its own checksum; one never written still takes its room.
        let mut address = address + (SIGNATURE_LEN + prefix_len + CHECKSUM_LEN) as u64;
        for page in 0..pages {
            let skipped = page * self.page_elements;
            let len = self.page_elements.min(count - skipped).saturating_mul(self.element_len);
            if is_written(&prefix.bytes, page) {
                let elements = self.metadata.checked(PAGE, address, len)?;
                self.visit_all(first + skipped as u64, &elements.bytes)?;
            }
            address = address.saturating_add(len.saturating_add(CHECKSUM_LEN) as u64);
        }
        Ok(())
    }

    fn visit_all(&mut self, first: u64, elements: &[u8]) -> Result<()> {
        let widths = self.metadata.widths;
        elements.chunks(self.element_len).zip(first..).try_for_each(|(element, position)| {
            (self.visit)(position, widths.fields(element, "an element of a chunk index"))
        })
    }
}

/// Bits count from the highest of each byte.
fn is_set(bitmap: &[u8], bit: usize) -> bool {
    bitmap.get(bit / 8).is_some_and(|byte| byte << (bit % 8) & 0x80 != 0)
}
