//! Brings a frame of any colours down to what GIF holds, where the caller allows the loss.

use color_quant::NeuQuant;
use zt_core::{Context, Result};

use super::palette::{index_pixels, rgba};

/// Anything more transparent becomes a hole, and anything else opaque.
const MIN_OPAQUE_ALPHA: u8 = 128;

/// NeuQuant learns from every pixel at best, and from every 30th at worst.
const MAX_SAMPLING_STEP: usize = 30;

/// It needs about so many to move its colours to those of the frame.
const MIN_SAMPLES: usize = 20_000;

/// Learning from so many takes about a second, and cannot be interrupted.
const MAX_SAMPLES: usize = 1 << 20;

const PIXELS_BETWEEN_CHECKS: usize = 1 << 16;

/// As [`index_pixels`], but with the nearest of 256 colours for a frame that has more.
pub(super) fn quantize(
    pixels: &[u8],
    channels: usize,
    hole: Option<[u8; 4]>,
    quality: u8,
    context: &Context,
) -> Result<(Vec<[u8; 4]>, Vec<u8>)> {
    let flatten = |[red, green, blue, alpha]: [u8; 4]| match hole {
        Some(hole) if alpha < MIN_OPAQUE_ALPHA => hole,
        _ => [red, green, blue, u8::MAX],
    };
    let pixels: Vec<[u8; 4]> = pixels.chunks_exact(channels).map(rgba).map(flatten).collect();
    if let Ok(exact) = index_pixels(pixels.as_flattened(), 4, hole) {
        return Ok(exact);
    }
    let mut samples: Vec<[u8; 4]> = pixels.iter().copied().filter(|rgba| rgba[3] > 0).collect();
    samples = samples.repeat(MIN_SAMPLES.div_ceil(samples.len()));
    let step = 1 + usize::from(100 - quality) * (MAX_SAMPLING_STEP - 1) / 99;
    let step = step.min(samples.len() / MIN_SAMPLES).max(samples.len().div_ceil(MAX_SAMPLES));
    let color_count = 256 - usize::from(hole.is_some());
    let network = NeuQuant::new(step as i32, color_count, samples.as_flattened());
    let colors = network.color_map_rgb();
    let palette = colors.chunks_exact(3).map(rgba).chain(hole).collect();
    let index =
        |pixel: &[u8; 4]| if pixel[3] == 0 { u8::MAX } else { network.index_of(pixel) as u8 };
    let mut indices = Vec::with_capacity(pixels.len());
    for pixels in pixels.chunks(PIXELS_BETWEEN_CHECKS) {
        context.check_interrupt()?;
        indices.extend(pixels.iter().map(index));
    }
    Ok((palette, indices))
}

#[test]
fn an_interrupt_stops_it() {
    let pixels: Vec<u8> = (0..3000_usize).map(|at| (at * at / 7) as u8).collect();
    let outcome = quantize(&pixels, 3, None, 1, &Context::new().with_interrupt(|| true));
    assert!(outcome.is_err_and(|error| error.kind() == zt_core::ErrorKind::Interrupted));
}
