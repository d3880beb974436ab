//! Decodes a rectangle of a page from the blocks that it touches.

use std::ops::Range;

use zt_core::{Context, Result};

use super::block::{BlockReader, Scratch};
use super::page::{Page, Table};
use super::photometry::Photometry;
use crate::losses::{Area, Losses};

/// The least output that one thread takes on at a time.
const SHARE_BYTES: usize = 256 << 10;

/// A page whose table of blocks has been read.
pub(super) struct Windows<'a> {
    pub(super) page: &'a Page,
    pub(super) photometry: &'a Photometry,
    pub(super) table: &'a Table,
}

impl Windows<'_> {
    /// Fills `output` with the picture's pixels in `window`, but for those that are lost.
    pub(super) fn decode(
        &self,
        window: &Area,
        mut output: &mut [u8],
        context: &Context,
    ) -> Result<Losses> {
        let row_len = output.len() / window.rows.len();
        let share = (SHARE_BYTES / row_len).max(1).next_multiple_of(self.page.granule());
        let shares = split(window.rows.clone(), share).map(|rows| {
            let part = output.split_off_mut(..rows.len() * row_len).unwrap_or_default();
            (rows, part)
        });
        let columns = &window.columns;
        let parts = context.map(shares, |(rows, output)| {
            if self.photometry.keeps_channels() {
                return self.decode_stored(rows, columns, output, context);
            }
            let mut stored =
                context.allocate(rows.len() * columns.len() * self.page.pixel_len())?;
            let losses = self.decode_stored(rows, columns, &mut stored, context)?;
            self.photometry.rearrange(&stored, output);
            Ok(losses)
        })?;
        let mut losses = Losses::within(window.clone());
        parts.into_iter().for_each(|part| losses.append(part));
        Ok(losses)
    }

    fn decode_stored(
        &self,
        rows: Range<usize>,
        columns: &Range<usize>,
        output: &mut [u8],
        context: &Context,
    ) -> Result<Losses> {
        let mut losses = Losses::within(Area { rows: rows.clone(), columns: columns.clone() });
        let page = self.page;
        let (pixel_len, block_row_len) = (page.pixel_len(), page.block_row_len());
        let (row_len, part_len) = (columns.len() * pixel_len, pixel_len / page.planes());
        let mut reader = BlockReader::new(page, self.table, context);
        let mut scratch = Scratch::default();
        for band in split(rows.clone(), page.block_height) {
            let output = &mut output[(band.start - rows.start) * row_len..][..band.len() * row_len];
            let down = band.start / page.block_height;
            let top = down * page.block_height;
            let wanted = band.start - top..band.end - top;
            let decoded = reader.rows_to_decode(top, wanted.clone());
            for span in split(columns.clone(), page.block_width) {
                for plane in 0..page.planes() {
                    context.check_interrupt()?;
                    let across = span.start / page.block_width;
                    let index = (plane * page.blocks_down() + down) * page.blocks_across() + across;
                    let mut read = |block: &mut [u8]| {
                        let mut intact = 0;
                        let outcome = reader.read(index, decoded.clone(), block, &mut intact);
                        // A cut leaves the rows above it, which may be all that are wanted. Damage
                        // after the last row must still be heard of.
                        let intact = if intact == decoded.len() { 0 } else { intact };
                        let rows = band.start.max(top + decoded.start + intact)..band.end;
                        let lost = Area { rows, columns: span.clone() };
                        outcome.or_else(|error| losses.add(lost, error))
                    };
                    let is_whole = decoded == wanted && span.len() == page.block_width;
                    if is_whole && span == *columns && !page.planar {
                        read(output)?;
                        continue;
                    }
                    let block = scratch.get(decoded.len() * block_row_len, context)?;
                    read(block)?;
                    let block_rows =
                        block.chunks_exact(block_row_len).skip(wanted.start - decoded.start);
                    for (from, to) in block_rows.zip(output.chunks_exact_mut(row_len)) {
                        let from = &from[span.start % page.block_width * part_len..]
                            [..span.len() * part_len];
                        let to =
                            &mut to[(span.start - columns.start) * pixel_len + plane * part_len..];
                        interleave(from, to, part_len, page.planes());
                    }
                }
            }
        }
        self.photometry.adjust(output);
        Ok(losses)
    }
}

/// Cuts `range` at the multiples of `step`.
pub(super) fn split(
    range: Range<usize>,
    step: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> {
    (range.start / step..range.end.div_ceil(step))
        .map(move |part| (part * step).max(range.start)..((part + 1) * step).min(range.end))
}

/// Copies items of `size` bytes to every `planes`-th place.
fn interleave(from: &[u8], to: &mut [u8], size: usize, planes: usize) {
    fn scatter<const N: usize>(from: &[u8], to: &mut [u8], planes: usize) {
        let places = to.as_chunks_mut::<N>().0.iter_mut().step_by(planes);
        places.zip(from.as_chunks().0).for_each(|(place, item)| *place = *item);
    }
    match size {
        _ if planes == 1 => to[..from.len()].copy_from_slice(from),
        1 => scatter::<1>(from, to, planes),
        2 => scatter::<2>(from, to, planes),
        4 => scatter::<4>(from, to, planes),
        8 => scatter::<8>(from, to, planes),
        _ => scatter::<16>(from, to, planes),
    }
}
