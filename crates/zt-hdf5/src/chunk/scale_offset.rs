//! The scale-offset filter, which stores each element's distance from the chunk's least in as few
//! bits as the largest needs. Floats are first multiplied by a power of ten and rounded.

use zt_chunks::{Fault, copy, swap_words};

const INVALID: Fault = Fault::Invalid("scale-offset");

/// The number of bits, the width of the least element, and that element in room for sixteen bytes.
const HEADER_LEN: usize = 21;

const DECIMAL_FLOATS: u32 = 0;
const INTEGERS: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct ScaleOffset {
    /// The decimal digits that floats keep; `None` for integers.
    digits: Option<i32>,
    /// Whether integers were told to keep all their bits, which leaves even the header out.
    is_idle: bool,
    count: usize,
    size: usize,
    is_big_endian: bool,
    /// The bits of the fill value, for which the largest distance stands.
    fill: Option<u64>,
}

impl ScaleOffset {
    pub(super) fn new(parameters: &[u32]) -> Option<Self> {
        let (&[kind, factor, count, _class, size, _sign, order, has_fill], fill) =
            parameters.split_first_chunk()?;
        let digits = match (kind, size) {
            (DECIMAL_FLOATS, 4 | 8) => Some(factor as i32),
            (INTEGERS, 1 | 2 | 4 | 8) => None,
            _ => return None,
        };
        let word = |index: usize| fill.get(index).map_or(0, |&word| u64::from(word));
        Some(Self {
            digits,
            is_idle: digits.is_none() && factor == 8 * size,
            count: count as usize,
            size: size as usize,
            is_big_endian: order == 1,
            fill: (has_fill == 1).then(|| word(0) | word(1) << 32),
        })
    }

    /// Returns the length of the output.
    pub(super) fn undo(self, input: &[u8], output: &mut [u8]) -> Result<usize, Fault> {
        if self.is_idle {
            return copy(input, output);
        }
        let (header, packed) = input.split_at_checked(HEADER_LEN).ok_or(INVALID)?;
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let bits = number(&header[..4]) as usize;
        let least = number(&header[5..][..usize::from(header[4]).min(8)]);
        let output = output.get_mut(..self.count.saturating_mul(self.size)).ok_or(Fault::Size)?;
        if bits > 8 * self.size || packed.len() < self.count.saturating_mul(bits).div_ceil(8) {
            return Err(INVALID);
        }
        if bits == 8 * self.size {
            output.copy_from_slice(&packed[..output.len()]);
        } else {
            self.unpack(packed, bits, least, output);
        }
        if self.is_big_endian {
            swap_words(output, self.size);
        }
        Ok(output.len())
    }

    /// Writes little-endian elements. The distances are packed from the highest bit on.
    fn unpack(self, packed: &[u8], bits: usize, least: u64, output: &mut [u8]) {
        let (mask, digits) = ((1_u64 << bits) - 1, self.digits.unwrap_or(0));
        // The library computes in the element's own precision.
        let scales = (10_f32.powf(digits as f32), 10_f64.powf(digits.into()));
        let (mut bytes, mut held, mut held_bits) = (packed.iter(), 0_u128, 0);
        for element in output.chunks_exact_mut(self.size) {
            while held_bits < bits {
                held = held << 8 | bytes.next().map_or(0, |&byte| u128::from(byte));
                held_bits += 8;
            }
            held_bits -= bits;
            let distance = (held >> held_bits) as u64 & mask;
            let value = match (self.fill, self.digits, self.size) {
                (Some(fill), ..) if distance == mask => fill,
                (_, None, _) => distance.wrapping_add(least),
                (_, _, 4) => {
                    (distance as f32 / scales.0 + f32::from_bits(least as u32)).to_bits().into()
                }
                _ => (distance as f64 / scales.1 + f64::from_bits(least)).to_bits(),
            };
            element.copy_from_slice(&value.to_le_bytes()[..self.size]);
        }
    }
}
