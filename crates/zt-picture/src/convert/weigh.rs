//! Resizes samples of any type and any number of channels, in floating point.

use zt_core::Result;

use super::kernel::Pass;
use super::sample::{Sample, samples, samples_mut, with_sample};
use super::view::View;
use crate::picture::Picture;

/// Goes from `source` through `halfway`, which `between` describes, to `target`.
pub(super) fn resize(
    source: View<'_>,
    passes: [Pass<'_>; 2],
    between: &Picture,
    halfway: &mut [u8],
    target: &mut [u8],
) -> Result<()> {
    with_sample!(between.dtype, resize_as(source, passes, between, halfway, target))
}

fn resize_as<T: Sample>(
    source: View<'_>,
    [first, second]: [Pass<'_>; 2],
    between: &Picture,
    halfway: &mut [u8],
    target: &mut [u8],
) -> Result<()> {
    let (has_alpha, target) = (between.model.has_alpha(), samples_mut::<T>(target)?);
    run(first, source, has_alpha, samples_mut::<T>(halfway)?)?;
    run(second, View::whole(between, halfway), false, target)?;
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
    let mut values = Vec::new();
    match pass {
        Pass::Down(kernel) => {
            let mut sums = vec![0.0; source.region.width * channels];
            for (y, row) in target.chunks_exact_mut(sums.len()).enumerate() {
                let (first, weights) = kernel.weights(y);
                sums.fill(0.0);
                for (tap, weight) in (first..).zip(weights) {
                    load(tap, &mut values)?;
                    sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += value * weight);
                }
                row.iter_mut().zip(&sums).for_each(|(sample, sum)| *sample = T::narrow(*sum));
            }
        }
        Pass::Across(kernel) => {
            let columns: Vec<_> = (0..kernel.kept.len()).map(|x| kernel.weights(x)).collect();
            for (y, row) in target.chunks_exact_mut(columns.len() * channels).enumerate() {
                load(y, &mut values)?;
                for (pixel, (first, weights)) in row.chunks_exact_mut(channels).zip(&columns) {
                    for (channel, sample) in pixel.iter_mut().enumerate() {
                        let taps = values[first * channels..].chunks_exact(channels).zip(weights);
                        *sample = T::narrow(taps.map(|(tap, weight)| tap[channel] * weight).sum());
                    }
                }
            }
        }
    }
    Ok(())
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
