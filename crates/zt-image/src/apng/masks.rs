//! Frames of one channel as a stack of masks, with the frames on the last axis.

use std::sync::Arc;

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Entry, Error, Integrity, Result};

use super::canvas::Film;
use zt_picture::Player;
use zt_picture::{Conversion, Transform};

pub(super) fn entry(film: Arc<Film>, transform: Transform) -> Result<Entry> {
    let conversion = Conversion::new(&film.picture, transform)?;
    let [height, width, channels] = conversion.shape();
    if channels != 1 {
        return Err(Error::invalid(format!(
            "a mask has one channel, not {channels}; read it with the colour gray or index"
        )));
    }
    let (dtype, attributes) = (conversion.dtype().clone(), conversion.attributes());
    let count = film.delays().len();
    let masks = Masks { film, conversion, count };
    Ok(Entry::decoded("image", dtype, &[height, width, count], masks)?.with_attributes(attributes))
}

struct Masks {
    film: Arc<Film>,
    conversion: Conversion,
    count: usize,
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
                1 => spread::<1>(&mask, index, self.count, stack),
                _ => spread::<2>(&mask, index, self.count, stack),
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
