//! The inverse DCT at full, half, quarter and eighth size, with the integers of libjpeg's
//! accurate method: the same weights and the same two roundings give the same samples.

use super::blocks::Block;
use super::color::Level;
use super::simd;

/// The weight of each frequency in the first half of `N` samples, in units of 2^-13 * N / 8. The
/// second half mirrors them, with the odd frequencies negated.
pub(super) const fn weights<const N: usize>() -> &'static [[i32; 8]] {
    match N {
        8 => &[
            [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
            [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
            [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
            [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
        ],
        4 => &[
            [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
            [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
        ],
        _ => &[[32768, 29692, 0, -10426, 0, 6967, 0, -5906]],
    }
}

/// How many bits are rounded off after the columns and after the rows.
pub(super) const fn shifts<const N: usize>(precision: u32) -> (u32, u32) {
    let unit = 16 - N.ilog2();
    let kept = if precision == 8 { 2 } else { 1 };
    (unit - kept, unit + kept + 3)
}

/// Turns a row of blocks into `size` rows of samples, `stride` apart, with room for one more block.
pub(super) fn transform<T: Level>(
    size: usize,
    blocks: &[Block],
    quantization: &[u16; 64],
    samples: &mut [T],
    stride: usize,
) {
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

pub(super) fn portable<T: Level, const N: usize>(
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
