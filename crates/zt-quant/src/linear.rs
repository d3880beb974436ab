//! Blocks of integers with one scale, and perhaps one minimum (`block_*` in ggml-common.h).

use crate::fields::{array, half, long_word, spread, spread_nibbles};

/// A scale, then a sign bit for each element.
pub(crate) fn q1_0(block: &[u8; 18], values: &mut [f32; 128]) {
    let scale = half(block, 0);
    for (byte, values) in block[2..].iter().zip(values.as_chunks_mut::<8>().0) {
        *values = std::array::from_fn(|bit| if byte >> bit & 1 == 1 { scale } else { -scale });
    }
}

/// A scale, then two bits for each element, which stand for -1 to 2.
pub(crate) fn q2_0(block: &[u8; 18], values: &mut [f32; 64]) {
    let scale = half(block, 0);
    for (byte, values) in block[2..].iter().zip(values.as_chunks_mut::<4>().0) {
        *values = [0, 2, 4, 6].map(|shift| (f32::from(byte >> shift & 3) - 1.0) * scale);
    }
}

pub(crate) fn q4_0(block: &[u8; 18], values: &mut [f32; 32]) {
    let scale = half(block, 0);
    spread_nibbles(&block[2..], values, |code| scale * (f32::from(code) - 8.0));
}

pub(crate) fn q4_1(block: &[u8; 20], values: &mut [f32; 32]) {
    let (scale, min) = (half(block, 0), half(block, 2));
    spread_nibbles(&block[4..], values, |code| scale * f32::from(code) + min);
}

pub(crate) fn q5_0(block: &[u8; 22], values: &mut [f32; 32]) {
    let scale = half(block, 0);
    spread(&five_bit_codes(&block[2..]), values, |code| scale * (f32::from(code) - 16.0));
}

pub(crate) fn q5_1(block: &[u8; 24], values: &mut [f32; 32]) {
    let (scale, min) = (half(block, 0), half(block, 2));
    spread(&five_bit_codes(&block[4..]), values, |code| scale * f32::from(code) + min);
}

/// A word of every element's fifth bit, then the nibbles.
#[inline(always)]
fn five_bit_codes(bytes: &[u8]) -> [u8; 32] {
    let (fifth_bits, nibbles) = (long_word(bytes, 0), array::<16>(bytes, 4));
    std::array::from_fn(|at| {
        nibbles[at % 16] >> (at / 16 * 4) & 15 | ((fifth_bits >> at & 1) as u8) << 4
    })
}

pub(crate) fn q8_0(block: &[u8; 34], values: &mut [f32; 32]) {
    signed_bytes(half(block, 0), &block[2..], values);
}

/// The field after the scale is a sum, which serves only dot products.
pub(crate) fn q8_1(block: &[u8; 36], values: &mut [f32; 32]) {
    signed_bytes(half(block, 0), &block[4..], values);
}

pub(crate) fn wide_q8_1(block: &[u8; 40], values: &mut [f32; 32]) {
    signed_bytes(f32::from_le_bytes(array(block, 0)), &block[8..], values);
}

/// Sums for dot products follow the elements.
pub(crate) fn q8_k(block: &[u8; 292], values: &mut [f32; 256]) {
    signed_bytes(f32::from_le_bytes(array(block, 0)), &block[4..260], values);
}

#[inline(always)]
fn signed_bytes(scale: f32, bytes: &[u8], values: &mut [f32]) {
    spread(bytes, values, |code| scale * f32::from(code.cast_signed()));
}

/// A byte is a fraction of 256 with five digits in base 3 (four in the last bytes). Multiplying by
/// 3 drops the first digit and brings the next to the front.
pub(crate) fn tq1_0(block: &[u8; 54], values: &mut [f32; 256]) {
    let scale = half(block, 52);
    for (bytes, elements) in [(0..32, 0..160), (32..48, 160..240), (48..52, 240..256)] {
        let runs = values[elements].chunks_exact_mut(bytes.len());
        for (run, power) in runs.zip([1, 3, 9, 27, 81]) {
            let digit = |byte: u8| (u16::from(byte.wrapping_mul(power)) * 3) >> 8;
            spread(&block[bytes.clone()], run, |byte| scale * (f32::from(digit(byte)) - 1.0));
        }
    }
}

pub(crate) fn tq2_0(block: &[u8; 66], values: &mut [f32; 256]) {
    let scale = half(block, 64);
    for (run, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let (bytes, shift) = (array::<32>(block, run / 4 * 32), run % 4 * 2);
        spread(&bytes, values, |byte| scale * (f32::from(byte >> shift & 3) - 1.0));
    }
}
