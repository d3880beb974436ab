//! Rounding to the floats that Rust has no type for. Ties go to the even neighbour.

use crate::DType;

const SIGN: u8 = 0x80;

/// Without branches, so that a loop over it becomes vector code.
#[inline(always)]
pub(super) fn to_bfloat16(value: f32) -> u16 {
    let bits = value.to_bits();
    // Adding just under half a step, and one more if the kept part is odd, breaks ties to even.
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    // A NaN whose payload lies in the lower half would otherwise become infinite.
    ((if value.is_nan() { bits | 0x40_0000 } else { rounded }) >> 16) as u16
}

/// Narrows toward zero, and sets the last bit if anything was lost. A second rounding, to a float
/// at least two bits shorter, then gives what rounding `value` once would ("rounding to odd").
#[inline(always)]
pub(super) fn to_odd_float32(value: f64) -> f32 {
    let nearest = value as f32;
    let is_inexact = f64::from(nearest) != value && !value.is_nan();
    let went_up = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_up)) | u32::from(is_inexact))
}

/// A signed float of one byte, as ml_dtypes and torch have them.
#[derive(Clone, Copy)]
pub(super) struct Float8 {
    mantissa_bits: u32,
    bias: i32,
    /// The code of the largest finite value.
    largest: u8,
    specials: Specials,
}

#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// Infinity follows the largest value, and NaNs follow that.
    Ieee,
    /// `fn`: NaN follows the largest value.
    Finite,
    /// `fnuz`: the one NaN takes the place of negative zero.
    UnsignedZero,
}

impl Float8 {
    pub(super) fn of(dtype: &DType) -> Option<Self> {
        let (mantissa_bits, bias, largest, specials) = match *dtype {
            DType::F8_E4M3FN => (3, 7, 0x7e, Specials::Finite),
            DType::F8_E4M3FNUZ => (3, 8, 0x7f, Specials::UnsignedZero),
            DType::F8_E5M2 => (2, 15, 0x7b, Specials::Ieee),
            DType::F8_E5M2FNUZ => (2, 16, 0x7f, Specials::UnsignedZero),
            _ => return None,
        };
        Some(Self { mantissa_bits, bias, largest, specials })
    }

    pub(super) fn decode(self, code: u8) -> f32 {
        let magnitude = code & !SIGN;
        let value = match self.specials {
            Specials::UnsignedZero if code == SIGN => f32::NAN,
            Specials::Ieee if magnitude == self.largest + 1 => f32::INFINITY,
            _ if magnitude > self.largest => f32::NAN,
            _ => {
                let one = 1 << self.mantissa_bits;
                let (exponent, mantissa) = (i32::from(magnitude / one), magnitude % one);
                let significand = if exponent == 0 { mantissa } else { one + mantissa };
                f32::from(significand) * power_of_two(self.step_exponent(exponent.max(1)))
            }
        };
        if code & SIGN == 0 { value } else { -value }
    }

    /// A value past the largest becomes infinite, or NaN in a type with no infinity.
    #[inline(always)]
    pub(super) fn encode(self, value: f32) -> u8 {
        let size = value.abs();
        // The stored exponent; subnormals have the steps of the first.
        let exponent = ((size.to_bits() >> 23) as i32 - 127 + self.bias).clamp(1, 64);
        let steps = (size * power_of_two(-self.step_exponent(exponent))).round_ties_even();
        // The steps include the leading one, so a mantissa that rounds up carries by itself.
        let code = ((exponent as u32 - 1) << self.mantissa_bits).saturating_add(steps as u32);
        let sign = if value.is_sign_negative() { SIGN } else { 0 };
        let is_over = code > self.largest.into();
        match self.specials {
            Specials::UnsignedZero if is_over || value.is_nan() => SIGN,
            Specials::UnsignedZero if code == 0 => 0,
            Specials::Ieee if value.is_nan() => sign | 0x7e,
            _ if is_over || value.is_nan() => sign | (self.largest + 1),
            _ => sign | code as u8,
        }
    }

    /// The base-2 logarithm of the distance between neighbours with this stored exponent.
    #[inline(always)]
    fn step_exponent(self, exponent: i32) -> i32 {
        exponent - self.bias - self.mantissa_bits as i32
    }
}

/// `float8_e8m0fnu` is a float32's exponent alone, with no zero and one NaN.
pub(super) fn from_e8m0(code: u8) -> f32 {
    match code {
        0 => f32::MIN_POSITIVE / 2.0,
        u8::MAX => f32::NAN,
        _ => f32::from_bits(u32::from(code) << 23),
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}
