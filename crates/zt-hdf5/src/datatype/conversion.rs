//! Turns stored elements into native ones of the same size.

use std::ops::Range;

use zt_core::ByteOrder;

use super::scalar::{Integer, Padding};

pub(crate) enum Conversion {
    None,
    /// Reverses words of this many bytes.
    Swap(usize),
    /// Turns x87 long doubles into IEEE's of 128 bits, which are NumPy's on other machines.
    Quadruple(ByteOrder),
    Bool,
    /// Takes the bits that count out of integers of this many bytes.
    Bits(Integer, usize),
    /// Pads strings of this many bytes with zeros.
    Repad(Padding, usize),
    /// Converts the members of compounds of this many bytes.
    Members(Vec<(Range<usize>, Conversion)>, usize),
}

impl Conversion {
    pub(super) fn from_order(order: ByteOrder, width: usize) -> Self {
        if order == ByteOrder::NATIVE || width == 1 { Self::None } else { Self::Swap(width) }
    }

    /// Whether a [`Layout`](zt_core::codec::Layout) can describe the stored elements.
    pub(crate) fn suits_layout(&self) -> bool {
        match self {
            Self::None | Self::Swap(_) | Self::Bool => true,
            Self::Quadruple(_) | Self::Bits(..) | Self::Repad(..) => false,
            Self::Members(members, _) => members.iter().all(|(_, member)| member.suits_layout()),
        }
    }

    /// Converts any whole number of elements.
    pub(crate) fn apply(&self, bytes: &mut [u8]) {
        match self {
            Self::None => {}
            Self::Swap(width) => zt_chunks::swap_words(bytes, *width),
            Self::Quadruple(order) => each_word(bytes, |word| {
                let is_big = *order == ByteOrder::Big;
                let bits =
                    if is_big { u128::from_be_bytes(word) } else { u128::from_le_bytes(word) };
                x87_as_quadruple(bits).to_ne_bytes()
            }),
            Self::Bool => each_word(bytes, |[byte]| [u8::from(byte != 0)]),
            Self::Bits(integer, size) => {
                for word in bytes.chunks_exact_mut(*size) {
                    word.copy_from_slice(&integer.value(word).to_le_bytes()[..*size]);
                }
                Self::from_order(ByteOrder::Little, *size).apply(bytes);
            }
            Self::Repad(padding, size) => {
                for string in bytes.chunks_exact_mut(*size) {
                    let len = padding.trim(string).len();
                    string[len..].fill(0);
                }
            }
            Self::Members(members, size) => {
                for compound in bytes.chunks_exact_mut(*size) {
                    for (range, member) in members {
                        member.apply(&mut compound[range.clone()]);
                    }
                }
            }
        }
    }
}

/// Both have the same sign and exponent. x87 stores the mantissa's leading one, and 49 bits fewer.
fn x87_as_quadruple(bits: u128) -> u128 {
    let (top, mantissa) = (bits >> 64 & 0xffff, u128::from(bits as u64));
    // With an exponent of zero, a leading one means the same as with an exponent of one.
    let kept = if top & 0x7fff == 0 { mantissa } else { mantissa & u128::from(u64::MAX >> 1) };
    top << 112 | kept << 49
}

fn each_word<const N: usize>(bytes: &mut [u8], change: impl Fn([u8; N]) -> [u8; N]) {
    bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = change(*word));
}

#[cfg(test)]
mod tests {
    use super::x87_as_quadruple;

    #[test]
    fn x87_values_keep_their_meaning_in_128_bits() {
        let padding = 0xdead << 96;
        let (minus_one_and_a_half, infinity) = (0xbfff_c000 << 48, 0x7fff_8000 << 48);
        assert_eq!(x87_as_quadruple(padding | minus_one_and_a_half), 0xbfff_8000 << 96);
        assert_eq!(x87_as_quadruple(infinity), 0x7fff << 112);
        // The least subnormal is 2^-16445 there, and 2^-16494 here.
        assert_eq!(x87_as_quadruple(1), 1 << (16494 - 16445));
    }
}
