//! Frames of one channel as a stack of masks, with the frames on the last axis.

use std::sync::Arc;

use zt_core::Axis::{Channel, Height, Width};
use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Entry, Error, Integrity, Result};
use zt_picture::{Conversion, Missing, Player, Request, Transform};

use super::canvas::Film;

/// The masks are the channels of one picture. [`Transform::frame`] gives one of them alone.
pub(super) fn entry(film: Arc<Film>, transform: Transform, context: &Context) -> Result<Entry> {
    let (request, whole) = (Request::of(transform), film.delays().len());
    match film.missing.clone() {
        Some(Missing { error, .. }) if whole == 0 => return Err(error),
        Some(Missing { error, .. }) if request.frame.is_none_or(|index| index >= whole) => {
            context.salvage(error, format_args!("it ends after mask {}", whole - 1))?;
        }
        _ => {}
    }
    let conversion = Conversion::new(&film.picture, transform)?;
    let [height, width, channels] = conversion.shape();
    if channels != 1 {
        return Err(Error::invalid(format!(
            "a mask has one channel, not {channels}; read it with the colour gray or index"
        )));
    }
    if request.frame.is_some() {
        return film.entry(transform, context);
    }
    let (dtype, attributes) = (conversion.dtype().clone(), conversion.attributes());
    let is_planar = request.channels_first;
    let (shape, axes): (_, &[_]) = if is_planar {
        ([whole, height, width], &[Channel, Height, Width])
    } else {
        ([height, width, whole], &[Height, Width, Channel])
    };
    let masks = Masks { film, conversion, count: whole, is_planar };
    Ok(Entry::decoded("image", dtype, &shape, masks)?.with_axes(axes).with_attributes(attributes))
}

struct Masks {
    film: Arc<Film>,
    conversion: Conversion,
    count: usize,
    is_planar: bool,
}

impl Decoder for Masks {
    fn selectable_axes(&self) -> usize {
        0
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let stack = output.bytes()?;
        let mut canvas = self.film.play(context)?;
        let mut mask = context.allocate(stack.len() / self.count)?;
        for index in 0..self.count {
            context.check_interrupt()?;
            self.conversion.apply(canvas.advance(context)?, &mut mask, context)?;
            match self.conversion.dtype().size() {
                _ if self.is_planar => {
                    stack[index * mask.len()..][..mask.len()].copy_from_slice(&mask)
                }
                1 => spread::<1>(&mask, index, self.count, stack),
                2 => spread::<2>(&mask, index, self.count, stack),
                4 => spread::<4>(&mask, index, self.count, stack),
                _ => spread::<8>(&mask, index, self.count, stack),
            }
        }
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        let mut canvas = self.film.play(context)?;
        (0..self.count).try_for_each(|_| canvas.advance(context).map(drop))?;
        Ok(Integrity::Checksummed)
    }
}

fn spread<const N: usize>(mask: &[u8], index: usize, count: usize, stack: &mut [u8]) {
    let pixels = stack.as_chunks_mut::<N>().0.chunks_exact_mut(count);
    pixels.zip(mask.as_chunks().0).for_each(|(pixel, sample)| pixel[index] = *sample);
}
