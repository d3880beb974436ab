//! Run-length coding of 4, 8 and 24 bits a pixel.

use std::ops::Range;

use zt_core::{Error, Result};

use super::header::Header;
use crate::scanline::{first_rows, swap_red_blue, unpack};
use crate::stream::Stream;

const END_OF_LINE: u8 = 0;
const END_OF_BITMAP: u8 = 1;
const DELTA: u8 = 2;

/// Decodes up to the end marker, in a file of `len` bytes, and keeps `rows`, which are counted from
/// the top. Pixels that the runs skip are zero.
pub(super) fn decode(
    header: &Header,
    stream: &mut Stream,
    len: u64,
    (rows, pixels): (Range<usize>, &mut [u8]),
    intact: &mut Range<usize>,
) -> Result<()> {
    pixels.fill(0);
    let mut pen = Pen { header, rows, pixels, x: 0, y: 0 };
    let mut literal = [0; 3 * 256];
    // The end marker may be missing, or cut in half.
    while !(pen.is_done() && stream.position() + 2 > len) {
        let done = pen.y + usize::from(pen.x >= header.width);
        *intact = first_rows(done.min(header.height), header.height, header.top_down);
        match stream.array()? {
            [0, END_OF_BITMAP] => break,
            [0, END_OF_LINE] => (pen.x, pen.y) = (0, pen.y + 1),
            _ if pen.is_done() => break,
            [0, DELTA] => {
                let [right, up] = stream.array()?.map(usize::from);
                (pen.x, pen.y) = (pen.x + right, pen.y + up);
            }
            [0, count] => {
                let len = (usize::from(count) * header.bits).div_ceil(8).next_multiple_of(2);
                stream.fill(&mut literal[..len])?;
                match header.bits {
                    24 => swap_red_blue::<3, 3>(&literal, pen.advance(count)?),
                    bits => unpack(&literal, bits, pen.advance(count)?),
                }
            }
            [count, value] => match header.bits {
                8 => pen.advance(count)?.fill(value),
                4 => {
                    let pair = [value >> 4, value & 0xf].into_iter().cycle();
                    pen.advance(count)?.iter_mut().zip(pair).for_each(|(to, index)| *to = index);
                }
                _ => {
                    let [green, red] = stream.array()?;
                    pen.advance(count)?.as_chunks_mut().0.fill([red, green, value]);
                }
            },
        }
    }
    Ok(())
}

/// The place of the next pixel, with rows counted in the order that they are stored.
struct Pen<'a> {
    header: &'a Header,
    rows: Range<usize>,
    pixels: &'a mut [u8],
    x: usize,
    y: usize,
}

impl Pen<'_> {
    fn is_done(&self) -> bool {
        (self.y, self.x) >= (self.header.height - 1, self.header.width)
    }

    /// Moves over `count` pixels and lends those within the row: some writers code its padding.
    fn advance(&mut self, count: u8) -> Result<&mut [u8]> {
        let &Header { width, height, top_down, bits, .. } = self.header;
        let run = self.x..self.x + usize::from(count);
        self.x = run.end;
        if run.start > width.next_multiple_of(8) {
            return Err(Error::damaged("the runs of a row go past its end"));
        }
        let row = if top_down { self.y } else { height - 1 - self.y };
        if !self.rows.contains(&row) {
            return Ok(&mut []);
        }
        let row_start = width * (row - self.rows.start);
        let offset = |x: usize| (row_start + x.min(width)) * bits.div_ceil(8);
        Ok(&mut self.pixels[offset(run.start)..offset(run.end)])
    }
}
