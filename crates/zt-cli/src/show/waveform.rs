//! Draws sound, or any array of one axis, as a lane for each channel.

use zt::{Entry, Result};

use super::canvas::{BACKGROUND, Canvas, Rgb};
use crate::numbers;

const FULL_WIDTH: usize = 1200;
const LANE_HEIGHT: usize = 200;
const MAX_LANES: usize = 16;
const INK: Rgb = [110, 190, 255];
const AXIS: Rgb = [80, 80, 88];

/// Gives the picture, and the values at the bottom and top of each lane.
pub(super) fn draw(
    entry: &Entry,
    is_sound: bool,
    side: Option<usize>,
) -> Result<(Canvas, (f64, f64))> {
    let (shape, dtype) = (entry.exact_shape()?, entry.dtype()?);
    let number = numbers::require_reader(dtype)?;
    let (samples, channels) = (shape[0], shape.get(1).copied().unwrap_or(1));
    let (width, lanes) = (side.unwrap_or(FULL_WIDTH), channels.min(MAX_LANES));
    let columns = width.min(samples);

    let mut extremes = vec![(f64::INFINITY, f64::NEG_INFINITY); columns * lanes];
    let mut sample = 0;
    for batch in entry.batches(1 << 18)? {
        for row in batch?.bytes().chunks_exact(channels * dtype.size()) {
            let column = &mut extremes[sample * columns / samples * lanes..][..lanes];
            for (range, value) in column.iter_mut().zip(row.chunks_exact(dtype.size()).map(number))
            {
                *range = (range.0.min(value), range.1.max(value));
            }
            sample += 1;
        }
    }

    let (low, high) = numbers::finite_range(extremes.iter().flat_map(|&(low, high)| [low, high]));
    let (low, high) = if is_sound { (low.min(-1.0), high.max(1.0)) } else { (low, high) };
    let lane_height = side.map_or(LANE_HEIGHT, |side| (side / 2 / lanes).max(2));
    let row_of =
        |value: f64| ((high - value) / (high - low) * (lane_height - 1) as f64).round() as usize;
    let canvas = Canvas::from_fn(lanes * lane_height, width, |y, x| {
        let (bottom, top) = extremes[x * columns / width * lanes + y / lane_height];
        match y % lane_height {
            row if (row_of(top)..=row_of(bottom)).contains(&row) => INK,
            row if (low..=high).contains(&0.0) && row == row_of(0.0) => AXIS,
            _ => BACKGROUND,
        }
    });
    Ok((canvas, (low, high)))
}
