//! Resizes samples of any type and any number of channels, in floating point.

use zt_core::{Context, Result};

use super::kernel::Pass;
use super::sample::{Sample, samples, samples_mut, with_sample};
use super::shares::in_shares;
use super::view::View;
use crate::picture::Picture;

/// Goes from `source` through `halfway`, which `between` describes, to `target`.
pub(super) fn resize(
    source: View<'_>,
    passes: [Pass<'_>; 2],
    between: &Picture,
    halfway: &mut [u8],
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    with_sample!(between.dtype, resize_as(source, passes, between, halfway, target, context))
}

fn resize_as<T: Sample>(
    source: View<'_>,
    [first, second]: [Pass<'_>; 2],
    between: &Picture,
    halfway: &mut [u8],
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    let (has_alpha, target) = (between.model.has_alpha(), samples_mut::<T>(target)?);
    run(first, source, has_alpha, samples_mut::<T>(halfway)?, context)?;
    run(second, View::whole(between, halfway), false, target, context)?;
    if has_alpha {
        target.chunks_exact_mut(between.model.channels()).for_each(unpremultiply);
    }
    Ok(())
}

fn run<T: Sample>(
    pass: Pass<'_>,
    source: View<'_>,
    premultiplies: bool,
    target: &mut [T],
    context: &Context,
) -> Result<()> {
    let channels = source.pixel_len / size_of::<T>();
    let load = |y: usize, values: &mut Vec<f64>| -> Result<()> {
        values.clear();
        values.extend(samples::<T>(source.row(y))?.iter().map(|sample| sample.widen()));
        if premultiplies {
            values.chunks_exact_mut(channels).for_each(premultiply::<T>);
        }
        Ok(())
    };
    let (Pass::Down(kernel) | Pass::Across(kernel)) = pass;
    let (taps, weights) = kernel.weights();
    let width = if let Pass::Down(_) = pass { source.region.width } else { taps.len() };
    in_shares(source.len(), target, width * channels, context, |top, share| {
        let (mut values, mut sums) = (Vec::new(), Vec::new());
        for (y, row) in (top..).zip(share.chunks_exact_mut(width * channels)) {
            if let Pass::Down(_) = pass {
                let (first, range) = taps[y].clone();
                sums.clear();
                sums.resize(row.len(), 0.0);
                for (tap, weight) in (first..).zip(&weights[range]) {
                    load(tap, &mut values)?;
                    sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += value * weight);
                }
                row.iter_mut().zip(&sums).for_each(|(sample, sum)| *sample = T::narrow(*sum));
                continue;
            }
            load(y, &mut values)?;
            for (pixel, (first, range)) in row.chunks_exact_mut(channels).zip(&taps) {
                let weights = &weights[range.clone()];
                for (channel, sample) in pixel.iter_mut().enumerate() {
                    let taps = values[first * channels..].chunks_exact(channels).zip(weights);
                    *sample = T::narrow(taps.map(|(tap, weight)| tap[channel] * weight).sum());
                }
            }
        }
        Ok(())
    })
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
