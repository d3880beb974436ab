//! Draws one image, frame or matrix.

use zt::{DType, Entry, Index, Result, Selection};

use super::canvas::{Canvas, Rgb};
use crate::numbers;

/// Larger arrays are thinned before they are read, so that any size can be shown.
const MAX_SIDE: usize = 4096;

/// From dark blue through green to yellow, growing in lightness so that it also reads in grey.
const HEAT: [[f64; 3]; 5] =
    [[40., 10., 80.], [50., 80., 150.], [30., 150., 140.], [110., 200., 90.], [250., 235., 40.]];

const NOT_FINITE: Rgb = [255, 0, 255];

/// Fits `(H, W)` or `(H, W, C)` into a square of `side`, and gives the values that became darkest
/// and brightest. One channel is grey in a picture, and otherwise a heat map.
pub(super) fn draw(entry: &Entry, is_picture: bool, side: usize) -> Result<(Canvas, (f64, f64))> {
    let whole = entry.exact_shape()?;
    let thin =
        |len: usize| Index::Slice { start: None, stop: None, step: len.div_ceil(MAX_SIDE) as i64 };
    let array = entry.select(Selection::from_iter([thin(whole[0]), thin(whole[1])]))?.read()?;
    let (number, size) = (numbers::require_reader(array.dtype())?, array.dtype().size());
    let (rows, columns, channels) =
        (array.shape()[0], array.shape()[1], whole.get(2).copied().unwrap_or(1));
    let bytes: &[u8] = array.bytes();

    let is_heat_map = channels == 1 && !is_picture;
    let (low, high) = match *array.dtype() {
        DType::U8 if !is_heat_map => (0.0, 255.0),
        DType::BOOL => (0.0, 1.0),
        _ => numbers::finite_range(bytes.chunks_exact(size).map(number)),
    };
    let fit = |len: usize| (len * side / whole[0].max(whole[1])).max(side / 32);
    let (height, width) = (fit(whole[0]), fit(whole[1]));
    let cover = |at: usize, drawn: usize, len: usize| {
        at * len / drawn..((at + 1) * len / drawn).max(at * len / drawn + 1)
    };
    let canvas = Canvas::from_fn(height, width, |y, x| {
        let (ys, xs) = (cover(y, height, rows), cover(x, width, columns));
        let mean = |channel: usize| {
            let offsets = ys.clone().flat_map(|y| {
                xs.clone().map(move |x| ((y * columns + x) * channels + channel) * size)
            });
            offsets.map(|at| number(&bytes[at..at + size])).sum::<f64>()
                / (ys.len() * xs.len()) as f64
        };
        let level = |channel| (mean(channel) - low) / if high > low { high - low } else { 1.0 };
        let color = if channels < 3 { [level(0); 3] } else { [0, 1, 2].map(level) };
        if !color.iter().all(|level| level.is_finite()) {
            return NOT_FINITE;
        }
        if is_heat_map {
            return heat(color[0]);
        }
        let alpha = if channels % 2 == 0 { level(channels - 1) } else { 1.0 };
        let checker = if (y / 8 + x / 8) % 2 == 0 { 0.4 } else { 0.6 };
        color.map(|level| ((level * alpha + checker * (1.0 - alpha)) * 255.0).round() as u8)
    });
    Ok((canvas, (low, high)))
}

fn heat(level: f64) -> Rgb {
    let position = level.clamp(0.0, 1.0) * (HEAT.len() - 1) as f64;
    let stop = (position as usize).min(HEAT.len() - 2);
    let (from, to) = (HEAT[stop], HEAT[stop + 1]);
    [0, 1, 2].map(|channel| {
        (from[channel] + (to[channel] - from[channel]) * (position - stop as f64)).round() as u8
    })
}
