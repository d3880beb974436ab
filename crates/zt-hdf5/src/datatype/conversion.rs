//! Turns stored elements into native ones of the same size.

use std::ops::Range;

use zt_core::ByteOrder;

use super::scalar::{Integer, Padding};

pub(crate) enum Conversion {
    None,
    /// Reverses words of this many bytes.
    Swap(usize),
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
            Self::Bits(..) | Self::Repad(..) => false,
            Self::Members(members, _) => members.iter().all(|(_, member)| member.suits_layout()),
        }
    }

    /// Converts any whole number of elements.
    pub(crate) fn apply(&self, bytes: &mut [u8]) {
        match self {
            Self::None => {}
            Self::Swap(2) => each_word(bytes, |word| u16::from_le_bytes(word).to_be_bytes()),
            Self::Swap(4) => each_word(bytes, |word| u32::from_le_bytes(word).to_be_bytes()),
            Self::Swap(8) => each_word(bytes, |word| u64::from_le_bytes(word).to_be_bytes()),
            Self::Swap(width) => bytes.chunks_exact_mut(*width).for_each(<[u8]>::reverse),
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

fn each_word<const N: usize>(bytes: &mut [u8], change: impl Fn([u8; N]) -> [u8; N]) {
    bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = change(*word));
}
