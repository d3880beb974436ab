//! A table that decodes up to two AC coefficients of a sequential scan in one look-up.
//!
//! Decoding is bound by one chain: a look-up gives a length, and only after that shift can the next
//! look-up start. Most codes of a photograph are short, so taking two at once shortens the chain.

use super::bits::Bits;
use super::huffman::{Code, END_OF_BLOCK, Huffman};

/// A larger table holds more pairs, but then misses the fastest cache too often.
const LOOKUP_BITS: u32 = 10;

/// The most bits that an entry takes. Three entries then leave of a refill's 56 bits enough for
/// the next look-up.
const MAX_LEN: u32 = 15;

/// Two coefficients. If only one fits, the first is a zero, which the second may overwrite.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    /// The bits of both codes and values.
    pub(super) len: u8,
    /// The bits that the look-up must hold to tell this entry from others.
    prefix_len: u8,
    /// How far the first lies beyond the coefficient before it.
    pub(super) first_step: u8,
    /// How far the second lies beyond the first; [`END_OF_BLOCK`] if it ends the block instead.
    pub(super) second_step: u8,
    pub(super) first_value: i16,
    /// Added to all `len` bits as one number, it gives the second value, whose last bits thus need
    /// not be in the look-up.
    pub(super) bias: i16,
}

impl Pair {
    /// For codes that are long or invalid: it steps out of any block.
    const NONE: Self = Self {
        len: 0,
        prefix_len: u8::MAX,
        first_step: 64,
        second_step: 0,
        first_value: 0,
        bias: 0,
    };

    /// As one number it takes one load, and one register until it is needed.
    fn pack(self) -> u64 {
        let bytes = [self.len, self.first_step, self.second_step, self.prefix_len];
        let values = u32::from(self.first_value as u16) | u32::from(self.bias as u16) << 16;
        u64::from(u32::from_le_bytes(bytes)) | u64::from(values) << 32
    }

    #[inline(always)]
    pub(super) fn unpack(packed: u64) -> Self {
        let [len, first_step, second_step, prefix_len] = (packed as u32).to_le_bytes();
        let (first_value, bias) = ((packed >> 32) as i16, (packed >> 48) as i16);
        Self { len, prefix_len, first_step, second_step, first_value, bias }
    }
}

pub(super) struct Pairs([u64; 1 << LOOKUP_BITS]);

impl Pairs {
    pub(super) fn new(table: &Huffman) -> Self {
        let mut singles = [Pair::NONE.pack(); 1 << LOOKUP_BITS];
        for (bits, code) in table.codes() {
            add_single(&mut singles, bits, code);
        }
        let mut pairs = Self(singles);
        let mut index = 0;
        while let Some(first) = singles.get(index).copied().map(Pair::unpack) {
            let len = u32::from(first.len);
            if !(1..LOOKUP_BITS).contains(&len) || first.second_step == END_OF_BLOCK {
                index += 1;
                continue;
            }
            // The entries that start with this code and value differ only in what follows them.
            let spare = LOOKUP_BITS - len;
            let bits = (index >> spare) as i16;
            let followers = singles.iter().step_by(1 << len).copied().map(Pair::unpack);
            for (pair, second) in pairs.0[index..].iter_mut().zip(followers) {
                if u32::from(second.prefix_len) <= spare && len + u32::from(second.len) <= MAX_LEN {
                    *pair = Pair {
                        len: first.len + second.len,
                        prefix_len: first.len + second.prefix_len,
                        first_step: 1 + first.second_step,
                        second_step: match second.second_step {
                            END_OF_BLOCK => END_OF_BLOCK,
                            run => 1 + run,
                        },
                        first_value: bits + first.bias,
                        bias: second.bias.wrapping_sub(bits << second.len),
                    }
                    .pack();
                }
            }
            index += 1 << spare;
        }
        pairs
    }

    /// The [packed](Pair::unpack) entry for the next bits, of which a look-up's worth must be available.
    #[inline(always)]
    pub(super) fn look_up(&self, bits: &Bits<'_>) -> u64 {
        self.0[bits.peek(LOOKUP_BITS) as usize]
    }
}

/// Enters the code whose own bits are `bits`, once for each sign of its value.
fn add_single(singles: &mut [u64], bits: u32, code: Code) {
    let size = code.mask.count_ones();
    let sign_len = size.min(1);
    let prefix_len = u32::from(code.len) - size + sign_len;
    // End-of-band runs belong to progressive scans (G.1.2.2).
    if prefix_len > LOOKUP_BITS || u32::from(code.len) > MAX_LEN || code.run > END_OF_BLOCK {
        return;
    }
    for sign in 0..=sign_len {
        // F.2.2.1: a value whose first bit is 0 is negative, and counts up from -mask.
        let offset = if sign == 0 { code.mask.into() } else { 0 };
        let spare = LOOKUP_BITS - prefix_len;
        singles[((bits << sign_len | sign) << spare) as usize..][..1 << spare].fill(
            Pair {
                len: code.len,
                prefix_len: prefix_len as u8,
                first_step: 1,
                second_step: code.run,
                first_value: 0,
                bias: (((bits << size) + offset) as i16).wrapping_neg(),
            }
            .pack(),
        );
    }
}
