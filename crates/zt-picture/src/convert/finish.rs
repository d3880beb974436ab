//! Mirrors, normalises and splits into planes. Each row goes through all three while it is in the
//! nearest cache, so that the large result is written once and never read.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use multiversion::multiversion;
use zt_core::{Context, DType, Error, Kind, Result};

use super::planes;
use super::sample::{Sample, samples, samples_mut, with_sample};
use super::view::View;
use crate::picture::{Model, Picture};
use crate::transform::Request;

#[derive(Clone, Debug)]
pub(super) struct Finish {
    flips: bool,
    splits: bool,
    /// For each channel, what a sample is multiplied by and what is then added.
    lines: Option<Vec<(f64, f64)>>,
}

impl Finish {
    /// The step that `request` asks for after `from`, and the picture that it makes.
    pub(super) fn plan(from: &Picture, request: &Request) -> Result<Option<(Self, Picture)>> {
        let channels = from.model.channels();
        let splits = request.channels_first && channels > 1;
        let mut finish = Self { flips: request.flip, splits, lines: None };
        let Some([mean, std]) = request.normalize else {
            return Ok((finish.flips || splits).then(|| (finish, from.clone())));
        };
        let (mean, std) = (mean.spread("mean", channels)?, std.spread("std", channels)?);
        if std.contains(&0.0) {
            return Err(Error::invalid("cannot normalize by a std of 0"));
        }
        let full_scale = full_scale(from)?;
        let line = |(mean, std): (f64, f64)| (1.0 / (full_scale * std), -mean / std);
        finish.lines = Some(mean.into_iter().zip(std).map(line).collect());
        let mut to =
            Picture::new(from.height, from.width, request.float.dtype(), from.model.clone());
        to.orientation = from.orientation;
        Ok(Some((finish, to)))
    }

    pub(super) fn run(
        &self,
        from: &Picture,
        source: View<'_>,
        to: &Picture,
        target: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let planes = if self.splits { to.model.channels() } else { 1 };
        let (plane_len, run_len) = (target.len() / planes, source.row_len() / planes);
        if let (Some(lines @ [_, _, _]), true) = (self.lines.as_deref(), self.splits)
            && (&from.dtype, &to.dtype) == (&DType::U8, &DType::F32)
        {
            planes::from_rgb(source, self.flips, lines, samples_mut(target)?);
            return Ok(());
        }
        let mut arranged = context.allocate(source.row_len())?;
        let mut normalizer = match &self.lines {
            Some(lines) => Some(Normalizer::new(lines, self.splits, from, to, context)?),
            None => None,
        };
        for (y, mut row) in source.rows().enumerate() {
            if self.splits {
                split(row, planes, from.dtype.size(), &mut arranged);
                row = &arranged;
            } else if self.flips {
                arranged.copy_from_slice(row);
                row = &arranged;
            }
            if self.flips {
                let unit = source.pixel_len / planes;
                arranged.chunks_exact_mut(run_len).for_each(|run| reverse(run, unit));
                row = &arranged;
            }
            for (plane, run) in row.chunks_exact(run_len).enumerate() {
                let len = plane_len / to.height;
                let target = &mut target[plane * plane_len + y * len..][..len];
                match &mut normalizer {
                    Some(normalizer) => normalizer.run(plane, run, target)?,
                    None => target.copy_from_slice(run),
                }
            }
        }
        Ok(())
    }
}

fn full_scale(picture: &Picture) -> Result<f64> {
    if let Model::Palette(_) = picture.model {
        return Err(Error::invalid("palette indices cannot be normalized; ask for a colour"));
    }
    let levels = f64::from(picture.bits).exp2();
    Ok(match picture.dtype.kind() {
        Kind::Uint => levels - 1.0,
        Kind::Int => (levels / 2.0 - 1.0).max(1.0),
        _ => 1.0,
    })
}

/// Normalises runs of samples: a row of one plane, or a row of whole pixels.
struct Normalizer<'a> {
    lines: &'a [(f64, f64)],
    splits: bool,
    from: &'a DType,
    to: &'a DType,
    /// The lines again, for each sample of a row, so that one vector loop serves either order.
    gains: Vec<f32>,
    offsets: Vec<f32>,
    /// A run on its way to a 16-bit float.
    floats: Vec<f32>,
}

