//! Finds each frame, brings its samples to their final values, and salvages what is damaged.

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, DType, Entry, Error, Result, Source};

use crate::compressed::{self, Decoded};
use crate::data_set::DataSet;
use crate::fragments::Fragments;
use crate::inflate::Inflater;
use crate::native::{self, Words};
use crate::pixels::{Photometric, Pixels};
use crate::samples;
use crate::syntax::{self, Codec, Syntax};

enum Storage {
    /// As much of the pixel data as the file has.
    Native {
        data: Source,
        words: Words,
    },
    Deflated {
        body: Inflater,
        offset: u64,
        len: u64,
    },
    Encapsulated {
        fragments: Fragments,
        codec: Codec,
    },
}

pub(crate) struct Frames {
    pub(crate) pixels: Pixels,
    storage: Storage,
}

impl Frames {
    pub(crate) fn new(data_set: &DataSet, context: &Context) -> Result<Self> {
        let mut pixels = Pixels::read(data_set, context)?;
        let (body, offset) = (data_set.body.clone(), data_set.pixel_offset);
        let len = data_set.pixel_data.len.unwrap_or(0);
        let storage = match data_set.syntax {
            Syntax::Native(order) => {
                let in_words = pixels.sample_size == 1 && data_set.pixel_data.vr == Some(*b"OW");
                let words = Words { order, swapped_pairs: in_words && order == ByteOrder::Big };
                // The length should be even (PS3.5 7.1.1), and words are read whole.
                let len = len.next_multiple_of(if words.swapped_pairs { 2 } else { 1 });
                Storage::Native { data: body.slice(offset, len.min(body.size() - offset))?, words }
            }
            Syntax::Deflated => Storage::Deflated { body: Inflater::new(body), offset, len },
            Syntax::Encapsulated(codec) => {
                let fragments = Fragments::new(data_set, codec, pixels.frames)?;
                pixels.frames = fragments.frames();
                Storage::Encapsulated { fragments, codec }
            }
        };
        Ok(Self { pixels, storage })
    }

    /// An entry that needs no decoder, if the file holds the array as it is.
    pub(crate) fn raw(&self, shape: &[usize]) -> Option<Entry> {
        let Storage::Native { data, words } = &self.storage else { return None };
        let pixels = &self.pixels;
        let is_whole = pixels.bits_stored as usize == 8 * pixels.sample_size;
        if !is_whole
            || pixels.planar
            || pixels.photometric == Photometric::Ybr
            || words.swapped_pairs
            || 8 * data.size() < pixels.frame_bits() * pixels.frames as u64
        {
            return None;
        }
        let layout = Layout::new(data.clone()).byte_order(words.order);
        Entry::raw("image", pixels.dtype.clone(), shape, layout).ok()
    }

    /// Why no frame can be decoded, if their codec is not read.
    pub(crate) fn obstacle(&self) -> Option<Error> {
        match self.storage {
            Storage::Encapsulated { codec: Codec::Other(name), .. } => Some(syntax::refuse(name)),
            _ => None,
        }
    }

    /// Decodes one of several frames. Under salvage, what is lost of it becomes zeros.
    pub(crate) fn decode(&self, index: usize, output: &mut [u8], context: &Context) -> Result<()> {
        let Pixels { height, frames, .. } = self.pixels;
        let (present, mut intact) = (self.frames_begun(context)?, 0);
        if index >= present {
            let error = Error::damaged("cut short: the pixel data stops before its last frame");
            context.salvage(error, format_args!("frames {present} to {} are zeros", frames - 1))?;
        } else if let Err(error) = self.decode_by_rows(index, output, &mut intact, context) {
            let last = height - 1;
            intact = intact.min(last);
            context.salvage(
                error,
                format_args!("in frame {index}, rows {intact} to {last} are zeros"),
            )?;
        } else {
            return Ok(());
        }
        let row_len = output.len() / height;
        output[intact * row_len..].fill(0);
        Ok(())
    }

    /// How many frames start before the file ends, as far as that is known without decoding.
    fn frames_begun(&self, context: &Context) -> Result<usize> {
        match &self.storage {
            Storage::Native { data, .. } => {
                Ok((8 * data.size()).div_ceil(self.pixels.frame_bits().max(1)) as usize)
            }
            Storage::Deflated { .. } => Ok(self.pixels.frames),
            Storage::Encapsulated { fragments, .. } => fragments.frames_begun(context),
        }
    }

    /// After damage, `intact` is the number of rows at the top of `output` that are right.
    pub(crate) fn decode_by_rows(
        &self,
        index: usize,
        output: &mut [u8],
        intact: &mut usize,
        context: &Context,
    ) -> Result<()> {
        let pixels = &self.pixels;
        let is_ybr = pixels.photometric == Photometric::Ybr;
        let mut decoded = Decoded { bits: pixels.bits_stored, is_ybr, intact: 0 };
        let rows = &mut decoded.intact;
        let outcome = match &self.storage {
            Storage::Native { data, words } => {
                let read = |at, bytes: &mut [u8]| {
                    let bytes = up_to(bytes, at, data.size());
                    data.read_at(at.min(data.size()), bytes).map(|()| bytes.len())
                };
                native::decode(pixels, *words, index, read, output, rows, context)
            }
            Storage::Deflated { body, offset, len } => {
                let read = |at, bytes: &mut [u8]| body.read_at(offset + at, up_to(bytes, at, *len));
                native::decode(pixels, Words::LITTLE, index, read, output, rows, context)
            }
            Storage::Encapsulated { fragments, codec } => {
                let frame = fragments.read(index, context)?;
                compressed::decode(*codec, frame, pixels, output, &mut decoded, context)
            }
        };
        *intact = if outcome.is_ok() { pixels.height } else { decoded.intact };
        let row_len = output.len() / pixels.height;
        let output = &mut output[..*intact * row_len];
        samples::trim(output, pixels, decoded.bits);
        if decoded.is_ybr {
            if !matches!(pixels.dtype, DType::U8 | DType::U16) {
                let dtype = &pixels.dtype;
                return Err(Error::unsupported(format!("YBR pixels of {dtype} are not read")));
            }
            samples::ybr_to_rgb(output, pixels);
        }
        outcome
    }
}

/// As much of `bytes`, which are to be read from `offset`, as lies before `end`.
fn up_to(bytes: &mut [u8], offset: u64, end: u64) -> &mut [u8] {
    let len = end.saturating_sub(offset).min(bytes.len() as u64);
    &mut bytes[..len as usize]
}
