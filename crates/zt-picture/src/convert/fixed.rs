//! Resizes 8-bit samples with Pillow's fixed-point arithmetic, to the very same values.

use zt_core::{Context, Result};

use super::kernel::{Kernel, Pass};
use super::lanes::{self, LANES, Taps, fixed_point};
use super::scratch::Scratch;
use super::view::View;

pub(super) const MAX_CHANNELS: usize = 4;

pub(super) fn pass(
    source: View<'_>,
    pass: Pass<'_>,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    match pass {
        Pass::Down(kernel) => down(source, kernel, target),
        Pass::Across(kernel) => across(source, kernel, target, context)?,
    }
    Ok(())
}

fn down(source: View<'_>, kernel: &Kernel, target: &mut [u8]) {
    let (mut weights, mut fixed) = (Vec::new(), Vec::new());
    for (y, row) in target.chunks_exact_mut(source.row_len()).enumerate() {
        let first = kernel.weigh(y, &mut weights);
        fixed.clear();
        fixed.extend(weights.iter().copied().map(fixed_point));
        lanes::weigh_rows(source.onward(first), source.stride * source.pixel_len, &fixed, row);
    }
}

/// Neighbours in a row take different weights, and those in a column the same. So a strip of rows
/// is transposed at a time, and each column of it is weighed as one vector.
fn across(source: View<'_>, kernel: &Kernel, target: &mut [u8], context: &Context) -> Result<()> {
    let row_len = kernel.kept.len() * source.pixel_len;
    let mut scratch =
        Scratch::dirty((source.row_len() + row_len + 1).saturating_mul(LANES), context)?;
    // A column that straddles two cache lines takes twice as long to load and to store.
    let aligned = scratch.as_ptr().addr().wrapping_neg() % LANES;
    let all = &mut scratch[aligned..].as_chunks_mut().0[..source.row_len() + row_len];
    let (columns, resized) = all.split_at_mut(source.row_len());
    let (mut taps, mut weights) = (Taps::default(), Vec::new());
    for x in 0..kernel.kept.len() {
        let first = kernel.weigh(x, &mut weights);
        taps.push(first, weights.iter().copied().map(fixed_point));
    }
    for (number, strip) in target.chunks_mut(LANES * row_len).enumerate() {
        let row = |y: usize| source.row((number * LANES + y).min(source.region.height - 1));
        lanes::to_columns(&std::array::from_fn(row), columns);
        lanes::weigh_columns(columns, source.pixel_len, &taps, resized);
        lanes::to_rows(resized, strip);
    }
    Ok(())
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
