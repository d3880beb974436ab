//! Resizes 8-bit samples with Pillow's fixed-point arithmetic, to the very same values.

use zt_core::{Context, Result};

use super::kernel::Pass;
use super::lanes::{self, Rows, Taps};
use super::shares::in_shares;
use super::view::View;

pub(super) const MAX_CHANNELS: usize = 4;

pub(super) fn pass(
    source: View<'_>,
    pass: Pass<'_>,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    let (Pass::Down(kernel) | Pass::Across(kernel)) = pass;
    let (pixels, weights) = kernel.weights();
    let (taps, channels) = (Taps::new(pixels, &weights), source.pixel_len);
    let (stride, len) = (source.stride * channels, source.row_len());
    let rows_from = |y: usize| Rows { samples: source.onward(y), stride, len };
    match pass {
        Pass::Down(_) => in_shares(source.len(), target, len, context, |first, share| {
            lanes::down(rows_from(0), &taps, first, share);
            Ok(())
        }),
        Pass::Across(_) => {
            let row_len = kernel.kept.len() * channels;
            in_shares(source.len(), target, row_len, context, |first, share| {
                lanes::across(rows_from(first), channels, &taps, share, context)
            })
        }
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
