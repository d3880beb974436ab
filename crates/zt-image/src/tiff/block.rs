//! Decodes one strip or tile to native samples.

use std::ops::Range;

use zt_core::codec::Buffer;
use zt_core::{Bytes, Context, DType, Error, Result};

use super::compression::{Compression, Expander};
use super::page::{Page, Table};
use super::{embedded, tag, ycbcr};

/// Bounds on the coded size of a block that does not state it: fax grows noise the most.
const MAX_GROWTH: u64 = 8;
const MAX_OVERHEAD: u64 = 64 << 10;

const CUT_AFTER_PIXELS: &str = "a strip or tile is cut short after its last pixel";

/// Memory that is allocated when it is first needed, and used again.
#[derive(Default)]
pub(super) struct Scratch(Option<Buffer>);

impl Scratch {
    pub(super) fn get(&mut self, len: usize, context: &Context) -> Result<&mut [u8]> {
        let buffer = match self.0.take().filter(|buffer| buffer.len() >= len) {
            Some(buffer) => buffer,
            None => context.allocate(len)?,
        };
        Ok(&mut self.0.insert(buffer)[..len])
    }
}

/// Decodes the blocks of a page on one thread.
pub(super) struct BlockReader<'a> {
    page: &'a Page,
    table: &'a Table,
    context: &'a Context,
    expander: Expander,
    packed: Scratch,
    spare: Vec<u8>,
}

impl<'a> BlockReader<'a> {
    pub(super) fn new(page: &'a Page, table: &'a Table, context: &'a Context) -> Self {
        let (expander, packed, spare) = Default::default();
        Self { page, table, context, expander, packed, spare }
    }

    /// The rows of a block that must be decoded to get `wanted`, if `top` is its first in the page.
    pub(super) fn rows_to_decode(&self, top: usize, wanted: Range<usize>) -> Range<usize> {
        let page = self.page;
        match page.compression {
            Compression::None if page.has_seekable_rows() => wanted,
            _ if page.tiled => 0..page.block_height,
            _ => 0..page.block_height.min(page.height - top),
        }
    }

    /// Fills `output` with the [`rows_to_decode`](Self::rows_to_decode) of a block. After damage,
    /// `intact` is the number of rows at its top that are right.
    pub(super) fn read(
        &mut self,
        index: usize,
        rows: Range<usize>,
        output: &mut [u8],
        intact: &mut usize,
    ) -> Result<()> {
        let Self { page, table, context, .. } = *self;
        let (offset, len) = (table.offsets[index], table.lengths.get(index).copied());
        if offset == 0 && len == Some(0) {
            return fill_absent(page, output);
        }
        let stored_len = page.stored_len(rows.len());
        let source = &page.directory.source;
        let present = source.size().saturating_sub(offset);
        if present == 0 {
            return Err(cut_short());
        }
        // Writers that cannot seek leave the length out, or zero.
        let len = len.filter(|&len| len > 0);
        let is_cut = len.is_some_and(|len| len > present);
        let most = stored_len as u64 * MAX_GROWTH + MAX_OVERHEAD;
        let coded = || source.bytes(offset, len.unwrap_or(most).min(present));

        let scheme = match page.compression {
            Compression::Image(codec) => {
                embedded::decode(page, codec, offset, coded()?, output, intact, context)?;
                if is_cut {
                    context.remark(CUT_AFTER_PIXELS);
                }
                return Ok(());
            }
            Compression::Bytes(scheme) => Some(scheme),
            Compression::None => None,
        };
        let in_place = !page.samples.is_packed() && page.subsampling == [1, 1];
        let stored = if in_place { &mut *output } else { self.packed.get(stored_len, context)? };
        let mut filled = 0;
        if let Some(scheme) = scheme {
            let coded = if page.reversed_bits { reversed(&coded()?) } else { coded()? };
            let outcome =
                self.expander.expand(scheme, &coded, page.block_width, stored, &mut filled);
            // Only a cut leaves a true prefix: other damage may lie anywhere before it shows.
            if !is_cut {
                outcome?;
                if filled < stored_len {
                    return Err(too_short());
                }
            } else if filled == stored_len {
                context.remark(CUT_AFTER_PIXELS);
            }
        } else {
            if len.is_some_and(|len| len < page.stored_len(rows.end) as u64) {
                return Err(too_short());
            }
            let skipped = present.min(page.stored_len(rows.start) as u64);
            filled = (present - skipped).min(stored_len as u64) as usize;
            source.read_at(offset + skipped, &mut stored[..filled])?;
            if page.reversed_bits {
                stored.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            }
        }
        let [_, together] = page.subsampling;
        let whole_rows = rows.len().min(filled / page.stored_len(together) * together);
        self.restore(in_place, &mut output[..whole_rows * page.block_row_len()])?;
        *intact = whole_rows;
        if whole_rows < rows.len() { Err(cut_short()) } else { Ok(()) }
    }

    /// Makes native samples of the stored bytes, which are `in_place` or else in `packed`.
    fn restore(&mut self, in_place: bool, output: &mut [u8]) -> Result<()> {
        let page = self.page;
        let row_len = page.block_row_len();
        if !in_place {
            let stored = self.packed.get(page.stored_len(output.len() / row_len), self.context)?;
            if page.subsampling != [1, 1] {
                ycbcr::upsample(stored, page.subsampling, page.block_width, output);
                return Ok(());
            }
            let rows = output.chunks_exact_mut(row_len);
            for (packed, row) in stored.chunks_exact(page.stored_len(1)).zip(rows) {
                page.samples.unpack(packed, row);
            }
        }
        output
            .chunks_exact_mut(row_len)
            .try_for_each(|row| page.samples.restore(row, page.block_channels(), &mut self.spare))
    }
}

fn cut_short() -> Error {
    Error::damaged("cut short: the file ends before its strips or tiles do")
}

fn too_short() -> Error {
    Error::damaged("a strip or tile holds too few pixels")
}

fn reversed(bytes: &[u8]) -> Bytes {
    bytes.iter().map(|byte| byte.reverse_bits()).collect::<Vec<u8>>().into()
}

/// The value that GDAL uses for pixels of which nothing is known.
pub(super) fn no_data(page: &Page) -> Result<Option<f64>> {
    Ok(page.directory.text(tag::GDAL_NODATA)?.and_then(|text| text.trim().parse().ok()))
}

/// A sparse file leaves out the blocks that have no data.
fn fill_absent(page: &Page, output: &mut [u8]) -> Result<()> {
    let value = no_data(page)?.unwrap_or(0.0);
    let size = page.samples.dtype.size();
    let mut sample = match page.samples.dtype {
        DType::F16 => half::f16::from_f64(value).to_ne_bytes().to_vec(),
        DType::F32 | DType::C64 => (value as f32).to_ne_bytes().to_vec(),
        DType::F64 | DType::C128 => value.to_ne_bytes().to_vec(),
        _ if cfg!(target_endian = "big") => (value as i128).to_be_bytes()[16 - size..].to_vec(),
        _ => (value as i128).to_le_bytes().to_vec(),
    };
    sample.resize(size, 0);
    output.chunks_exact_mut(size).for_each(|slot| slot.copy_from_slice(&sample));
    Ok(())
}
