//! The inverse DCT and the colour conversion in NEON, with the results of the portable code.

#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use crate::jpeg::block::Block;
use crate::jpeg::fixed_point::{
    BLUE_CB, GREEN_CB, GREEN_CR, HalvedChroma, MIN_VECTOR_WIDTH, RED_CR, shifts, weights,
};

/// The pixels that are converted at a time.
const STEP: usize = 16;

/// Proof that the processor has NEON.
#[derive(Clone, Copy)]
pub(crate) struct Vectors(());

#[inline]
pub(crate) fn detect() -> Option<Vectors> {
    is_aarch64_feature_detected!("neon").then_some(Vectors(()))
}

impl Vectors {
    /// NEON is part of the baseline, so `work` is compiled for it already.
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Turns a row of blocks into `N` rows of samples.
    pub(crate) fn inverse_dct<const N: usize>(
        self,
        blocks: &[Block],
        quantization: &[u16; 64],
        samples: &mut [u8],
        stride: usize,
    ) {
        // SAFETY: `self` proves that the processor has NEON.
        unsafe { inverse_dct::<N>(blocks, quantization, samples, stride) }
    }

    /// Converts a row, unless it is too short, and returns how many pixels that was.
    pub(crate) fn ycc_to_rgb(self, planes: [&[u8]; 3], pixels: &mut [u8]) -> usize {
        // SAFETY: `self` proves that the processor has NEON.
        unsafe { ycc_to_rgb(planes, pixels) }
    }

    /// Makes pixels from a row of `luma`, which starts at column `left` of the `chroma` that it
    /// doubles in width. It needs [`MIN_VECTOR_WIDTH`] pixels.
    pub(crate) fn halved_ycc_to_rgb(
        self,
        luma: &[u8],
        chroma: HalvedChroma<'_>,
        left: usize,
        pixels: &mut [u8],
    ) {
        // SAFETY: `self` proves that the processor has NEON.
        unsafe { halved_ycc_to_rgb(luma, chroma, left, pixels) }
    }
}

#[target_feature(enable = "neon")]
fn inverse_dct<const N: usize>(
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [u8],
    stride: usize,
) {
    let (column_shift, row_shift) = shifts::<N>(8);
    let steps = cast::<_, [int16x8_t; 8]>(*quantization);
    for (index, block) in blocks.iter().enumerate() {
        let mut rows = steps;
        for (row, &coefficients) in rows.iter_mut().zip(block.as_chunks::<8>().0) {
            *row = vmulq_s16(*row, cast(coefficients));
        }
        let columns = transpose(pass::<N>(rows, column_shift));
        let rows = transpose(pass::<N>(columns, row_shift));
        for (y, &row) in rows[..N].iter().enumerate() {
            let levels: [u8; 8] = cast(veor_s8(vqmovn_s16(row), vdup_n_s8(i8::MIN)));
            samples[y * stride + index * N..][..N].copy_from_slice(&levels[..N]);
        }
    }
}

/// Transforms eight frequencies into the first `N` of the results.
#[inline]
#[target_feature(enable = "neon")]
fn pass<const N: usize>(f: [int16x8_t; 8], shift: u32) -> [int16x8_t; 8] {
    // Negated, because only then does the largest weight fit 16 bits.
    let add = |[low, high]: [int32x4_t; 2], frequency, weight: i32| {
        let negated = -weight as i16;
        [
            vmlsl_n_s16(low, vget_low_s16(frequency), negated),
            vmlsl_high_n_s16(high, frequency, negated),
        ]
    };
    let narrow = |low, high| {
        let left = vdupq_n_s32(-(shift as i32));
        vqmovn_high_s32(vqmovn_s32(vshlq_s32(low, left)), vshlq_s32(high, left))
    };
    let mut samples = [vdupq_n_s16(0); 8];
    for (index, w) in weights::<N>().iter().enumerate() {
        let (mut even, mut odd) = ([vdupq_n_s32(1 << (shift - 1)); 2], [vdupq_n_s32(0); 2]);
        for k in [0, 4, 2, 6] {
            (even, odd) = (add(even, f[k], w[k]), add(odd, f[k + 1], w[k + 1]));
        }
        samples[index] = narrow(vaddq_s32(even[0], odd[0]), vaddq_s32(even[1], odd[1]));
        samples[N - 1 - index] = narrow(vsubq_s32(even[0], odd[0]), vsubq_s32(even[1], odd[1]));
    }
    samples
}

#[inline]
#[target_feature(enable = "neon")]
fn interleave(a: int16x8_t, b: int16x8_t) -> [int16x8_t; 2] {
    [vzip1q_s16(a, b), vzip2q_s16(a, b)]
}

