//! The inverse DCT and the colour conversion in AVX2, with the results of the portable code.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::jpeg::block::Block;
use crate::jpeg::fixed_point::{
    BLUE_CB, GREEN_CB, GREEN_CR, HalvedChroma, MIN_VECTOR_WIDTH, RED_CR, shifts, weights,
};

/// Proof that the processor has AVX2, BMI and LZCNT.
#[derive(Clone, Copy)]
pub(crate) struct Vectors(());

#[inline]
pub(crate) fn detect() -> Option<Vectors> {
    let found = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt");
    found.then_some(Vectors(()))
}

impl Vectors {
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { run(work) }
    }

    /// Turns a row of blocks into `N` rows of samples, with room for one more block.
    pub(crate) fn inverse_dct<const N: usize>(
        self,
        blocks: &[Block],
        quantization: &[u16; 64],
        samples: &mut [u8],
        stride: usize,
    ) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { inverse_dct::<N>(blocks, quantization, samples, stride) }
    }

    /// Converts a row, unless it is too short, and returns how many pixels that was.
    pub(crate) fn ycc_to_rgb(self, planes: [&[u8]; 3], pixels: &mut [u8]) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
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
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { halved_ycc_to_rgb(luma, chroma, left, pixels) }
    }
}

/// Two blocks at a time, one in each half of the vectors.
#[target_feature(enable = "avx2")]
fn inverse_dct<const N: usize>(
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [u8],
    stride: usize,
) {
    let (column_shift, row_shift) = shifts::<N>(8);
    let steps = cast::<_, [__m128i; 8]>(*quantization);
    for (index, pair) in blocks.chunks(2).enumerate() {
        let (left, right) = (pair[0].as_chunks::<8>().0, pair[pair.len() - 1].as_chunks::<8>().0);
        let mut rows = [_mm256_setzero_si256(); 8];
        for y in 0..8 {
            let both = _mm256_set_m128i(cast(right[y]), cast(left[y]));
            rows[y] = _mm256_mullo_epi16(both, _mm256_broadcastsi128_si256(steps[y]));
        }
        let columns = transpose(pass::<N>(rows, column_shift));
        let rows = transpose(pass::<N>(columns, row_shift));
        for y in (0..N).step_by(2) {
            let signed = _mm256_packs_epi16(rows[y], rows[y + 1]);
            let [upper_left, lower_left, upper_right, lower_right]: [[u8; 8]; 4] =
                cast(_mm256_xor_si256(signed, _mm256_set1_epi8(i8::MIN)));
            for (y, left, right) in [(y, upper_left, upper_right), (y + 1, lower_left, lower_right)]
            {
                let row = &mut samples[y * stride + index * 2 * N..][..2 * N];
                row[..N].copy_from_slice(&left[..N]);
                row[N..].copy_from_slice(&right[..N]);
            }
        }
    }
}

/// `first * a + second * b` for the interleaved 16-bit `a` and `b`, in 32 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn weigh(pairs: __m256i, first: i32, second: i32) -> __m256i {
    _mm256_madd_epi16(pairs, _mm256_set1_epi32(second << 16 | first & 0xFFFF))
}

#[inline]
#[target_feature(enable = "avx2")]
fn interleave(a: __m256i, b: __m256i) -> [__m256i; 2] {
    [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)]
}

/// Transforms eight frequencies into the first `N` of the results.
#[inline]
#[target_feature(enable = "avx2")]
fn pass<const N: usize>(f: [__m256i; 8], shift: u32) -> [__m256i; 8] {
    let (f04, f26) = (interleave(f[0], f[4]), interleave(f[2], f[6]));
    let (f13, f57) = (interleave(f[1], f[3]), interleave(f[5], f[7]));
    let (half, shift) = (_mm256_set1_epi32(1 << (shift - 1)), _mm_cvtsi32_si128(shift as i32));
    let mut samples = [_mm256_setzero_si256(); 8];
    for (index, w) in weights::<N>().iter().enumerate() {
        let (mut sums, mut differences) = ([half; 2], [half; 2]);
        for side in 0..2 {
            // Negated, because only then does the largest weight fit 16 bits.
            let even = _mm256_sub_epi32(half, weigh(f04[side], -w[0], -w[4]));
            let even = _mm256_add_epi32(even, weigh(f26[side], w[2], w[6]));
            let odd = _mm256_add_epi32(weigh(f13[side], w[1], w[3]), weigh(f57[side], w[5], w[7]));
            sums[side] = _mm256_sra_epi32(_mm256_add_epi32(even, odd), shift);
            differences[side] = _mm256_sra_epi32(_mm256_sub_epi32(even, odd), shift);
        }
        samples[index] = _mm256_packs_epi32(sums[0], sums[1]);
        samples[N - 1 - index] = _mm256_packs_epi32(differences[0], differences[1]);
    }
    samples
}

/// Three perfect shuffles transpose eight rows of eight.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose(mut rows: [__m256i; 8]) -> [__m256i; 8] {
    for _ in 0..3 {
        let old = rows;
        for index in 0..4 {
            [rows[2 * index], rows[2 * index + 1]] = interleave(old[index], old[index + 4]);
        }
    }
    rows
}

/// Sixteen pixels fill three vectors, and in each a channel has every third place. No two of its
/// samples have the same place, so one shuffle brings them all there. This is that shuffle for
/// each channel, from the eight even pixels followed by the eight odd ones.
const SPREAD: [[u8; 16]; 3] = {
    let mut shuffles = [[0; 16]; 3];
    let mut byte = 0;
    while byte < 48 {
        let pixel = (byte / 3) as u8;
        shuffles[byte % 3][byte % 16] = pixel / 2 + pixel % 2 * 8;
        byte += 1;
    }
    shuffles
};

