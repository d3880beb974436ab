//! Entries of stills, and of frames that decode in any order.

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Entry, Error, Index, Integrity, Result, Selection};

use crate::convert::Conversion;
use crate::picture::Picture;
use crate::transform::{Request, Transform};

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
        Conversion::new(self, transform)?.still(decode)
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
        stack.entry(Frames { stack: stack.clone(), decode: Box::new(decode) })
    }
}

impl Conversion {
    /// As [`Picture::still`], with a buffer for the [input](Self::with_input).
    ///
    /// # Errors
    /// If a frame other than the first is asked for, or the result is impossibly large.
    pub fn still(
        self,
        decode: impl Fn(&mut [u8], &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let stack = Stack { conversion: self, count: 1 };
        let decode = move |_, pixels: &mut [u8], context: &Context| decode(pixels, context);
        stack.entry(Frames { stack: stack.clone(), decode: Box::new(decode) })
    }
}

/// The entry `image`, with an axis of frames even if there is only one.
pub(crate) fn frames_entry(
    conversion: &Conversion,
    count: usize,
    decoder: impl Decoder + 'static,
) -> Result<Entry> {
    let shape = [&[count], &conversion.frame_shape()[..]].concat();
    let entry = Entry::decoded("image", conversion.dtype().clone(), &shape, decoder)?;
    let entry = entry.with_axes(conversion.frame_axes()).with_attributes(conversion.attributes());
    chosen_frame(entry, conversion.transform())
}

/// Narrows an entry of [converted frames](Conversion::frame_axes) to the one that
/// [`Transform::frame`] asks for, if any, and shapes it as a still.
///
/// # Errors
/// If there is no such frame.
pub fn chosen_frame(frames: Entry, transform: Transform) -> Result<Entry> {
    let request = Request::of(transform);
    let Some(index) = request.frame else { return Ok(frames) };
    let shape = frames.exact_shape()?;
    check_frame(index, shape.first().copied().unwrap_or(0))?;
    let mut indices = vec![Index::from(index)];
    if !request.channels_first && matches!(shape[..], [_, _, _, 1]) {
        indices.extend([Index::Ellipsis, Index::At(0)]);
    }
    frames.select(Selection::from_iter(indices))
}

fn check_frame(index: usize, count: usize) -> Result<()> {
    match count {
        _ if index < count => Ok(()),
        1 => Err(Error::invalid(format!("there is no frame {index}: the only one is frame 0"))),
        _ => {
            Err(Error::invalid(format!("there is no frame {index} among {count}, counted from 0")))
        }
    }
}

/// Frames of one picture, seen as an array.
#[derive(Clone, Debug)]
pub struct Stack {
    /// What becomes of each frame.
    pub conversion: Conversion,
    /// How many there are; one is a still.
    pub count: usize,
}

impl Stack {
    /// `count` frames of `picture`, each changed by `transform`.
    ///
    /// # Errors
    /// As [`Conversion::new`], or if there are no frames.
    pub fn new(picture: &Picture, transform: Transform, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::damaged("there are no frames"));
        }
        Ok(Self { conversion: Conversion::new(picture, transform)?, count })
    }

    /// The entry `image`, with its axes and attributes, that `decoder` fills by way of
    /// [`slots`](Self::slots).
    ///
    /// # Errors
    /// If the frame that the transform asks for is not there, or the shape is impossible.
    pub fn entry(&self, decoder: impl Decoder + 'static) -> Result<Entry> {
        let conversion = &self.conversion;
        if self.count > 1 {
            return frames_entry(conversion, self.count, decoder);
        }
        check_frame(Request::of(conversion.transform()).frame.unwrap_or(0), 1)?;
        let (shape, axes) = (conversion.frame_shape(), &conversion.frame_axes()[1..]);
        let rank = if shape[2] == 1 && !conversion.is_planar() { 2 } else { 3 };
        let entry = Entry::decoded("image", conversion.dtype().clone(), &shape[..rank], decoder)?;
        Ok(entry.with_axes(&axes[..rank]).with_attributes(conversion.attributes()))
    }

    /// What the decoder is to answer to [`Decoder::selectable_axes`].
    pub fn selectable_axes(&self) -> usize {
        usize::from(self.count > 1)
    }

    /// The index of each wanted frame, in ascending order, and where it goes.
    ///
    /// # Errors
    /// If the output cannot be allocated.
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

    /// Decodes everything, for [`Decoder::verify`].
    ///
    /// # Errors
    /// On damage.
    pub fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        Ok(self.conversion.stored().integrity())
    }
}

type Decode = dyn Fn(usize, &mut [u8], &Context) -> Result<()> + Send + Sync;

struct Frames {
    stack: Stack,
    decode: Box<Decode>,
}

impl Decoder for Frames {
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