/// Three perfect shuffles transpose eight rows of eight.
#[inline]
#[target_feature(enable = "neon")]
fn transpose(mut rows: [int16x8_t; 8]) -> [int16x8_t; 8] {
    for _ in 0..3 {
        let old = rows;
        for index in 0..4 {
            [rows[2 * index], rows[2 * index + 1]] = interleave(old[index], old[index + 4]);
        }
    }
    rows
}

#[target_feature(enable = "neon")]
fn ycc_to_rgb([y, cb, cr]: [&[u8]; 3], pixels: &mut [u8]) -> usize {
    if y.len() < MIN_VECTOR_WIDTH {
        return 0;
    }
    let middle = vdupq_n_s16(128);
    for start in (0..y.len()).step_by(STEP) {
        // The last step goes over some pixels again.
        let start = start.min(y.len() - STEP);
        let centred = |samples: &[u8]| {
            let [low, high] = widen(&samples[start..]);
            [vsubq_s16(low, middle), vsubq_s16(high, middle)]
        };
        write_rgb(widen(&y[start..]), centred(cb), centred(cr), &mut pixels[3 * start..]);
    }
    y.len()
}

#[target_feature(enable = "neon")]
fn halved_ycc_to_rgb(luma: &[u8], chroma: HalvedChroma<'_>, left: usize, pixels: &mut [u8]) {
    let HalvedChroma { sums: [cb, cr], roundings } = chroma;
    let last = luma.len() - STEP;
    // The last step goes over some pixels again, and so may start in the other phase.
    for steps in [0..last, last..last + 1] {
        let phase = (left + steps.start) % 2;
        // Taking off the middle before the division by 16 costs nothing.
        let bias = |phase: usize| vdupq_n_s16(roundings[phase] as i16 - 16 * 128);
        let biases = [bias(phase), bias(1 - phase)];
        for start in steps.step_by(STEP) {
            let doubled = |sums: &[u16]| {
                let sums = &sums[(left + start) / 2..][..STEP / 2 + 2];
                let at = |index: usize| -> int16x8_t {
                    pod_read_unaligned(cast_slice(&sums[index..][..STEP / 2]))
                };
                let between = |own, other, bias| {
                    vshrq_n_s16::<4>(vmlaq_n_s16(vaddq_s16(other, bias), own, 3))
                };
                // An even pixel leans to the sample before its own, and an odd one to that after.
                interleave(
                    between(at(1), at(2 * phase), biases[0]),
                    between(at(1 + phase), at(2 - phase), biases[1]),
                )
            };
            write_rgb(widen(&luma[start..]), doubled(cb), doubled(cr), &mut pixels[3 * start..]);
        }
    }
}

/// The first sixteen samples, in 16 bits.
#[inline]
#[target_feature(enable = "neon")]
fn widen(samples: &[u8]) -> [int16x8_t; 2] {
    let bytes = pod_read_unaligned(&samples[..STEP]);
    cast([vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)])
}

/// Writes sixteen pixels, from samples with chroma centred on zero.
#[inline]
#[target_feature(enable = "neon")]
fn write_rgb(y: [int16x8_t; 2], cb: [int16x8_t; 2], cr: [int16x8_t; 2], pixels: &mut [u8]) {
    let (low, high) = (rgb(y[0], cb[0], cr[0]), rgb(y[1], cb[1], cr[1]));
    let bytes = |channel: usize| vqmovun_high_s16(vqmovun_s16(low[channel]), high[channel]);
    let pixels = &mut pixels[..3 * STEP];
    // SAFETY: it writes 48 bytes, which `pixels` has, and needs no alignment.
    unsafe { vst3q_u8(pixels.as_mut_ptr(), uint8x16x3_t(bytes(0), bytes(1), bytes(2))) }
}

#[inline]
#[target_feature(enable = "neon")]
fn rgb(y: int16x8_t, cb: int16x8_t, cr: int16x8_t) -> [int16x8_t; 3] {
    // This multiplication rounds off 15 bits, not 16. The red weight is odd, but half of it, rounded
    // up, gives the same for all 256 values.
    let part = |chroma, weight: i32| vqrdmulhq_n_s16(chroma, ((weight + 1) >> 1) as i16);
    let (by_cb, by_cr) = (GREEN_CB as i16, GREEN_CR as i16);
    let low = vmlal_n_s16(vmull_n_s16(vget_low_s16(cb), by_cb), vget_low_s16(cr), by_cr);
    let high = vmlal_high_n_s16(vmull_high_n_s16(cb, by_cb), cr, by_cr);
    [
        vaddq_s16(vaddq_s16(y, cr), part(cr, RED_CR)),
        vaddq_s16(vsubq_s16(y, cr), vrshrn_high_n_s32::<16>(vrshrn_n_s32::<16>(low), high)),
        vaddq_s16(vaddq_s16(y, vaddq_s16(cb, cb)), part(cb, BLUE_CB)),
    ]
}
