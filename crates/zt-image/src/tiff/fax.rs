//! The CCITT codings of bilevel images (ITU-T T.4 and T.6; TIFF 6.0 sections 10 and 11).
//!
//! The `fax` crate supplies the code tables. Its own decoders lack two-dimensional T.4 and the
//! modified Huffman coding, and pad lines that are damaged.

use fax::BitReader;
use fax::maps::{Mode, black, mode, white};
use zt_core::{Error, Result};

/// An end-of-line code has at least this many zeros, which no other code starts with.
const END_OF_LINE_ZEROS: u8 = 11;

/// Runs this long or longer are make-up codes, which another code must follow.
const MAKE_UP: u16 = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Coding {
    /// Run lengths, each line starting on a multiple of this many bits.
    Huffman {
        alignment: usize,
    },
    Group3 {
        two_dimensional: bool,
    },
    Group4,
}

/// Fills `output` with rows of `width` bits, in which the coding's black is 1, and counts the
/// bytes of whole rows in `filled`.
pub(super) fn decode(
    coding: Coding,
    input: &[u8],
    width: usize,
    output: &mut [u8],
    filled: &mut usize,
) -> Result<()> {
    let mut lines =
        Lines { bits: Bits { input, position: 0 }, width, above: vec![], changes: vec![] };
    output.fill(0);
    for row in output.chunks_exact_mut(width.div_ceil(8)) {
        lines
            .advance(coding)
            .ok_or_else(|| Error::damaged("the fax data is corrupt or cut short"))?;
        for run in lines.changes.chunks(2) {
            set_bits(row, run[0], run.get(1).copied().unwrap_or(width));
        }
        *filled += row.len();
    }
    Ok(())
}

fn set_bits(row: &mut [u8], start: usize, end: usize) {
    if start >= end {
        return;
    }
    let (first, last) = (start / 8, (end - 1) / 8);
    let (head, tail) = (0xFF >> (start % 8), 0xFF << (7 - (end - 1) % 8));
    if first == last {
        row[first] |= head & tail;
    } else {
        row[first] |= head;
        row[first + 1..last].fill(0xFF);
        row[last] |= tail;
    }
}

struct Bits<'a> {
    input: &'a [u8],
    position: usize,
}

impl BitReader for Bits<'_> {
    type Error = ();

    /// Pads with zeros, since the tables look further ahead than the last code is long.
    fn peek(&self, bits: u8) -> Option<u16> {
        let byte = |i| self.input.get(self.position / 8 + i).copied().unwrap_or(0);
        let window = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]) << (self.position % 8);
        Some((window >> 1 >> (31 - bits)) as u16)
    }

    fn consume(&mut self, bits: u8) -> Result<(), ()> {
        self.position += usize::from(bits);
        if self.position.div_ceil(8) <= self.input.len() { Ok(()) } else { Err(()) }
    }

    fn bits_to_byte_boundary(&self) -> u8 {
        (self.position.wrapping_neg() % 8) as u8
    }
}

impl Bits<'_> {
    fn bit(&mut self) -> Option<bool> {
        let bit = self.peek(1)?;
        self.consume(1).ok().map(|()| bit == 1)
    }

    fn skip_end_of_line(&mut self) -> Option<()> {
        if self.peek(END_OF_LINE_ZEROS)? == 0 {
            while !self.bit()? {}
        }
        Some(())
    }

    fn run(&mut self, is_black: bool) -> Option<usize> {
        let mut total = 0_usize;
        loop {
            let part = if is_black { black::decode(self) } else { white::decode(self) }?;
            total = total.checked_add(part.into())?;
            if part < MAKE_UP {
                return Some(total);
            }
        }
    }
}

/// Lines as the ascending positions at which the colour changes, starting from white.
/// Methods give `None` for damage.
struct Lines<'a> {
    bits: Bits<'a>,
    width: usize,
    above: Vec<usize>,
    changes: Vec<usize>,
}

impl Lines<'_> {
    fn advance(&mut self, coding: Coding) -> Option<()> {
        std::mem::swap(&mut self.above, &mut self.changes);
        self.changes.clear();
        let relative = match coding {
            Coding::Huffman { alignment } => {
                self.bits.position = self.bits.position.next_multiple_of(alignment);
                false
            }
            Coding::Group3 { two_dimensional } => {
                self.bits.skip_end_of_line()?;
                two_dimensional && !self.bits.bit()?
            }
            Coding::Group4 => true,
        };
        if relative { self.relative_line() } else { self.run_line() }
    }

    fn is_black(&self) -> bool {
        self.changes.len() % 2 == 1
    }

    /// Ends the current run at `position`. An empty run undoes the change before it.
    fn change(&mut self, position: usize) -> Option<usize> {
        if self.changes.pop_if(|last| *last == position).is_none() {
            self.changes.push(position);
        }
        (position <= self.width).then_some(position)
    }

    fn run_from(&mut self, position: usize) -> Option<usize> {
        let length = self.bits.run(self.is_black())?;
        self.change(position.checked_add(length)?)
    }

    /// T.4 section 4.1.
    fn run_line(&mut self) -> Option<()> {
        let mut position = 0;
        while position < self.width {
            position = self.run_from(position)?;
        }
        Some(())
    }

    /// T.4 section 4.2.1.3, whose a0 is `position` and whose b1 is `above[reference]`.
    fn relative_line(&mut self) -> Option<()> {
        let mut position = None;
        let mut passed = 0;
        while position < Some(self.width) {
            while self.above.get(passed).is_some_and(|&change| Some(change) <= position) {
                passed += 1;
            }
            let reference = passed + (passed + self.changes.len()) % 2;
            let above = |index: usize| self.above.get(index).copied().unwrap_or(self.width);
            position = Some(match mode::decode(&mut self.bits)? {
                Mode::Pass => above(reference + 1),
                Mode::Vertical(shift) => {
                    let next = above(reference).checked_add_signed(shift.into());
                    self.change(next.filter(|&next| Some(next) >= position)?)?
                }
                Mode::Horizontal => {
                    let middle = self.run_from(position.unwrap_or(0))?;
                    self.run_from(middle)?
                }
                Mode::Extension | Mode::EOF => return None,
            });
        }
        Some(())
    }
}
