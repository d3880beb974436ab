//! The loops of an 8-bit resize, in vector code that is chosen at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod taps;

use zt_core::{Context, Result};

use self::taps::{Column, LANES};
pub(super) use self::taps::{Rows, Taps};
use super::scratch::Scratch;

/// Calls the fastest version of a function.
macro_rules! fastest {
    ($name:ident($($argument:expr),*), if $is_wide:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if $is_wide && is_x86_feature_detected!("avx2") {
            #[allow(unsafe_code)]
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::$name($($argument),*) };
        }
        #[cfg(target_arch = "aarch64")]
        if $is_wide && std::arch::is_aarch64_feature_detected!("neon") {
            #[allow(unsafe_code, unused_unsafe)]
            // SAFETY: the processor has NEON.
            return unsafe { neon::$name($($argument),*) };
        }
        portable::$name($($argument),*)
    }};
}

/// Makes the rows of `target`, which are the resized ones from number `first` on.
pub(super) fn down(source: Rows<'_>, taps: &Taps, first: usize, target: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(dots) = avx512::Dots::new(taps) {
        return dots.down(source, first, target);
    }
    for ((top, weights), row) in taps.onward(first).zip(target.chunks_exact_mut(source.len)) {
        weigh_rows(source.onward(top), source.stride, weights, row);
    }
}

/// Makes a row of `target` from each row of `source`.
pub(super) fn across(
    source: Rows<'_>,
    channels: usize,
    taps: &Taps,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    #[cfg(target_arch = "x86_64")]
    if let Some(across) = avx512::Dots::new(taps).and_then(|dots| dots.across(channels)) {
        across.run(source, target);
        return Ok(());
    }
    across_transposed(source, channels, taps, target, context)
}

/// Neighbours in a row take different weights, and those in a column the same. So a strip of rows
/// is transposed at a time, and each column of it is weighed as one vector.
fn across_transposed(
    source: Rows<'_>,
    channels: usize,
    taps: &Taps,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    let row_len = taps.len() * channels;
    let mut scratch = Scratch::dirty((source.len + row_len + 1).saturating_mul(LANES), context)?;
    // A column that straddles two cache lines takes twice as long to load and to store.
    let aligned = scratch.as_ptr().addr().wrapping_neg() % LANES;
    let all = &mut scratch[aligned..].as_chunks_mut().0[..source.len + row_len];
    let (columns, resized) = all.split_at_mut(source.len);
    for (number, strip) in target.chunks_mut(LANES * row_len).enumerate() {
        let last = strip.len() / row_len - 1;
        let row = |y: usize| &source.onward(number * LANES + y.min(last))[..source.len];
        to_columns(&std::array::from_fn(row), columns);
        weigh_columns(columns, channels, taps, resized);
        to_rows(resized, strip);
    }
    Ok(())
}

/// Makes `row` from rows of `source`, `stride` bytes apart, one for each of the `weights`.
fn weigh_rows(source: &[u8], stride: usize, weights: &[i32], row: &mut [u8]) {
    fastest!(weigh_rows(source, stride, weights, row), if row.len() >= LANES)
}

/// Makes a pixel of `resized`, which is a column for each channel, for each of the `taps`.
fn weigh_columns(columns: &[Column], channels: usize, taps: &Taps, resized: &mut [Column]) {
    fastest!(weigh_columns(columns, channels, taps, resized), if true)
}

fn to_columns(rows: &[&[u8]; LANES], columns: &mut [Column]) {
    fastest!(to_columns(rows, columns), if columns.len() >= taps::TILE)
}

/// `rows` lie end to end, and may be fewer than a column holds.
fn to_rows(columns: &[Column], rows: &mut [u8]) {
    fastest!(to_rows(columns, rows), if columns.len() >= taps::TILE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(len: usize) -> Vec<u8> {
        (0..len).map(|index| (index.pow(2).wrapping_mul(40_503) >> 7) as u8).collect()
    }

    /// They overshoot both ends of a byte.
    const WEIGHTS: [f64; 9] = [-0.31, 1.2, 0.4, -0.29, 0.003, -0.5, 0.25, 0.125, 0.122];

    fn weights() -> [i32; 9] {
        WEIGHTS.map(taps::fixed_point)
    }

    #[test]
    fn the_fastest_weighing_is_that_of_the_portable_code() {
        let source = noise(40 * LANES);
        for len in 1..100 {
            let (mut fast, mut plain) = (vec![0; len], vec![0; len]);
            weigh_rows(&source, 101, &weights(), &mut fast);
            portable::weigh_rows(&source, 101, &weights(), &mut plain);
            assert_eq!(fast, plain);
        }
        let taps = Taps::new((1..=4).map(|len| (len, 0..len)).collect(), &WEIGHTS);
        for channels in 1..=4 {
            let [mut fast, mut plain] = [(); 2].map(|()| vec![[0; LANES]; 4 * channels]);
            weigh_columns(source.as_chunks().0, channels, &taps, &mut fast);
            portable::weigh_columns(source.as_chunks().0, channels, &taps, &mut plain);
            assert_eq!(fast, plain);
        }
    }

    #[test]
    fn both_passes_give_the_plain_sums_at_any_size() -> Result<()> {
        let plain = |samples: &[u8], step: usize, weights: &[i32]| {
            let terms = samples.iter().step_by(step).zip(weights).map(|(&it, by)| by * it as i32);
            ((terms.sum::<i32>() + taps::HALF) >> taps::WEIGHT_BITS).clamp(0, 255) as u8
        };
        for (to, halves) in
            (1..40).flat_map(|to| [1, 3, 7, 9, 12, 15, 40].map(|halves| (to, halves)))
        {
            let pixels: Vec<_> = (0..to).map(|x| (x * halves / 2, 0..1 + (x + to) % 9)).collect();
            let from = pixels.iter().map(|(first, range)| first + range.end).max().unwrap_or(0);
            let (taps, channels, height) = (Taps::new(pixels, &WEIGHTS), 1 + to % 4, 1 + to % 11);

            let len = from * channels;
            let (samples, mut target) = (noise(height * len), vec![0; height * to * channels]);
            let source = Rows { samples: &samples, stride: len, len };
            across(source, channels, &taps, &mut target, &Context::new())?;
            for (y, row) in target.chunks(to * channels).enumerate() {
                for ((first, weights), pixel) in taps.onward(0).zip(row.chunks(channels)) {
                    let onward = &source.onward(y)[first * channels..];
                    assert!(
                        (0..channels).all(|c| pixel[c] == plain(&onward[c..], channels, weights))
                    );
                }
            }

            let len = to * channels;
            let (samples, mut target) = (noise(from * len), vec![0; to * len]);
            let source = Rows { samples: &samples, stride: len, len };
            down(source, &taps, 0, &mut target);
            for ((first, weights), row) in taps.onward(0).zip(target.chunks(len)) {
                assert!(
                    (0..len).all(|x| row[x] == plain(&source.onward(first)[x..], len, weights))
                );
            }
        }
        Ok(())
    }

    #[test]
    fn rows_of_any_length_become_columns_and_rows_again() {
        for len in 1..50 {
            let source = noise(LANES * len);
            let rows = std::array::from_fn(|y| &source[y * len..][..len]);
            let mut columns = vec![[0; LANES]; len];
            to_columns(&rows, &mut columns);
            assert!((0..len).all(|x| columns[x] == rows.map(|row| row[x])));
            for height in [1, 16, 17, LANES] {
                let mut again = vec![0; height * len];
                to_rows(&columns, &mut again);
                assert_eq!(again, source[..height * len]);
            }
        }
    }
}
