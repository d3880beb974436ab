//! Antialiased bilinear resizing: one axis, then the other, rounding after each pass as Pillow
//! does.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use zt_core::{Context, DType, Error, Result};

use super::sample::{Sample, samples, samples_mut, with_sample};
use crate::picture::{Model, Picture};

/// The unit of the fixed-point weights that Pillow applies to 8-bit samples.
const WEIGHT_UNIT: f64 = (1 << 22) as f64;

/// The most that the vectorised filter shrinks by: its 16-bit weights grow coarse beyond.
const MAX_VECTOR_SHRINK: usize = 64;

pub(super) fn resize(
    from: &Picture,
    source: &[u8],
    to: &Picture,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    if from.dtype == DType::BOOL || matches!(from.model, Model::Palette(_)) {
        nearest(from, source, to, target);
        return Ok(());
    }
    // The order shows in the rounding, so it is Pillow's: the height first if it shrinks much more.
    let height_first = from.height > to.height
        && from.height as u128 + 2 * to.width as u128 > to.height as u128 + 2 * from.width as u128;
    let (height, width) =
        if height_first { (to.height, from.width) } else { (from.height, to.width) };
    let between = Picture { height, width, ..from.clone() };
    let mut halfway = context.allocate(between.byte_len()?)?;
    let shrink = (from.width / to.width).max(from.height / to.height);
    let pass = match (&from.dtype, from.model.channels()) {
        (&DType::U8, 1) if shrink <= MAX_VECTOR_SHRINK => vector_pass::<U8>,
        (&DType::U8, 3) if shrink <= MAX_VECTOR_SHRINK => vector_pass::<U8x3>,
        // Dividing by a small alpha magnifies any difference, so these need Pillow's arithmetic.
        _ => {
            return with_sample!(
                from.dtype,
                filter([from, &between, to], source, &mut halfway, target)
            );
        }
    };
    pass(from, source, &between, &mut halfway)?;
    pass(&between, &halfway, to, target)
}

fn nearest(from: &Picture, source: &[u8], to: &Picture, target: &mut [u8]) {
    // Pillow adds the step up, and its rounding errors decide the ties.
    let positions = |from: usize, to: usize| {
        let step = from as f64 / to as f64;
        std::iter::successors(Some(step / 2.0), move |position| Some(position + step))
            .map(move |position| (position as usize).min(from - 1))
    };
    let len = from.pixel_len();
    for (row, y) in target.chunks_exact_mut(to.width * len).zip(positions(from.height, to.height)) {
        for (pixel, x) in row.chunks_exact_mut(len).zip(positions(from.width, to.width)) {
            pixel.copy_from_slice(&source[(y * from.width + x) * len..][..len]);
        }
    }
}

fn vector_pass<P: PixelTrait>(
    from: &Picture,
    source: &[u8],
    to: &Picture,
    target: &mut [u8],
) -> Result<()> {
    let side = |len: usize| u32::try_from(len).map_err(Error::unsupported);
    let source = TypedImageRef::<P>::from_buffer(side(from.width)?, side(from.height)?, source)
        .map_err(Error::invalid)?;
    let mut target = TypedImage::<P>::from_buffer(side(to.width)?, side(to.height)?, target)
        .map_err(Error::invalid)?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
    Resizer::new().resize_typed(&source, &mut target, &options).map_err(Error::invalid)
}

/// A triangle filter that widens as the picture shrinks.
struct Triangle {
    from: usize,
    scale: f64,
    fixed_point: bool,
}

impl Triangle {
    fn new<T: Sample>(from: usize, to: usize) -> Self {
        Self { from, scale: from as f64 / to as f64, fixed_point: size_of::<T>() == 1 }
    }

    /// The first source position that goes into `position`, and the weights from there on.
    fn weights(&self, position: usize) -> (usize, Vec<f64>) {
        if self.scale == 1.0 {
            return (position, vec![1.0]);
        }
        let (centre, reach) = ((position as f64 + 0.5) * self.scale, self.scale.max(1.0));
        let first = (centre - reach + 0.5) as usize;
        let end = ((centre + reach + 0.5) as usize).min(self.from);
        let height = |at: usize| (1.0 - ((at as f64 - centre + 0.5) / reach).abs()).max(0.0);
        let total: f64 = (first..end).map(height).sum();
        let weight = |at: usize| match height(at) / total {
            weight if self.fixed_point => (weight * WEIGHT_UNIT).round() / WEIGHT_UNIT,
            weight => weight,
        };
        (first, (first..end).map(weight).collect())
    }
}

fn filter<T: Sample>(
    [from, between, to]: [&Picture; 3],
    source: &[u8],
    halfway: &mut [u8],
    target: &mut [u8],
) -> Result<()> {
    let (halfway, target) = (samples_mut::<T>(halfway)?, samples_mut::<T>(target)?);
    let has_alpha = from.model.has_alpha();
    filter_axis(from, samples(source)?, has_alpha, between, halfway);
    filter_axis(between, halfway, false, to, target);
    if has_alpha {
        target.chunks_exact_mut(to.model.channels()).for_each(unpremultiply);
    }
    Ok(())
}

/// Changes the width or else the height.
fn filter_axis<T: Sample>(
    from: &Picture,
    source: &[T],
    premultiplies: bool,
    to: &Picture,
    target: &mut [T],
) {
    let channels = from.model.channels();
    let row_len = from.width * channels;
    let load = |y: usize, values: &mut Vec<f64>| {
        values.clear();
        values.extend(source[y * row_len..][..row_len].iter().map(|sample| sample.widen()));
        if premultiplies {
            values.chunks_exact_mut(channels).for_each(premultiply::<T>);
        }
    };
    let mut values = Vec::new();
    let rows = target.chunks_exact_mut(to.width * channels).enumerate();
    if from.width == to.width {
        let down = Triangle::new::<T>(from.height, to.height);
        for (y, row) in rows {
            let (first, weights) = down.weights(y);
            let mut sums = vec![0.0; row_len];
            for (tap, weight) in (first..).zip(weights) {
                load(tap, &mut values);
                sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += value * weight);
            }
            row.iter_mut().zip(sums).for_each(|(sample, sum)| *sample = T::narrow(sum));
        }
        return;
    }
    let across = Triangle::new::<T>(from.width, to.width);
    let columns: Vec<_> = (0..to.width).map(|x| across.weights(x)).collect();
    for (y, row) in rows {
        load(y, &mut values);
        for (pixel, (first, weights)) in row.chunks_exact_mut(channels).zip(&columns) {
            for (channel, sample) in pixel.iter_mut().enumerate() {
                let taps = values[first * channels..].chunks_exact(channels).zip(weights);
                *sample = T::narrow(taps.map(|(pixel, weight)| pixel[channel] * weight).sum());
            }
        }
    }
}

fn premultiply<T: Sample>(pixel: &mut [f64]) {
    if let [colors @ .., alpha] = pixel {
        colors.iter_mut().for_each(|color| *color = T::narrow(*color * *alpha / T::OPAQUE).widen());
    }
}

fn unpremultiply<T: Sample>(pixel: &mut [T]) {
    if let [colors @ .., alpha] = pixel
        && alpha.widen() != 0.0
    {
        for color in colors {
            let value = color.widen() * T::OPAQUE / alpha.widen();
            *color = T::narrow(if T::IS_INTEGER { value.trunc() } else { value });
        }
    }
}
