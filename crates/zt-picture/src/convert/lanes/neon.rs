//! The transposing loops in NEON. The compiler vectorises the portable weighing well.

use std::arch::aarch64::*;

use bytemuck::{cast, pod_read_unaligned};

pub(super) use super::portable::{weigh_columns, weigh_rows};
use super::taps::{Column, LANES, TILE, steps};

#[target_feature(enable = "neon")]
pub(super) fn to_columns(rows: &[&[u8]; LANES], columns: &mut [Column]) {
    for x in steps::<TILE>(columns.len()) {
        for (half, rows) in rows.as_chunks::<TILE>().0.iter().enumerate() {
            let mut tile = [vdupq_n_u8(0); TILE];
            for (part, row) in tile.iter_mut().zip(rows) {
                *part = pod_read_unaligned(&row[x..x + TILE]);
            }
            for (column, part) in columns[x..x + TILE].iter_mut().zip(transpose(tile)) {
                column.as_chunks_mut::<TILE>().0[half] = cast(part);
            }
        }
    }
}

#[target_feature(enable = "neon")]
pub(super) fn to_rows(columns: &[Column], rows: &mut [u8]) {
    let len = columns.len();
    for x in steps::<TILE>(len) {
        for (half, rows) in rows.chunks_mut(TILE * len).enumerate() {
            let mut tile = [vdupq_n_u8(0); TILE];
            for (part, column) in tile.iter_mut().zip(&columns[x..x + TILE]) {
                *part = cast(column.as_chunks::<TILE>().0[half]);
            }
            for (row, part) in rows.chunks_exact_mut(len).zip(transpose(tile)) {
                row[x..x + TILE].copy_from_slice(&cast::<_, [u8; TILE]>(part));
            }
        }
    }
}

/// Four perfect shuffles transpose sixteen rows of sixteen.
#[inline]
#[target_feature(enable = "neon")]
fn transpose(rows: [uint8x16_t; TILE]) -> [uint8x16_t; TILE] {
    let shuffle = |old: [uint8x16_t; TILE]| {
        let mut rows = old;
        for index in 0..TILE / 2 {
            rows[2 * index] = vzip1q_u8(old[index], old[index + TILE / 2]);
            rows[2 * index + 1] = vzip2q_u8(old[index], old[index + TILE / 2]);
        }
        rows
    };
    shuffle(shuffle(shuffle(shuffle(rows))))
}
