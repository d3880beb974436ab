//! The loops in AVX2, with the results of the portable ones.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::taps::{Column, HALF, LANES, TILE, Taps, WEIGHT_BITS, steps};

#[target_feature(enable = "avx2")]
pub(super) fn weigh_rows(source: &[u8], stride: usize, weights: &[i32], row: &mut [u8]) {
    for x in steps::<LANES>(row.len()) {
        let mut sums = Sums::new();
        for (tap, &weight) in weights.iter().enumerate() {
            let start = tap * stride + x;
            sums.add(pod_read_unaligned(&source[start..start + LANES]), weight);
        }
        row[x..x + LANES].copy_from_slice(&sums.narrow());
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn weigh_columns(
    columns: &[Column],
    channels: usize,
    taps: &Taps,
    resized: &mut [Column],
) {
    match channels {
        1 => weigh_pixels::<1>(columns, taps, resized),
        2 => weigh_pixels::<2>(columns, taps, resized),
        3 => weigh_pixels::<3>(columns, taps, resized),
        _ => weigh_pixels::<4>(columns, taps, resized),
    }
}

#[target_feature(enable = "avx2")]
fn weigh_pixels<const C: usize>(columns: &[Column], taps: &Taps, resized: &mut [Column]) {
    let pixels = columns.as_chunks::<C>().0;
    for ((first, weights), resized) in taps.onward(0).zip(resized.as_chunks_mut::<C>().0) {
        for (channel, column) in resized.iter_mut().enumerate() {
            let mut sums = Sums::new();
            for (pixel, &weight) in pixels[first..].iter().zip(weights) {
                sums.add(cast(pixel[channel]), weight);
            }
            *column = sums.narrow();
        }
    }
}

/// The sums of 32 samples. Each vector has every fourth, so that widening them crosses no lanes.
struct Sums([__m256i; 4]);

impl Sums {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new() -> Self {
        Self([_mm256_set1_epi32(HALF); 4])
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn add(&mut self, samples: __m256i, weight: i32) {
        let byte = _mm256_set1_epi32(0xFF);
        let fourths = [
            _mm256_and_si256(samples, byte),
            _mm256_and_si256(_mm256_srli_epi32::<8>(samples), byte),
            _mm256_and_si256(_mm256_srli_epi32::<16>(samples), byte),
            _mm256_srli_epi32::<24>(samples),
        ];
        for (sum, fourth) in self.0.iter_mut().zip(fourths) {
            *sum = _mm256_add_epi32(*sum, _mm256_mullo_epi32(fourth, _mm256_set1_epi32(weight)));
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn narrow(self) -> Column {
        let whole = |index: usize| _mm256_srai_epi32::<WEIGHT_BITS>(self.0[index]);
        let bytes = _mm256_packus_epi16(
            _mm256_packs_epi32(whole(0), whole(1)),
            _mm256_packs_epi32(whole(2), whole(3)),
        );
        let order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        cast(_mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order)))
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn to_columns(rows: &[&[u8]; LANES], columns: &mut [Column]) {
    for x in steps::<TILE>(columns.len()) {
        let part = |y: usize| pod_read_unaligned(&rows[y][x..x + TILE]);
        let mut tiles = [_mm256_setzero_si256(); TILE];
        for (y, halves) in tiles.iter_mut().enumerate() {
            *halves = _mm256_set_m128i(part(y + TILE), part(y));
        }
        columns[x..x + TILE].copy_from_slice(&cast::<_, [Column; TILE]>(transpose(tiles)));
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn to_rows(columns: &[Column], rows: &mut [u8]) {
    let (len, height) = (columns.len(), rows.len() / columns.len());
    for x in steps::<TILE>(len) {
        let tiles = transpose(pod_read_unaligned(columns[x..x + TILE].as_flattened()));
        let tiles: [[[u8; TILE]; 2]; TILE] = cast(tiles);
        let mut put = |y: usize| {
            let start = y * len + x;
            rows[start..start + TILE].copy_from_slice(&tiles[y % TILE][y / TILE]);
        };
        // A constant count unrolls the loop.
        if height == LANES {
            (0..LANES).for_each(&mut put);
        } else {
            (0..height).for_each(&mut put);
        }
    }
}

/// Four perfect shuffles transpose sixteen rows of sixteen.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose(rows: [__m256i; TILE]) -> [__m256i; TILE] {
    let shuffle = |old: [__m256i; TILE]| {
        let mut rows = old;
        for index in 0..TILE / 2 {
            rows[2 * index] = _mm256_unpacklo_epi8(old[index], old[index + TILE / 2]);
            rows[2 * index + 1] = _mm256_unpackhi_epi8(old[index], old[index + TILE / 2]);
        }
        rows
    };
    shuffle(shuffle(shuffle(shuffle(rows))))
}
