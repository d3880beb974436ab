//! The inverse DCT at full, half, quarter and eighth size, with the integers of libjpeg's
//! accurate method: the same weights and the same two roundings give the same samples.

use super::block::Block;
use super::color::Level;
use super::fixed_point::{shifts, weights};
use super::simd;

/// Turns a row of blocks into `size` rows of samples, `stride` apart, with room for one more block.
pub(super) fn transform<T: Level>(
    size: usize,
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [T],
    stride: usize,
) {
    if let (8, Some(wide), Some(samples)) = (size, simd::detect_wide(), T::as_bytes_mut(samples)) {
        return wide.inverse_dct(blocks, quantization, samples, stride);
    }
    match size {
        8 => transform_to::<T, 8>(blocks, quantization, samples, stride),
        4 => transform_to::<T, 4>(blocks, quantization, samples, stride),
        2 => transform_to::<T, 2>(blocks, quantization, samples, stride),
        _ => {
            for (block, sample) in blocks.iter().zip(samples) {
                *sample = level(round(i64::from(block[0]) * i64::from(quantization[0]), 3));
            }
        }
    }
}

fn transform_to<T: Level, const N: usize>(
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [T],
    stride: usize,
) {
    if let (Some(vectors), Some(samples)) = (simd::detect(), T::as_bytes_mut(samples)) {
        return vectors.inverse_dct::<N>(blocks, quantization, samples, stride);
    }
    portable::<T, N>(blocks, quantization, samples, stride);
}

fn portable<T: Level, const N: usize>(
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [T],
    stride: usize,
) {
    let (column_shift, row_shift) = shifts::<N>(T::DCT_PRECISION);
    for (index, block) in blocks.iter().enumerate() {
        let columns: [[i64; N]; 8] = std::array::from_fn(|x| {
            let value = |y: usize| i64::from(block[8 * y + x]) * i64::from(quantization[8 * y + x]);
            pass(std::array::from_fn(value), column_shift)
        });
        for y in 0..N {
            let row = pass::<N>(columns.map(|column| column[y]), row_shift);
            samples[y * stride + index * N..][..N].copy_from_slice(&row.map(level));
        }
    }
}

#[inline(always)]
fn pass<const N: usize>(frequencies: [i64; 8], shift: u32) -> [i64; N] {
    let mut samples = [0; N];
    for (index, weights) in weights::<N>().iter().enumerate() {
        let term = |k: usize| frequencies[k] * i64::from(weights[k]);
        let even = term(0) + term(2) + term(4) + term(6);
        let odd = term(1) + term(3) + term(5) + term(7);
        samples[index] = round(even + odd, shift);
        samples[N - 1 - index] = round(even - odd, shift);
    }
    samples
}

fn round(value: i64, shift: u32) -> i64 {
    (value + (1 << (shift - 1))) >> shift
}

/// Undoes the level shift (A.3.1).
fn level<T: Level>(value: i64) -> T {
    let middle = 1 << (T::DCT_PRECISION - 1);
    T::new((value + middle).clamp(0, 2 * middle - 1) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transforms_as_the_portable_code<const N: usize>() {
        let coefficient = |seed: usize| (seed.wrapping_mul(2_654_435_761) >> 7) as i16 % 40;
        let blocks: Vec<Block> =
            (0..99).map(|block| std::array::from_fn(|k| coefficient(64 * block + k))).collect();
        let quantization = std::array::from_fn(|k| 1 + k as u16 % 7);
        let (mut fast, mut portable) = (vec![0; 100 * N * N], vec![0_u8; 100 * N * N]);
        super::portable::<u8, N>(&blocks, &quantization, &mut portable, 100 * N);
        let is_same = |fast: &[u8]| {
            let mut rows = fast.chunks(100 * N).zip(portable.chunks(100 * N));
            rows.all(|(fast, portable)| fast[..99 * N] == portable[..99 * N])
        };
        transform_to::<u8, N>(&blocks, &quantization, &mut fast, 100 * N);
        assert!(is_same(&fast));
        fast.fill(0);
        transform(N, &blocks, &quantization, &mut fast, 100 * N);
        assert!(is_same(&fast));
    }

    #[test]
    fn the_fastest_inverse_dct_is_that_of_the_portable_code() {
        transforms_as_the_portable_code::<8>();
        transforms_as_the_portable_code::<4>();
        transforms_as_the_portable_code::<2>();
    }
}
