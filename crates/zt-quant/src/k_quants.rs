//! Blocks of 256 elements in groups of 16 or 32, whose own scales are quantized (`block_q*_K` in
//! ggml-common.h).
//!
//! Each run of 32 elements takes its bits from 32 neighbouring bytes, at one shift.

use std::array::from_fn;

use crate::fields::{array, half, nibble, spread};

/// Nibbles of scale and minimum for 16 groups, two-bit codes, and the scales of those nibbles.
pub(crate) fn q2_k(block: &[u8; 84], values: &mut [f32; 256]) {
    let (unit, min_unit) = (half(block, 80), half(block, 82));
    for (group, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let scale = unit * f32::from(block[group] & 15);
        let min = min_unit * f32::from(block[group] >> 4);
        spread(&bit_pairs(&block[16..80], group), values, |code| scale * f32::from(code) - min);
    }
}

/// Third bits, two-bit codes, six-bit scales for 16 groups, and the scale of those.
pub(crate) fn q3_k(block: &[u8; 110], values: &mut [f32; 256]) {
    let (scales, unit) = (&block[96..108], half(block, 108));
    for (group, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let low = scales[group % 8] >> (group / 8 * 4) & 15;
        let high = scales[8 + group % 4] >> (group / 4 * 2) & 3;
        let scale = unit * (f32::from(low | high << 4) - 32.0);
        let (pairs, thirds) =
            (bit_pairs(&block[32..96], group), array::<16>(block, group % 2 * 16));
        let codes: [u8; 16] = from_fn(|at| pairs[at] | (thirds[at] >> (group / 2) & 1) << 2);
        spread(&codes, values, |code| scale * (f32::from(code) - 4.0));
    }
}

/// The scales of scales and of minimums, six-bit ones for 8 groups, and nibbles.
pub(crate) fn q4_k(block: &[u8; 144], values: &mut [f32; 256]) {
    let groups = values.as_chunks_mut::<32>().0.iter_mut().zip(scales_and_mins(block));
    for (group, (values, (scale, min))) in groups.enumerate() {
        let (nibbles, shift) = (array::<32>(block, 16 + group / 2 * 32), group % 2 * 4);
        spread(&nibbles, values, |byte| scale * f32::from(byte >> shift & 15) - min);
    }
}

/// As `q4_k`, with fifth bits before the nibbles.
pub(crate) fn q5_k(block: &[u8; 176], values: &mut [f32; 256]) {
    let fifths = array::<32>(block, 16);
    let groups = values.as_chunks_mut::<32>().0.iter_mut().zip(scales_and_mins(block));
    for (group, (values, (scale, min))) in groups.enumerate() {
        let (nibbles, shift) = (array::<32>(block, 48 + group / 2 * 32), group % 2 * 4);
        let codes: [u8; 32] =
            from_fn(|at| nibbles[at] >> shift & 15 | (fifths[at] >> group & 1) << 4);
        spread(&codes, values, |code| scale * f32::from(code) - min);
    }
}

/// Nibbles, the two bits above them, signed scales for 16 groups, and the scale of those.
pub(crate) fn q6_k(block: &[u8; 210], values: &mut [f32; 256]) {
    let unit = half(block, 208);
    for (group, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let scale = unit * f32::from(block[192 + group].cast_signed());
        // Here 64 neighbouring bytes share a shift.
        let (nibbles, shift) = (array::<16>(block, group / 8 * 64 + group % 4 * 16), group & 4);
        let pairs = bit_pairs(&block[128..192], group);
        let codes: [u8; 16] = from_fn(|at| nibbles[at] >> shift & 15 | pairs[at] << 4);
        spread(&codes, values, |code| scale * (f32::from(code) - 32.0));
    }
}

/// The two-bit fields of a group of 16 elements.
#[inline(always)]
fn bit_pairs(bytes: &[u8], group: usize) -> [u8; 16] {
    array::<16>(bytes, group / 8 * 32 + group % 2 * 16).map(|byte| byte >> (group & 6) & 3)
}

/// The first four scales and minimums are the low six bits of a byte each. The last four have a
/// nibble each in the last bytes, and their top two bits above those of the first four.
#[inline(always)]
fn scales_and_mins(block: &[u8]) -> [(f32, f32); 8] {
    let (unit, min_unit, packed) = (half(block, 0), half(block, 2), &block[4..16]);
    from_fn(|group| {
        let [scale, min] = [0, 1].map(|which| {
            let first = packed[4 * which + group % 4];
            let last = nibble(&packed[8..], group % 4 * 2 + which) | first >> 6 << 4;
            f32::from(if group < 4 { first & 63 } else { last })
        });
        (unit * scale, min_unit * min)
    })
}
