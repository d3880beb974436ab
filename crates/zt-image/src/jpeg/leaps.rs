//! A table that passes over the AC coefficients of a block that is out of view.
//!
//! Nothing but its codes says where a block ends. With no values to keep, an entry is small and
//! covers as many codes as a look-up holds.

use super::bits::Bits;
use super::coefficients::Corrupt;
use super::huffman::{END_OF_BLOCK, Huffman};

const LOOKUP_BITS: u32 = 11;

/// The most bits that an entry takes. Three entries then leave of a refill's 56 bits enough for
/// the next look-up.
const MAX_LEN: u32 = 15;

/// An entry has its length in these low bits and its step through the block in the others, so that
/// the entry of several codes is the sum of theirs.
const LEN_BITS: u32 = 6;

/// The step of the code that ends a block, which no runs in one look-up add up to.
const END: u16 = 512;

/// For codes that are long or invalid: it steps out of any block.
const NONE: u16 = 64 << LEN_BITS;

pub(super) struct Leaps([u16; 1 << LOOKUP_BITS]);

impl Leaps {
    pub(super) fn new(table: &Huffman) -> Self {
        // End-of-band runs belong to progressive scans (G.1.2.2).
        let codes: Vec<_> = table.codes().filter(|(_, code)| code.run <= END_OF_BLOCK).collect();
        // The table for `width` bits starts at `1 << width`, and is made from the narrower ones.
        let mut tables = [0; 2 << LOOKUP_BITS];
        tables[1 << LOOKUP_BITS..].fill(NONE);
        for width in 1..=LOOKUP_BITS {
            let (narrower, entries) = tables.split_at_mut(1 << width);
            for &(bits, code) in &codes {
                let len = u32::from(code.len);
                let Some(spare) = width.checked_sub(len - code.mask.count_ones()) else { break };
                if len + LOOKUP_BITS - width > MAX_LEN {
                    continue;
                }
                let entries = &mut entries[(bits << spare) as usize..][..1 << spare];
                let step = if code.run == END_OF_BLOCK { END } else { u16::from(code.run) + 1 };
                let own = step << LEN_BITS | u16::from(code.len);
                if step == END || len >= width {
                    entries.fill(own);
                    continue;
                }
                let followers = &narrower[1 << (width - len)..][..1 << (width - len)];
                for same_value in entries.chunks_exact_mut(followers.len()) {
                    same_value.iter_mut().zip(followers).for_each(|(sum, rest)| *sum = own + rest);
                }
            }
        }
        Self(std::array::from_fn(|index| tables[(1 << LOOKUP_BITS) + index]))
    }

    /// As [`ac`](super::coefficients::ac), with the same errors, but it keeps nothing.
    #[inline(always)]
    pub(super) fn pass_block(&self, bits: &mut Bits<'_>, table: &Huffman) -> Result<(), Corrupt> {
        let mut position = 0;
        while position < 63 {
            'leaps: loop {
                for needs_refill in [true, false, false] {
                    let entry = self.0[bits.peek(LOOKUP_BITS) as usize];
                    let len = u32::from(entry) % (1 << LEN_BITS);
                    if needs_refill {
                        bits.refill();
                    }
                    let next = position + (entry >> LEN_BITS);
                    if next >= 63 {
                        // A block that reaches its last coefficient has no end code, so the entry
                        // may have run into the next block.
                        if !(END..END + 63).contains(&next) {
                            break 'leaps;
                        }
                        bits.take(len);
                        return Ok(());
                    }
                    bits.take(len);
                    position = next;
                }
            }
            match table.decode_refilling(bits).run {
                END_OF_BLOCK => return Ok(()),
                run => position += u16::from(run) + 1,
            }
        }
        if position == 63 { Ok(()) } else { Err(Corrupt) }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::jpeg::coefficients;
    use crate::jpeg::header::{Class, Header};
    use crate::jpeg::pairs::Pairs;

    /// One code of each length from 1 bit on, which leaves some bits that start no code.
    fn skewed(symbols: [u8; 14]) -> zt_core::Result<Huffman> {
        let start = [0xFF, 0xD8, 0xFF, 0xC4, 0, 33, 0x10];
        let stream = [&start[..], &[1; 14], &[0; 2], &symbols, &[0xFF, 0xD9]].concat();
        let mut header = Header::default();
        header.read_start(&mut Cursor::new(&stream[..]))?;
        Huffman::new(&header, Class::Ac, 0)
    }

    #[test]
    fn a_block_that_is_passed_ends_or_fails_as_one_that_is_read() -> zt_core::Result<()> {
        let tables = [
            Huffman::new(&Header::default(), Class::Ac, 0)?,
            Huffman::new(&Header::default(), Class::Ac, 1)?,
            skewed([0xF0, 0, 1, 2, 0x11, 15, 0x20, 3, 4, 5, 6, 7, 8, 9])?,
            skewed([1, 2, 0x11, 10, 3, 0xE1, 0, 14, 4, 0x30, 6, 7, 8, 0xF0])?,
        ];
        let noise = |index: u64| (index.pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8;
        let data: Vec<u8> = (0..5000).map(|index| noise(index).min(0xFE)).collect();
        for table in &tables {
            let (pairs, leaps) = (Pairs::new(table), Leaps::new(table));
            let mut whole_blocks = 0;
            for start in 0..4000 {
                let mut read = Bits::new(&data, start);
                read.refill();
                let mut passed = read;
                let is_whole = coefficients::ac(&mut read, table, &pairs, &mut [0; 64]).is_ok();
                assert_eq!(leaps.pass_block(&mut passed, table).is_ok(), is_whole);
                if is_whole {
                    read.refill();
                    passed.refill();
                    assert_eq!(passed.peek(32), read.peek(32));
                    whole_blocks += 1;
                }
            }
            assert!((100..4000).contains(&whole_blocks), "{whole_blocks}");
        }
        Ok(())
    }
}
