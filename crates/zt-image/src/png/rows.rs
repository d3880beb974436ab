//! From the filtered rows of each pass to pixels (PNG, 7 to 9).

use std::io::Read;
use std::ops::Range;

use zt_core::{Context, Error, Result};
use zt_picture::PutRows;

use super::filter;
use super::header::Header;
use crate::scanline;

/// The first column and row of each pass, and the steps between them (8.2).
const ADAM7: &[[usize; 4]] = &[
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];
const ONE_PASS: &[[usize; 4]] = &[[0, 0, 1, 1]];

const ROWS_BETWEEN_CHECKS: usize = 256;

/// An image that is being filled.
pub(super) struct Rows<'a, 'b> {
    pub(super) header: &'a Header,
    pub(super) width: usize,
    pub(super) height: usize,
    /// All the rows, or just one if they are handed to `put`.
    pub(super) pixels: &'a mut [u8],
    pub(super) put: Option<&'a mut PutRows<'b>>,
    /// The rows that every pass is done with.
    pub(super) intact: &'a mut Range<usize>,
    pub(super) context: &'a Context,
}

impl Rows<'_, '_> {
    /// The passes that have pixels, each with how many there are in a row and their stored length.
    fn passes(&self) -> Vec<([usize; 4], usize, usize)> {
        let Header { interlaced, color, depth, .. } = *self.header;
        let passes = if interlaced { ADAM7 } else { ONE_PASS }.iter().map(|&pass| {
            let columns = self.width.saturating_sub(pass[0]).div_ceil(pass[2]);
            (pass, columns, (columns * color.samples() * depth).div_ceil(8))
        });
        passes.filter(|&(_, columns, _)| columns > 0).collect()
    }

    /// How many bytes [`read`](Self::read) takes.
    pub(super) fn filtered_len(&self) -> usize {
        let len = |([_, top, _, down], _, stored_len): ([usize; 4], usize, usize)| {
            self.height.saturating_sub(top).div_ceil(down) * (1 + stored_len)
        };
        self.passes().into_iter().map(len).sum()
    }

    pub(super) fn are_complete(&self) -> bool {
        self.intact.len() == self.height
    }

    pub(super) fn read(&mut self, filtered: &mut dyn Read) -> Result<()> {
        let (header, height) = (self.header, self.height);
        let pixel_len = header.pixel_len();
        let row_len = self.width * pixel_len;
        *self.intact = 0..0;
        let mut scratch = self.context.allocate(row_len.saturating_mul(4))?;
        let (rows, unpacked) = scratch.split_at_mut(3 * row_len);
        for ([left, top, across, down], columns, stored_len) in self.passes() {
            let (mut above, rest) = rows[..3 * stored_len].split_at_mut(stored_len);
            let (mut row, mut below) = rest.split_at_mut(stored_len);
            if header.interlaced {
                above.fill(0);
            }
            // Rows are read one ahead. One that cannot be read fails only in its turn.
            let (mut next_kind, mut is_restored) = (None, false);
            for y in (top..height).step_by(down) {
                let start = if self.put.is_some() { 0 } else { y * row_len };
                let target = &mut self.pixels[start..][..row_len];
                if y % ROWS_BETWEEN_CHECKS == top {
                    self.context.check_interrupt()?;
                }
                let kind = next_kind.take().unwrap_or_else(|| read_row(filtered, row))?;
                next_kind = (y + down < height).then(|| read_row(filtered, below));
                if !std::mem::take(&mut is_restored) {
                    if let Some(Ok(next)) = next_kind {
                        is_restored =
                            filter::undo_two([kind, next], pixel_len, above, [row, below]);
                    }
                    if !is_restored {
                        filter::undo(kind, pixel_len, above, row)?;
                    }
                }
                if across == 1 {
                    unpack(header, row, target);
                    // Only the last pass has whole rows, and those between them are done already.
                    *self.intact = 0..height.min(y + down);
                } else {
                    unpack(header, row, &mut unpacked[..columns * pixel_len]);
                    let places = target.chunks_exact_mut(pixel_len).skip(left).step_by(across);
                    places
                        .zip(unpacked.chunks(pixel_len))
                        .for_each(|(to, from)| to.copy_from_slice(from));
                }
                if let Some(put) = &mut self.put {
                    put(target)?;
                }
                (above, row, below) = (row, below, above);
            }
        }
        *self.intact = 0..height;
        Ok(())
    }
}

/// Reads a row as stored, and returns its filter.
fn read_row(filtered: &mut dyn Read, row: &mut [u8]) -> Result<u8> {
    let mut kind = [0];
    filtered.read_exact(&mut kind).map_err(Error::from_codec)?;
    filtered.read_exact(row).map_err(Error::from_codec)?;
    Ok(kind[0])
}

/// Gives each sample of a row a byte of its own, or two in native order.
fn unpack(header: &Header, row: &[u8], samples: &mut [u8]) {
    match header.depth {
        8 => samples.copy_from_slice(row),
        16 => {
            for (sample, stored) in samples.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                *sample = u16::from_be_bytes(*stored).to_ne_bytes();
            }
        }
        depth => {
            scanline::unpack(row, depth, samples);
            let gain = header.gain();
            samples.iter_mut().for_each(|sample| *sample *= gain);
        }
    }
}
