//! Converts a very large picture a band of rows at a time, to the very same values.

use std::ops::Range;

use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

use super::conversion::Conversion;
use super::kernel::Kernel;
use super::plan::{Plan, Step, is_float};
use crate::picture::Picture;
use crate::region::Region;

/// How many stored pixels a band is to draw on. The rows at its edges are converted twice.
const BAND_PIXELS: usize = 8 << 20;

/// Takes the rows of the decoder's input from the top down, and holds only those of one band.
pub(crate) struct Bands<'a> {
    conversion: &'a Conversion,
    /// The steps that are taken for each band: a change of colour, a resize, or both.
    early: &'a [(Step, Picture)],
    /// What they make of the whole picture.
    shrunk: &'a Picture,
    made: Buffer,
    /// How many of its rows make a band, and which are due next.
    band_height: usize,
    band: Range<usize>,
    /// The needed columns of the stored rows that the band draws on, as far as they have come.
    window: Buffer,
    next_row: usize,
}

impl<'a> Bands<'a> {
    /// `None` if a step needs all of the picture at once, or the result is not much smaller.
    pub(crate) fn new(conversion: &'a Conversion, context: &Context) -> Result<Option<Self>> {
        Self::of_size(conversion, BAND_PIXELS, context)
    }

    fn of_size(
        conversion: &'a Conversion,
        pixels: usize,
        context: &Context,
    ) -> Result<Option<Self>> {
        let Plan { needed, start, steps } = conversion.plan();
        let is_late = |(step, _): &(Step, _)| matches!(step, Step::Pad(_) | Step::Finish(_));
        let early = &steps[..steps.iter().position(is_late).unwrap_or(steps.len())];
        let goes_by_rows = |(step, _): &(Step, _)| match step {
            // Floats are scaled by the range of the whole frame.
            Step::Color => !is_float(&start.dtype),
            step => matches!(step, Step::Resize(_)),
        };
        let (shrunk, input) =
            (early.last().map_or(start, |(_, picture)| picture), conversion.input());
        let is_smaller = shrunk.height * shrunk.width <= input.height * input.width / 2;
        if !(is_smaller && early.iter().all(goes_by_rows)) {
            return Ok(None);
        }
        let band_height = (pixels / needed.width).saturating_mul(shrunk.height) / needed.height;
        let band_height = band_height.clamp(1, shrunk.height);
        let mut bands = Self {
            conversion,
            early,
            shrunk,
            made: context.allocate(shrunk.byte_len()?)?,
            band_height,
            band: 0..band_height,
            window: Buffer::zeroed(0)?,
            next_row: conversion.input_region().top,
        };
        let tops = (0..shrunk.height).step_by(band_height);
        let height = tops.map(|top| bands.reach(&bands.band_at(top)).len()).max().unwrap_or(0);
        bands.window = context.allocate(height * bands.row_len())?;
        Ok(Some(bands))
    }

    fn band_at(&self, top: usize) -> Range<usize> {
        top..self.shrunk.height.min(top + self.band_height)
    }

    fn row_len(&self) -> usize {
        self.conversion.needed().width * self.conversion.stored().pixel_len()
    }

    /// The stored rows that `band` draws on.
    fn reach(&self, band: &Range<usize>) -> Range<usize> {
        let top = self.conversion.needed().top;
        let Some((Step::Resize([down, _]), _)) = self.early.last() else {
            return top + band.start..top + band.end;
        };
        let (first, reach) = (down.reach().start, narrowed(down, band).reach());
        top + (reach.start - first)..top + (reach.end - first)
    }

    /// Takes the next rows.
    pub(crate) fn push(&mut self, rows: &[u8], context: &Context) -> Result<()> {
        let (input, row_len) = (self.conversion.input_region(), self.row_len());
        let pixel_len = self.conversion.stored().pixel_len();
        let left = (self.conversion.needed().left - input.left) * pixel_len;
        for row in rows.chunks_exact(input.width * pixel_len) {
            if self.band.is_empty() {
                break;
            }
            let mut reach = self.reach(&self.band);
            if let Some(slot) = self.next_row.checked_sub(reach.start) {
                self.window[slot * row_len..][..row_len].copy_from_slice(&row[left..][..row_len]);
            }
            self.next_row += 1;
            while reach.end <= self.next_row {
                self.convert(reach.len(), context)?;
                self.band = self.band_at(self.band.end);
                if self.band.is_empty() {
                    break;
                }
                let next = self.reach(&self.band);
                let shared =
                    next.start.min(self.next_row) - reach.start..self.next_row - reach.start;
                self.window.copy_within(shared.start * row_len..shared.end * row_len, 0);
                reach = next;
            }
        }
        Ok(())
    }

