//! Resizes 8-bit samples with Pillow's fixed-point arithmetic, to the very same values.

use std::hint::black_box;

use multiversion::multiversion;
use zt_core::{Context, Result};

use super::kernel::{Kernel, Pass};
use super::view::View;

/// Of 32 bits, a sample takes 8, and 2 are left for the sign and for a filter's overshoot.
const WEIGHT_BITS: u32 = 22;
const HALF: i32 = 1 << (WEIGHT_BITS - 1);

/// How many samples are weighed side by side.
const LANES: usize = 32;

pub(super) const MAX_CHANNELS: usize = 4;

/// The first pixel that goes into a resized one, and the weights from there on.
type Taps = (usize, Vec<i32>);

pub(super) fn pass(
    source: View<'_>,
    pass: Pass<'_>,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    match (pass, source.pixel_len) {
        (Pass::Down(kernel), _) => down(source, kernel, target, context),
        (Pass::Across(kernel), 1) => across::<1, 8>(source, kernel, target, context),
        (Pass::Across(kernel), 2) => across::<2, 1>(source, kernel, target, context),
        (Pass::Across(kernel), 3) => across::<3, 1>(source, kernel, target, context),
        (Pass::Across(kernel), _) => across::<MAX_CHANNELS, 1>(source, kernel, target, context),
    }
}

fn taps(kernel: &Kernel, index: usize) -> Taps {
    let (first, weights) = kernel.weights(index);
    let fixed = |weight: f64| (weight * f64::from(1 << WEIGHT_BITS)).round() as i32;
    (first, weights.into_iter().map(fixed).collect())
}

fn down(source: View<'_>, kernel: &Kernel, target: &mut [u8], context: &Context) -> Result<()> {
    let mut sums = context.allocate(source.row_len() * size_of::<i32>())?;
    for (y, row) in target.chunks_exact_mut(source.row_len()).enumerate() {
        weigh_rows(source, &taps(kernel, y), bytemuck::cast_slice_mut(&mut sums), row);
    }
    Ok(())
}

#[multiversion(targets("x86_64+avx2"))]
fn weigh_rows(source: View, taps: &Taps, sums: &mut [i32], row: &mut [u8]) {
    sums.fill(HALF);
    for (y, &weight) in (taps.0..).zip(&taps.1) {
        add(source.row(y), weight, sums);
    }
    narrow(sums, row);
}

/// Neighbours in a row take different weights, and those in a column the same. So a few rows are
/// transposed at a time, and each column of them is weighed as one vector. Lone bytes are too
/// small to move one by one, so a `GROUP` of rows moves together.
fn across<const C: usize, const GROUP: usize>(
    source: View<'_>,
    kernel: &Kernel,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    let (width, strip_rows) = (kernel.kept.len(), LANES / C);
    let mut scratch = context.allocate((source.region.width + width).saturating_mul(LANES))?;
    let (columns, resized) = scratch.as_chunks_mut::<LANES>().0.split_at_mut(source.region.width);
    let taps: Vec<Taps> = (0..width).map(|x| taps(kernel, x)).collect();
    for (number, strip) in target.as_chunks_mut::<C>().0.chunks_mut(strip_rows * width).enumerate()
    {
        for group in 0..(strip.len() / width).div_ceil(GROUP) {
            let row = |index: usize| {
                let y = (number * strip_rows + group * GROUP + index).min(source.region.height - 1);
                source.row(y).as_chunks::<C>().0
            };
            transpose::<C, GROUP>(std::array::from_fn(row), group, columns);
        }
        weigh_columns(columns, &taps, resized);
        for (y, row) in strip.chunks_exact_mut(width).enumerate() {
            for (pixel, column) in row.iter_mut().zip(&*resized) {
                *pixel = column.as_chunks().0[y];
            }
        }
    }
    Ok(())
}

#[multiversion(targets("x86_64+avx2"))]
fn transpose<const C: usize, const GROUP: usize>(
    rows: [&[[u8; C]]; GROUP],
    group: usize,
    columns: &mut [[u8; LANES]],
) {
    // The general loop is a sixth slower on single rows.
    if let [row] = rows[..] {
        for (column, pixel) in columns.iter_mut().zip(row) {
            column.as_chunks_mut().0[group] = *pixel;
        }
        return;
    }
    let rows = rows.map(|row| &row[..columns.len()]);
    for (x, column) in columns.iter_mut().enumerate() {
        let pixels: [[u8; C]; GROUP] = std::array::from_fn(|y| rows[y][x]);
        column.as_chunks_mut().0.as_chunks_mut().0[group] = pixels;
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn weigh_columns(columns: &[[u8; LANES]], taps: &[Taps], resized: &mut [[u8; LANES]]) {
    for ((first, weights), resized) in taps.iter().zip(resized) {
        let mut sums = [HALF; LANES];
        for (column, &weight) in columns[*first..].iter().zip(weights) {
            // Left to itself, the compiler vectorises across the taps, which is three times slower.
            add(column, black_box(weight), &mut sums);
        }
        narrow(&sums, resized);
    }
}

#[inline(always)]
fn add(samples: &[u8], weight: i32, sums: &mut [i32]) {
    for (sum, &sample) in sums.iter_mut().zip(samples) {
        *sum = sum.wrapping_add(i32::from(sample).wrapping_mul(weight));
    }
}

#[inline(always)]
fn narrow(sums: &[i32], samples: &mut [u8]) {
    for (sample, sum) in samples.iter_mut().zip(sums) {
        *sample = (sum >> WEIGHT_BITS).clamp(0, 255) as u8;
    }
}

/// Weighs the colours by the last channel, so that hidden ones do not bleed into others.
pub(super) fn premultiply(pixels: &mut [u8], channels: usize) {
    for pixel in pixels.chunks_exact_mut(channels) {
        if let [colors @ .., alpha @ 0..=254] = pixel {
            let weigh = |color: u8| (u16::from(color) * u16::from(*alpha) + 127) / 255;
            colors.iter_mut().for_each(|color| *color = weigh(*color) as u8);
        }
    }
}

pub(super) fn unpremultiply(pixels: &mut [u8], channels: usize) {
    for pixel in pixels.chunks_exact_mut(channels) {
        if let [colors @ .., alpha @ 1..=254] = pixel {
            let restore = |color: u8| (u16::from(color) * 255 / u16::from(*alpha)).min(255);
            colors.iter_mut().for_each(|color| *color = restore(*color) as u8);
        }
    }
}
