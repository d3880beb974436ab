//! The loops of an 8-bit resize, in vector code that is chosen at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
mod taps;

pub(super) use self::taps::{Column, LANES, Taps, fixed_point};

/// Calls the fastest version of a function.
macro_rules! fastest {
    ($name:ident($($argument:expr),*), if $is_wide:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if $is_wide && is_x86_feature_detected!("avx2") {
            #[allow(unsafe_code)]
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::$name($($argument),*) };
        }
        portable::$name($($argument),*)
    }};
}

/// Makes `row` from rows of `source`, `stride` bytes apart, one for each of the `weights`.
pub(super) fn weigh_rows(source: &[u8], stride: usize, weights: &[i32], row: &mut [u8]) {
    fastest!(weigh_rows(source, stride, weights, row), if row.len() >= LANES)
}

/// Makes a pixel of `resized`, which is a column for each channel, for each of the `taps`.
pub(super) fn weigh_columns(
    columns: &[Column],
    channels: usize,
    taps: &Taps,
    resized: &mut [Column],
) {
    fastest!(weigh_columns(columns, channels, taps, resized), if true)
}

pub(super) fn to_columns(rows: &[&[u8]; LANES], columns: &mut [Column]) {
    fastest!(to_columns(rows, columns), if columns.len() >= avx2::TILE)
}

/// `rows` lie end to end, and may be fewer than a column holds.
pub(super) fn to_rows(columns: &[Column], rows: &mut [u8]) {
    fastest!(to_rows(columns, rows), if columns.len() >= avx2::TILE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(len: usize) -> Vec<u8> {
        (0..len).map(|index| (index.pow(2).wrapping_mul(40_503) >> 7) as u8).collect()
    }

    /// They overshoot both ends of a byte.
    fn weights() -> [i32; 4] {
        [-0.31, 1.2, 0.4, -0.29].map(fixed_point)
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
        let mut taps = Taps::default();
        (1..=4).for_each(|len| taps.push(len, weights()[..len].iter().copied()));
        for channels in 1..=4 {
            let [mut fast, mut plain] = [(); 2].map(|()| vec![[0; LANES]; 4 * channels]);
            weigh_columns(source.as_chunks().0, channels, &taps, &mut fast);
            portable::weigh_columns(source.as_chunks().0, channels, &taps, &mut plain);
            assert_eq!(fast, plain);
        }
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
