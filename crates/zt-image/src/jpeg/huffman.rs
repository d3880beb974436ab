//! Huffman tables (annex C), which decode a code and the bits of its value in one step.

use zt_core::{Error, Result};

use super::bits::Bits;
use super::header::{Class, Header};

/// Codes up to this length take one look-up. With their values, two fit one refill.
const LOOKUP_BITS: u32 = 10;

/// The run of a code that the table lacks.
const INVALID: u8 = 64;

/// The run of the code that ends a block. That of an end-of-band run is greater by its exponent.
pub(super) const END_OF_BLOCK: u8 = 128;

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub(super) struct Code {
    /// The bits of the code and its value together; 0 if the code is longer than a look-up.
    pub(super) len: u8,
    pub(super) run: u8,
    /// Covers the value's bits.
    pub(super) mask: u16,
}

pub(super) struct Symbol {
    /// How many zero coefficients come first. From 64 on it is no run: the code is invalid or,
    /// from [`END_OF_BLOCK`] on, ends the block.
    pub(super) run: u8,
    /// Zero only if the code has no value.
    pub(super) value: i32,
}

impl Symbol {
    pub(super) fn is_invalid(&self) -> bool {
        self.run == INVALID
    }
}

pub(super) struct Huffman {
    short: [Code; 1 << LOOKUP_BITS],
    /// The longer codes, for each 16 bits from `long_start` on that start with one.
    long: Vec<Code>,
    long_start: usize,
}

impl Huffman {
    pub(super) fn new(header: &Header, class: Class, slot: usize) -> Result<Self> {
        let (counts, symbols) = header.huffman(class, slot)?;
        let lens = (1..=16).zip(counts).flat_map(|(len, &n)| std::iter::repeat_n(len, n.into()));
        let mut table = Self { short: [Code::default(); _], long: Vec::new(), long_start: 0 };
        // C.2: codes are handed out in order, shortest first. Padded to 16 bits, each thus starts
        // where the one before it ends.
        let mut start = 0;
        for (len, &symbol) in lens.zip(symbols) {
            let end = start + (1 << (16 - len));
            if end > 1 << 16 {
                return Err(Error::damaged("a Huffman table has too many codes"));
            }
            let (run, size) = match (class, symbol >> 4, symbol & 15) {
                // H.1.2.2: the difference 32768 of lossless coding has no further bits.
                (Class::Dc, 1, 0) => (0, 0),
                (Class::Dc, 1.., _) => (INVALID, 0),
                // F.1.2.2.1, G.1.2.2: no size means an end, but for the run of 16 zeros.
                (Class::Ac, exponent @ ..15, 0) => (END_OF_BLOCK + exponent, 0),
                (_, run, size) => (run, size),
            };
            let code = Code { len: len + size, run, mask: (1 << size) - 1 };
            if u32::from(len) <= LOOKUP_BITS {
                table.short[start >> (16 - LOOKUP_BITS)..end >> (16 - LOOKUP_BITS)].fill(code);
                table.long_start = end;
            } else {
                table.long.resize(end - table.long_start, code);
            }
            start = end;
        }
        Ok(table)
    }

    /// The codes that take one look-up, each with its own bits.
    pub(super) fn codes(&self) -> impl Iterator<Item = (u32, Code)> {
        let mut index = 0;
        std::iter::from_fn(move || {
            let code = *self.short.get(index).filter(|code| code.len > 0)?;
            let spare = LOOKUP_BITS - (u32::from(code.len) - code.mask.count_ones());
            let bits = index as u32 >> spare;
            index += 1 << spare;
            Some((bits, code))
        })
    }

    /// Needs 25 available bits. Of 56, it leaves at least 25.
    #[inline(always)]
    pub(super) fn decode(&self, bits: &mut Bits<'_>) -> Symbol {
        self.take(self.short[bits.peek(LOOKUP_BITS) as usize], bits)
    }

    /// Needs only a look-up's worth of bits, and so does not wait for its refill. It leaves at
    /// least 25.
    #[inline(always)]
    pub(super) fn decode_refilling(&self, bits: &mut Bits<'_>) -> Symbol {
        let code = self.short[bits.peek(LOOKUP_BITS) as usize];
        bits.refill();
        self.take(code, bits)
    }

    #[inline(always)]
    fn take(&self, mut code: Code, bits: &mut Bits<'_>) -> Symbol {
        if code.len == 0 {
            std::hint::cold_path();
            bits.refill();
            code = self.long_code(bits.peek(16));
        }
        // F.2.2.1: values whose first bit is 0 are negative.
        let mask = i32::from(code.mask);
        let raw = bits.take(code.len.into()) as i32 & mask;
        Symbol { run: code.run, value: raw - (mask & ((2 * raw - mask) >> 31)) }
    }

    #[inline(always)]
    fn long_code(&self, next_bits: u32) -> Code {
        let found = self.long.get((next_bits as usize).wrapping_sub(self.long_start));
        found.copied().unwrap_or(Code { len: 16, run: INVALID, mask: 0 })
    }
}
