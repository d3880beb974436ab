//! The loops for any processor, and for rows too short for a vector.

use std::hint::black_box;

use super::taps::{Column, HALF, LANES, Taps, WEIGHT_BITS};

pub(super) fn weigh_rows(source: &[u8], stride: usize, weights: &[i32], row: &mut [u8]) {
    let (whole, rest) = row.as_chunks_mut::<LANES>();
    for (index, samples) in whole.iter_mut().enumerate() {
        weigh(&source[index * LANES..], stride, weights, samples);
    }
    weigh(&source[whole.len() * LANES..], stride, weights, rest);
}

pub(super) fn weigh_columns(
    columns: &[Column],
    channels: usize,
    taps: &Taps,
    resized: &mut [Column],
) {
    for ((first, weights), pixel) in taps.onward(0).zip(resized.chunks_exact_mut(channels)) {
        for (start, column) in (first * channels..).zip(pixel) {
            weigh(columns[start..].as_flattened(), channels * LANES, weights, column);
        }
    }
}

#[inline(always)]
fn weigh(source: &[u8], stride: usize, weights: &[i32], samples: &mut [u8]) {
    let mut sums = [HALF; LANES];
    for (tap, &weight) in weights.iter().enumerate() {
        // Left to itself, the compiler vectorises across the taps, which is three times slower.
        let weight = black_box(weight);
        for (sum, &sample) in sums.iter_mut().zip(&source[tap * stride..][..samples.len()]) {
            *sum = sum.wrapping_add(i32::from(sample).wrapping_mul(weight));
        }
    }
    for (sample, sum) in samples.iter_mut().zip(sums) {
        *sample = (sum >> WEIGHT_BITS).clamp(0, 255) as u8;
    }
}

/// Lone bytes are too small to move one by one, so a group of rows moves together.
const GROUP: usize = 8;

pub(super) fn to_columns(rows: &[&[u8]; LANES], columns: &mut [Column]) {
    for (group, rows) in rows.as_chunks::<GROUP>().0.iter().enumerate() {
        let rows = rows.map(|row| &row[..columns.len()]);
        for (x, column) in columns.iter_mut().enumerate() {
            column.as_chunks_mut::<GROUP>().0[group] = std::array::from_fn(|y| rows[y][x]);
        }
    }
}

pub(super) fn to_rows(columns: &[Column], rows: &mut [u8]) {
    for (y, row) in rows.chunks_exact_mut(columns.len()).enumerate() {
        row.iter_mut().zip(columns).for_each(|(sample, column)| *sample = column[y]);
    }
}