/// The places that leave each remainder when they are divided by three.
const THIRDS: [[u8; 16]; 3] = {
    let mut masks = [[0; 16]; 3];
    let mut place = 0;
    while place < 16 {
        masks[place % 3][place] = u8::MAX;
        place += 1;
    }
    masks
};

#[target_feature(enable = "avx2")]
fn ycc_to_rgb([y, cb, cr]: [&[u8]; 3], pixels: &mut [u8]) -> usize {
    let Some(last) = y.len().checked_sub(MIN_VECTOR_WIDTH) else { return 0 };
    let middle = _mm256_set1_epi16(128);
    for start in (0..y.len()).step_by(MIN_VECTOR_WIDTH) {
        // The last step goes over some pixels again.
        let start = start.min(last);
        let centred = |samples: &[u8]| {
            let [even, odd] = deal(&samples[start..]);
            [_mm256_sub_epi16(even, middle), _mm256_sub_epi16(odd, middle)]
        };
        write_rgb(deal(&y[start..]), centred(cb), centred(cr), &mut pixels[3 * start..]);
    }
    y.len()
}

#[target_feature(enable = "avx2")]
fn halved_ycc_to_rgb(luma: &[u8], chroma: HalvedChroma<'_>, left: usize, pixels: &mut [u8]) {
    let HalvedChroma { sums: [cb, cr], roundings } = chroma;
    let last = luma.len() - MIN_VECTOR_WIDTH;
    // The last step goes over some pixels again, and so may start in the other phase.
    for steps in [0..last, last..last + 1] {
        let phase = (left + steps.start) % 2;
        // Taking off the middle before the division by 16 costs nothing.
        let bias = |phase: usize| _mm256_set1_epi16(roundings[phase] as i16 - 16 * 128);
        let biases = [bias(phase), bias(1 - phase)];
        for start in steps.step_by(MIN_VECTOR_WIDTH) {
            let doubled = |sums: &[u16]| {
                let sums = &sums[(left + start) / 2..][..18];
                let at = |index: usize| -> __m256i {
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&sums[index..][..16]))
                };
                let between = |own, other, bias| {
                    let tripled = _mm256_mullo_epi16(own, _mm256_set1_epi16(3));
                    _mm256_srai_epi16::<4>(_mm256_add_epi16(tripled, _mm256_add_epi16(other, bias)))
                };
                // An even pixel leans to the sample before its own, and an odd one to that after.
                [
                    between(at(1), at(2 * phase), biases[0]),
                    between(at(1 + phase), at(2 - phase), biases[1]),
                ]
            };
            write_rgb(deal(&luma[start..]), doubled(cb), doubled(cr), &mut pixels[3 * start..]);
        }
    }
}

/// The even and the odd ones of the first 32 samples, in 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn deal(samples: &[u8]) -> [__m256i; 2] {
    let bytes = bytemuck::pod_read_unaligned(&samples[..MIN_VECTOR_WIDTH]);
    [_mm256_and_si256(bytes, _mm256_set1_epi16(0xFF)), _mm256_srli_epi16::<8>(bytes)]
}

/// Writes 32 pixels, from their even and odd samples with chroma centred on zero.
#[inline]
#[target_feature(enable = "avx2")]
fn write_rgb(y: [__m256i; 2], cb: [__m256i; 2], cr: [__m256i; 2], pixels: &mut [u8]) {
    let (even, odd) = (rgb(y[0], cb[0], cr[0]), rgb(y[1], cb[1], cr[1]));
    let both_halves = |bytes: [u8; 16]| _mm256_broadcastsi128_si256(cast(bytes));
    let spread = |channel: usize| {
        let samples = _mm256_packus_epi16(even[channel], odd[channel]);
        _mm256_shuffle_epi8(samples, both_halves(SPREAD[channel]))
    };
    let (red, green, blue) = (spread(0), spread(1), spread(2));
    let pixels = pixels[..3 * MIN_VECTOR_WIDTH].as_chunks_mut::<16>().0;
    for third in 0..3 {
        let places = |channel: usize| both_halves(THIRDS[(channel + 3 - third) % 3]);
        let bytes = _mm256_blendv_epi8(_mm256_blendv_epi8(red, green, places(1)), blue, places(2));
        [pixels[third], pixels[third + 3]] = cast(bytes);
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn rgb(y: __m256i, cb: __m256i, cr: __m256i) -> [__m256i; 3] {
    // This multiplication rounds off 15 bits, not 16. The red weight is odd, but half of it, rounded
    // up, gives the same for all 256 values.
    let part = |chroma, weight: i32| {
        _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(((weight + 1) >> 1) as i16))
    };
    let round = |pairs| {
        let product = weigh(pairs, GREEN_CB, GREEN_CR);
        _mm256_srai_epi32::<16>(_mm256_add_epi32(product, _mm256_set1_epi32(1 << 15)))
    };
    let [low, high] = interleave(cb, cr);
    [
        _mm256_add_epi16(_mm256_add_epi16(y, cr), part(cr, RED_CR)),
        _mm256_add_epi16(_mm256_sub_epi16(y, cr), _mm256_packs_epi32(round(low), round(high))),
        _mm256_add_epi16(_mm256_add_epi16(y, _mm256_add_epi16(cb, cb)), part(cb, BLUE_CB)),
    ]
}
