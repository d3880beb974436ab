//! How integers, floats and strings are stored.

use half::{bf16, f16};
use zt_core::{ByteOrder, DType};

use crate::fields::until_zero;

/// An integer of up to eight bytes, of which `precision` bits from bit `offset` on count.
#[derive(Clone, Copy)]
pub(crate) struct Integer {
    pub(super) order: ByteOrder,
    pub(super) is_signed: bool,
    pub(super) offset: usize,
    pub(super) precision: usize,
}

impl Integer {
    pub(crate) fn value(self, bytes: &[u8]) -> i128 {
        // Shifting up drops the padding above the value, and shifting down extends its sign.
        let at_top = bits(bytes, self.order) << (128 - self.offset - self.precision);
        let shift = 128 - self.precision;
        if self.is_signed { at_top as i128 >> shift } else { (at_top >> shift) as i128 }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Float {
    pub(super) order: ByteOrder,
    pub(super) dtype: DType,
    /// Whether a long double is x87's of 80 bits, rather than IEEE's of 128.
    pub(super) is_x87: bool,
}

impl Float {
    /// `None` for a long double, which would be rounded.
    pub(crate) fn value(&self, bytes: &[u8]) -> Option<f64> {
        let bits = bits(bytes, self.order);
        match self.dtype {
            DType::F16 => Some(f16::from_bits(bits as u16).into()),
            DType::BF16 => Some(bf16::from_bits(bits as u16).into()),
            DType::F32 => Some(f32::from_bits(bits as u32).into()),
            DType::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }
}

/// What follows a string that is shorter than its type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Padding {
    /// A zero, and then anything.
    Terminated,
    Zeros,
    Spaces,
}

impl Padding {
    pub(crate) fn trim(self, bytes: &[u8]) -> &[u8] {
        let filler = match self {
            Self::Terminated => return until_zero(bytes),
            Self::Zeros => 0,
            Self::Spaces => b' ',
        };
        &bytes[..bytes.iter().rposition(|&byte| byte != filler).map_or(0, |last| last + 1)]
    }
}

fn bits(bytes: &[u8], order: ByteOrder) -> u128 {
    let push = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
    match order {
        ByteOrder::Big => bytes.iter().fold(0, push),
        ByteOrder::Little => bytes.iter().rfold(0, push),
    }
}
