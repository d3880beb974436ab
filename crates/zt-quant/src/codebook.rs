//! Blocks whose codes pick from a table: one value, or a point of a grid for 4 or 8 elements
//! (`block_iq*`, `block_mxfp4` and `block_nvfp4` in ggml-common.h).
//!
//! The loops go over the 32 runs of 8 elements in a block. Four runs make a group.

use half::f16;

use crate::fields::{half, long_word, nibble, spread_nibbles, word};
use crate::grids::{IQ1, IQ2_S, IQ2_XS, IQ2_XXS, IQ3_S, IQ3_XXS};

const NON_LINEAR: [i8; 16] =
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// Twice each `float4_e2m1fn`, for which ggml halves the scale. Its negative zero is plain zero.
const DOUBLED_E2M1: [i8; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12];

/// How far the one-bit types shift their grid, either way.
const SHIFT: f32 = 0.125;

#[inline(always)]
fn runs(values: &mut [f32; 256]) -> impl Iterator<Item = (usize, &mut [f32; 8])> {
    values.as_chunks_mut().0.iter_mut().enumerate()
}

#[inline(always)]
fn signed(scale: f32, point: [i8; 8], signs: u8) -> [f32; 8] {
    let sign = |at: usize| if signs >> at & 1 == 0 { 1.0 } else { -1.0 };
    std::array::from_fn(|at| scale * f32::from(point[at]) * sign(at))
}

/// Only the low seven bits are stored signs: the eighth makes the number of negatives even.
#[inline(always)]
fn even_signs(bits: u32) -> u8 {
    let seven = bits as u8 & 0x7f;
    seven | (seven.count_ones() as u8) << 7
}

#[inline(always)]
fn shifted(scale: f32, point: [i8; 8], is_down: bool) -> [f32; 8] {
    point.map(|level| scale * (f32::from(level) + if is_down { -SHIFT } else { SHIFT }))
}

#[inline(always)]
fn joined([a, b, c, d]: [i8; 4], [e, f, g, h]: [i8; 4]) -> [i8; 8] {
    [a, b, c, d, e, f, g, h]
}

/// A group has a word of the three high bits of each point, a scale and the shift's direction.
pub(crate) fn iq1_s(block: &[u8; 50], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let group = word(block, 34 + run / 4 * 2);
        let point = usize::from(block[2 + run]) | usize::from(group >> (run % 4 * 3) & 7) << 8;
        *values =
            shifted(unit * f32::from(2 * (group >> 12 & 7) + 1), IQ1[point], group >> 15 == 1);
    }
}

/// A run has a nibble of three high bits and the direction. The last four words hold four scales
/// each, and above those a nibble of the block's own scale.
pub(crate) fn iq1_m(block: &[u8; 56], values: &mut [f32; 256]) {
    let words = [48, 50, 52, 54].map(|offset| word(block, offset));
    let unit = f16::from_bits((0..4).map(|at| words[at] >> 12 << (4 * at)).sum()).to_f32();
    for (run, values) in runs(values) {
        let high = nibble(&block[32..48], run);
        let point = usize::from(block[run]) | usize::from(high & 7) << 8;
        let scale = words[run / 8] >> (run / 2 % 4 * 3) & 7;
        *values = shifted(unit * f32::from(2 * scale + 1), IQ1[point], high >= 8);
    }
}

/// A group has four points, then a word of their signs below a nibble of scale.
pub(crate) fn iq2_xxs(block: &[u8; 66], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let group = &block[2 + run / 4 * 8..][..8];
        let bits = long_word(group, 4);
        let scale = unit * (0.5 + (bits >> 28) as f32) * 0.25;
        let signs = even_signs(bits >> (run % 4 * 7));
        *values = signed(scale, IQ2_XXS[usize::from(group[run % 4])], signs);
    }
}