    /// Makes the band out of the first `height` rows of the window.
    fn convert(&mut self, height: usize, context: &Context) -> Result<()> {
        context.check_interrupt()?;
        let band = &self.band;
        let for_band = |(step, picture): &(Step, Picture)| match step {
            Step::Resize([down, across]) => (
                Step::Resize([narrowed(down, band), across.clone()]),
                Picture { height: band.len(), ..picture.clone() },
            ),
            step => (step.clone(), Picture { height, ..picture.clone() }),
        };
        let start = Picture { height, ..self.conversion.plan().start.clone() };
        let steps = self.early.iter().map(for_band).collect();
        let (input, row_len) =
            (&self.window[..start.byte_len()?], self.made.len() / self.shrunk.height);
        let output = &mut self.made[band.start * row_len..band.end * row_len];
        self.conversion.run_plan(whole(start, steps), input, output, context)
    }

    /// Takes the remaining steps, once every row has come.
    pub(crate) fn finish(self, output: &mut [u8], context: &Context) -> Result<()> {
        if !self.band.is_empty() {
            return Err(Error::invalid("the decoder gave too few rows"));
        }
        let late = self.conversion.plan().steps[self.early.len()..].to_vec();
        self.conversion.run_plan(whole(self.shrunk.clone(), late), &self.made, output, context)
    }
}

fn narrowed(down: &Kernel, band: &Range<usize>) -> Kernel {
    let top = down.kept.start;
    Kernel::new(down.filter, down.from, down.to, top + band.start..top + band.end)
}

fn whole(start: Picture, steps: Vec<(Step, Picture)>) -> Plan {
    Plan { needed: Region::whole(&start), start, steps }
}

#[cfg(test)]
mod tests {
    use zt_core::DType;

    use super::*;
    use crate::{Color, Filter, Model, Transform};

    #[test]
    fn bands_of_any_height_give_what_the_whole_picture_does() -> Result<()> {
        let (context, plain) = (Context::new(), Transform::new());
        let mut transforms =
            vec![plain.crop(20, 5, 30, 17), plain.color(Color::Gray).center_crop(9, 70)];
        for filter in [Filter::Nearest, Filter::Bilinear, Filter::Lanczos] {
            let plain = plain.filter(filter);
            transforms.extend([
                plain.resize(13, 11),
                plain.resize(7, 60),
                plain.resize(150, 5),
                plain.resize(97, 8).color(Color::Rgb).channels_first(true),
                plain.crop(11, 3, 70, 50).resize(20, 20).center_crop(12, 24),
            ]);
        }
        let palette = Model::Palette((0..=255).map(|i| [i, 255 - i, i / 2, i | 1]).collect());
        for (dtype, model) in
            [(DType::U8, palette), (DType::U8, Model::Rgb), (DType::U16, Model::Rgba)]
        {
            let picture = Picture::new(97, 61, dtype, model);
            let mut pixels = Buffer::zeroed(picture.byte_len()?)?;
            pixels.iter_mut().zip(0_usize..).for_each(|(byte, at)| *byte = (at * at / 7) as u8);
            for (&transform, size) in transforms.iter().flat_map(|it| [(it, 1), (it, 1500)]) {
                let conversion = Conversion::new(&picture, transform)?;
                let len = conversion.dtype().byte_len(&conversion.shape())?;
                let (mut expected, mut found) = (Buffer::zeroed(len)?, Buffer::zeroed(len)?);
                conversion.apply(&pixels, &mut expected, &context)?;
                let mut bands = Bands::of_size(&conversion, size, &context)?.expect("it shrinks");
                bands.push(&pixels, &context)?;
                bands.finish(&mut found, &context)?;
                assert!(*found == *expected, "{transform:?} in bands of {size}");
            }
        }
        Ok(())
    }
}
