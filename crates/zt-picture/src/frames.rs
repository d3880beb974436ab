//! Entries of stills, and of frames that decode in any order.

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Axis, Context, Entry, Error, Integrity, Result};

use crate::picture::Picture;
use crate::transform::{Conversion, Transform};

/// Smaller selections are decoded before another thread would have started.
const PARALLEL_BYTES: usize = 256 << 10;

impl Picture {
    /// The entry `image` of a still. `decode` writes every byte of a buffer of
    /// [`byte_len`](Self::byte_len) bytes that is aligned for the samples.
    ///
    /// # Errors
    /// If the picture is empty or impossibly large, or `transform` does not apply to it.
    pub fn still(
        &self,
        transform: Transform,
        decode: impl Fn(&mut [u8], &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        self.frames(transform, 1, move |_, pixels, context| decode(pixels, context))
    }

    /// The entry `image` of `count` independent frames; one frame is a still. `decode` gets the
    /// index of a frame and a buffer as in [`still`](Self::still), on several threads at once.
    ///
    /// # Errors
    /// As [`still`](Self::still), or if there are no frames.
    pub fn frames(
        &self,
        transform: Transform,
        count: usize,
        decode: impl Fn(usize, &mut [u8], &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let stack = Stack::new(self, transform, count)?;
        stack.entry(Frames { stack: stack.clone(), decode })
    }
}

/// Frames of one picture, seen as an array.
#[derive(Clone, Debug)]
pub struct Stack {
    pub conversion: Conversion,
    pub count: usize,
}

impl Stack {
    pub fn new(picture: &Picture, transform: Transform, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::damaged("there are no frames"));
        }
        Ok(Self { conversion: Conversion::new(picture, transform)?, count })
    }

    pub fn entry(&self, decoder: impl Decoder + 'static) -> Result<Entry> {
        let [height, width, channels] = self.conversion.shape();
        let (shape, axes): (&[usize], &[Axis]) = match (self.count, channels) {
            (1, 1) => (&[height, width], &[Height, Width]),
            (1, _) => (&[height, width, channels], &[Height, Width, Channel]),
            _ => (&[self.count, height, width, channels], &[Frame, Height, Width, Channel]),
        };
        let entry = Entry::decoded("image", self.conversion.dtype().clone(), shape, decoder)?;
        Ok(entry.with_axes(axes).with_attributes(self.conversion.attributes()))
    }

    pub fn selectable_axes(&self) -> usize {
        usize::from(self.count > 1)
    }

    /// The index of each wanted frame, in ascending order, and where it goes.
    pub fn slots<'a>(
        &self,
        output: &'a mut Output<'_>,
    ) -> Result<impl ExactSizeIterator<Item = (usize, &'a mut [u8])> + Send + use<'a>> {
        let wanted: Vec<usize> =
            if self.count > 1 { output.rows().iter().collect() } else { vec![0] };
        let bytes = output.bytes()?;
        let frame_len = bytes.len() / wanted.len();
        Ok(wanted.into_iter().zip(bytes.chunks_exact_mut(frame_len)))
    }

    pub fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        let checksummed = self.conversion.stored().checksummed;
        Ok(if checksummed { Integrity::Checksummed } else { Integrity::Decoded })
    }
}

struct Frames<F> {
    stack: Stack,
    decode: F,
}

impl<F: Fn(usize, &mut [u8], &Context) -> Result<()> + Send + Sync> Decoder for Frames<F> {
    fn selectable_axes(&self) -> usize {
        self.stack.selectable_axes()
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let conversion = &self.stack.conversion;
        let mut slots = self.stack.slots(output)?;
        let decode = |(index, slot): (usize, &mut [u8])| {
            conversion.fill(slot, context, |stored| (self.decode)(index, stored, context))
        };
        if conversion.stored().byte_len()?.saturating_mul(slots.len()) < PARALLEL_BYTES {
            slots.try_for_each(decode)
        } else {
            context.for_each(slots, decode)
        }
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.stack.verify(verification)
    }
}
