//! The inverse DCT at full size in AVX-512, with the results of the portable code.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::jpeg::block::Block;
use crate::jpeg::fixed_point::{shifts, weights};

/// Proof that the processor has AVX-512 with its byte shuffles and dot products.
#[derive(Clone, Copy)]
pub(crate) struct Wide(());

#[inline]
pub(crate) fn detect() -> Option<Wide> {
    let found = is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vnni");
    found.then_some(Wide(()))
}

impl Wide {
    /// Turns a row of blocks into 8 rows of samples, with room for one more block.
    pub(crate) fn inverse_dct(
        self,
        blocks: &[Block],
        quantization: &[u16; 64],
        samples: &mut [u8],
        stride: usize,
    ) {
        // SAFETY: `self` proves that the processor has these features.
        unsafe { inverse_dct(blocks, quantization, samples, stride) }
    }
}

/// The order of the columns in the first pass. Packed, its results are the pairs of the second.
const COLUMNS: [u16; 8] = [0, 2, 1, 3, 4, 6, 5, 7];

/// From four rows each of two blocks, pairs up row `first` with the row two below it.
const fn row_pairs(first: u16) -> [u16; 32] {
    let mut places = [0; 32];
    let mut index = 0;
    while index < 32 {
        let (block, row) = (index as u16 / 16, first + index as u16 % 2 * 2);
        places[index] = 32 * block + 8 * row + COLUMNS[index / 2 % 8];
        index += 1;
    }
    places
}

/// From the packed left and right halves of two blocks, makes the four rows from `top` on.
const fn sample_rows(top: u8) -> [u8; 64] {
    let mut places = [0; 64];
    let mut index = 0;
    while index < 64 {
        let (y, block, x) = (top + index / 16, index / 8 % 2, index % 8);
        places[index as usize] = x / 4 * 64 + 32 * block + y / 4 * 16 + x % 4 * 4 + y % 4;
        index += 1;
    }
    places
}

/// Two blocks at a time, one in each half of the vectors.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
fn inverse_dct(blocks: &[Block], quantization: &[u16; 64], samples: &mut [u8], stride: usize) {
    const SHIFTS: (u32, u32) = shifts::<8>(8);
    let steps: [__m512i; 2] = cast(*quantization);
    let mut rest = samples;
    let mut rows: [&mut [[u8; 16]]; 8] = std::array::from_fn(|_| {
        let row = rest.split_off_mut(..stride.min(rest.len())).unwrap_or_default();
        &mut row.as_chunks_mut().0[..blocks.len().div_ceil(2)]
    });
    for (index, pair) in blocks.chunks(2).enumerate() {
        let [left, right]: [[__m512i; 2]; 2] = [cast(pair[0]), cast(pair[pair.len() - 1])];
        let pairs = |half: usize, places: [u16; 32]| {
            let scaled = |block: [__m512i; 2]| _mm512_mullo_epi16(block[half], steps[half]);
            _mm512_permutex2var_epi16(scaled(left), cast(places), scaled(right))
        };
        let (even, odd) = (const { row_pairs(0) }, const { row_pairs(1) });
        let columns = [pairs(0, even), pairs(0, odd), pairs(1, even), pairs(1, odd)];
        let packed = pass::<{ SHIFTS.0 }>(columns, 0);
        // A.3.1: the level shift is undone along with the rounding.
        let packed = pass::<{ SHIFTS.1 }>(transpose(packed), 128);
        let [left, right] =
            [_mm512_packus_epi16(packed[0], packed[1]), _mm512_packus_epi16(packed[2], packed[3])];
        let four = |places: [u8; 64]| _mm512_permutex2var_epi8(left, cast(places), right);
        let parts: [[u8; 16]; 8] =
            cast([four(const { sample_rows(0) }), four(const { sample_rows(4) })]);
        rows.iter_mut().zip(parts).for_each(|(row, part)| row[index] = part);
    }
}

/// Transforms the frequencies, paired as 0 and 2, 1 and 3, 4 and 6, 5 and 7, and adds `level`. Each
/// quarter of a result has four samples at one position and then four at the next.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn pass<const SHIFT: u32>([f02, f13, f46, f57]: [__m512i; 4], level: i32) -> [__m512i; 4] {
    let start = _mm512_set1_epi32((2 * level + 1) << (SHIFT - 1));
    let mut samples = [start; 8];
    for (index, w) in weights::<8>().iter().enumerate() {
        let pair = |first: usize| _mm512_set1_epi32(w[first + 2] << 16 | w[first] & 0xFFFF);
        // No sum saturates, but the compiler would split the plain instruction in two.
        let even = _mm512_dpwssds_epi32(_mm512_dpwssds_epi32(start, f02, pair(0)), f46, pair(4));
        let odd = _mm512_dpwssds_epi32(_mm512_madd_epi16(f13, pair(1)), f57, pair(5));
        samples[index] = _mm512_srai_epi32::<SHIFT>(_mm512_add_epi32(even, odd));
        samples[7 - index] = _mm512_srai_epi32::<SHIFT>(_mm512_sub_epi32(even, odd));
    }
    let pack = |first: usize| _mm512_packs_epi32(samples[first], samples[first + 1]);
    [pack(0), pack(2), pack(4), pack(6)]
}

/// From two rows of four pairs of columns in each vector, to eight rows of one pair.
#[inline]
#[target_feature(enable = "avx512bw")]
fn transpose(rows: [__m512i; 4]) -> [__m512i; 4] {
    let evens = _mm512_setr_epi32(0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30);
    let odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    let deal =
        |first: usize, places| _mm512_permutex2var_epi32(rows[first], places, rows[first + 1]);
    let (even, odd) = ((deal(0, evens), deal(2, evens)), (deal(0, odds), deal(2, odds)));
    let low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    let high = _mm512_add_epi64(low, _mm512_set1_epi64(2));
    let join = |(upper, lower), places| _mm512_permutex2var_epi64(upper, places, lower);
    [join(even, low), join(odd, low), join(even, high), join(odd, high)]
}