impl<'a> Normalizer<'a> {
    fn new(
        lines: &'a [(f64, f64)],
        splits: bool,
        from: &'a Picture,
        to: &'a Picture,
        context: &Context,
    ) -> Result<Self> {
        let len = to.width * lines.len();
        context.check_decoded_bytes(len as u64 * size_of::<f32>() as u64)?;
        let line =
            |index: usize| lines[if splits { index / to.width } else { index % lines.len() }];
        let (gains, offsets) =
            (0..len).map(line).map(|(gain, offset)| (gain as f32, offset as f32)).unzip();
        let (from, to) = (&from.dtype, &to.dtype);
        Ok(Self { lines, splits, from, to, gains, offsets, floats: Vec::new() })
    }

    fn run(&mut self, plane: usize, run: &[u8], target: &mut [u8]) -> Result<()> {
        let lines = if self.splits { &self.lines[plane..=plane] } else { self.lines };
        if *self.to == DType::F64 {
            let target = samples_mut::<f64>(target)?;
            return with_sample!(
                *self.from,
                widely(run, lines, &mut |at, value| target[at] = value)
            );
        }
        let floats = if *self.to == DType::F32 {
            samples_mut::<f32>(target)?
        } else {
            self.floats.resize(target.len() / self.to.size(), 0.0);
            &mut self.floats
        };
        if *self.from == DType::U8 {
            let start = plane * run.len();
            scale_bytes(run, &self.gains[start..], &self.offsets[start..], floats);
        } else {
            with_sample!(
                *self.from,
                widely(run, lines, &mut |at, value| floats[at] = value as f32)
            )?;
        }
        match *self.to {
            DType::F16 => samples_mut::<f16>(target)?.convert_from_f32_slice(&self.floats),
            DType::BF16 => samples_mut::<bf16>(target)?.convert_from_f32_slice(&self.floats),
            _ => {}
        }
        Ok(())
    }
}

fn widely<T: Sample>(
    run: &[u8],
    lines: &[(f64, f64)],
    put: &mut impl FnMut(usize, f64),
) -> Result<()> {
    let samples = samples::<T>(run)?.iter().zip(lines.iter().cycle());
    for (index, (sample, (gain, offset))) in samples.enumerate() {
        put(index, sample.widen() * gain + offset);
    }
    Ok(())
}

/// The product is rounded before the sum, so that every processor gives the same bits.
#[multiversion(targets("x86_64+avx2"))]
fn scale_bytes(run: &[u8], gains: &[f32], offsets: &[f32], floats: &mut [f32]) {
    for (((float, &byte), gain), offset) in floats.iter_mut().zip(run).zip(gains).zip(offsets) {
        *float = f32::from(byte) * gain + offset;
    }
}

/// Lays the channels of a row side by side.
fn split(row: &[u8], channels: usize, sample_len: usize, planes: &mut [u8]) {
    if (channels, sample_len) == (3, 1) {
        let (red, rest) = planes.split_at_mut(row.len() / 3);
        let (green, blue) = rest.split_at_mut(red.len());
        return split_rgb(row.as_chunks().0, red, green, blue);
    }
    #[inline(always)]
    fn split_any(row: &[u8], channels: usize, len: usize, planes: &mut [u8]) {
        for (channel, plane) in planes.chunks_exact_mut(row.len() / channels).enumerate() {
            for (sample, pixel) in plane.chunks_exact_mut(len).zip(row.chunks_exact(channels * len))
            {
                sample.copy_from_slice(&pixel[channel * len..][..len]);
            }
        }
    }
    // Constant lengths turn each copy into a move.
    match sample_len {
        1 => split_any(row, channels, 1, planes),
        2 => split_any(row, channels, 2, planes),
        len => split_any(row, channels, len, planes),
    }
}

/// Baseline x86-64 has no byte shuffle, without which this loop is not vectorised.
#[multiversion(targets("x86_64+avx2"))]
fn split_rgb(pixels: &[[u8; 3]], red: &mut [u8], green: &mut [u8], blue: &mut [u8]) {
    for (((pixel, red), green), blue) in pixels.iter().zip(red).zip(green).zip(blue) {
        [*red, *green, *blue] = *pixel;
    }
}

/// Reverses the order of units of `len` bytes.
#[multiversion(targets("x86_64+avx2"))]
fn reverse(run: &mut [u8], len: usize) {
    match len {
        1 => run.reverse(),
        2 => run.as_chunks_mut::<2>().0.reverse(),
        3 => run.as_chunks_mut::<3>().0.reverse(),
        4 => run.as_chunks_mut::<4>().0.reverse(),
        _ => {
            run.reverse();
            run.chunks_exact_mut(len).for_each(<[u8]>::reverse);
        }
    }
}