/// A run has a word of its point below its signs, and two runs a nibble of scale.
pub(crate) fn iq2_xs(block: &[u8; 74], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let bits = word(block, 2 + 2 * run);
        let scale = unit * (0.5 + f32::from(nibble(&block[66..], run / 2))) * 0.25;
        *values = signed(scale, IQ2_XS[usize::from(bits & 511)], even_signs((bits >> 9).into()));
    }
}

/// The low bytes of the points, the signs, the points' two high bits, and nibbles of scale.
pub(crate) fn iq2_s(block: &[u8; 82], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let high = block[66 + run / 4] >> (run % 4 * 2) & 3;
        let point = usize::from(block[2 + run]) | usize::from(high) << 8;
        let scale = unit * (0.5 + f32::from(nibble(&block[74..], run / 2))) * 0.25;
        *values = signed(scale, IQ2_S[point], block[34 + run]);
    }
}

/// Two points for each run, then for each group a word of signs below a nibble of scale.
pub(crate) fn iq3_xxs(block: &[u8; 98], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let point = |at: usize| IQ3_XXS[usize::from(block[2 + at])];
        let bits = long_word(block, 66 + run / 4 * 4);
        let scale = unit * (0.5 + (bits >> 28) as f32) * 0.5;
        let signs = even_signs(bits >> (run % 4 * 7));
        *values = signed(scale, joined(point(2 * run), point(2 * run + 1)), signs);
    }
}

/// The low bytes of the points, their ninth bits, the signs, and nibbles of scale.
pub(crate) fn iq3_s(block: &[u8; 110], values: &mut [f32; 256]) {
    let unit = half(block, 0);
    for (run, values) in runs(values) {
        let ninth = |at: usize| usize::from(block[66 + at / 8] >> (at % 8) & 1);
        let point = |at: usize| IQ3_S[usize::from(block[2 + at]) | ninth(at) << 8];
        let scale = unit * f32::from(1 + 2 * nibble(&block[106..], run / 4));
        *values = signed(scale, joined(point(2 * run), point(2 * run + 1)), block[74 + run]);
    }
}

#[inline(always)]
fn look_up(scale: f32, table: [i8; 16], nibbles: &[u8], values: &mut [f32]) {
    let scaled = table.map(|level| scale * f32::from(level));
    spread_nibbles(nibbles, values, |code| scaled[usize::from(code)]);
}

pub(crate) fn iq4_nl(block: &[u8; 18], values: &mut [f32; 32]) {
    look_up(half(block, 0), NON_LINEAR, &block[2..], values);
}

/// A scale, the two high bits and the nibbles of the scales of 8 groups, and the codes.
pub(crate) fn iq4_xs(block: &[u8; 136], values: &mut [f32; 256]) {
    let (unit, high) = (half(block, 0), word(block, 2));
    for (group, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let code = u16::from(nibble(&block[4..8], group)) | (high >> (2 * group) & 3) << 4;
        look_up(
            unit * (f32::from(code) - 32.0),
            NON_LINEAR,
            &block[8 + 16 * group..][..16],
            values,
        );
    }
}

/// The scale is a power of two with a bias of 127. Halved, the first two are subnormal.
pub(crate) fn mxfp4(block: &[u8; 17], values: &mut [f32; 32]) {
    let exponent = u32::from(block[0]);
    let halved = if exponent < 2 { 1 << (21 + exponent) } else { (exponent - 1) << 23 };
    look_up(f32::from_bits(halved), DOUBLED_E2M1, &block[1..], values);
}

/// Each 16 elements have an unsigned `float8_e4m3fn` as their scale, whose NaN ggml takes for zero.
pub(crate) fn nvfp4(block: &[u8; 36], values: &mut [f32; 64]) {
    for (group, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let (exponent, mantissa) = (u32::from(block[group] >> 3 & 15), u32::from(block[group] & 7));
        let in_512ths = match exponent {
            _ if block[group] == 0x7f => 0,
            0 => mantissa,
            _ => (8 + mantissa) << (exponent - 1),
        };
        look_up(in_512ths as f32 / 1024.0, DOUBLED_E2M1, &block[4 + 8 * group..][..8], values);
    }
}
