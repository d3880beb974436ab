//! Takes each frame to its codec, and its samples to their final values.

use std::io::Read;

use flate2::bufread::DeflateDecoder;
use zt_core::codec::Layout;
use zt_core::{ByteOrder, Bytes, Context, DType, Entry, Error, Result, Source};
use zt_image::embedded::{Jpeg2000Stream, JpegColor, JpegStream};

use crate::data_set::DataSet;
use crate::fragments::Fragments;
use crate::inflate::Inflater;
use crate::native::{self, Words};
use crate::pixels::{Photometric, Pixels};
use crate::syntax::{self, Codec, Syntax};
use crate::{jpeg_ls, rle, samples};

enum Storage {
    Native { body: Source, offset: u64, words: Words },
    Deflated { body: Inflater, offset: u64 },
    Encapsulated { fragments: Fragments, codec: Codec },
}

/// What a codec has left in a frame.
struct Decoded {
    /// How many bits of each sample count.
    bits: u32,
    is_ybr: bool,
}

pub(crate) struct Frames {
    pub(crate) pixels: Pixels,
    storage: Storage,
}

impl Frames {
    pub(crate) fn new(data_set: &DataSet) -> Result<Self> {
        let mut pixels = Pixels::read(data_set)?;
        let (body, offset) = (data_set.body.clone(), data_set.pixel_offset);
        let storage = match data_set.syntax {
            Syntax::Native(order) => {
                let in_words = pixels.sample_size == 1 && data_set.pixel_data.vr == Some(*b"OW");
                let words = Words { order, swapped_pairs: in_words && order == ByteOrder::Big };
                Storage::Native { body, offset, words }
            }
            Syntax::Deflated => Storage::Deflated { body: Inflater::new(body), offset },
            Syntax::Encapsulated(codec) => {
                let fragments = Fragments::new(data_set, pixels.frames)?;
                pixels.frames = fragments.frames();
                Storage::Encapsulated { fragments, codec }
            }
        };
        Ok(Self { pixels, storage })
    }

    /// An entry of `shape` that needs no decoder, if the file holds the array as it is.
    pub(crate) fn raw(&self, shape: &[usize]) -> Option<Entry> {
        let Storage::Native { body, offset, words } = &self.storage else { return None };
        let pixels = &self.pixels;
        let is_whole = pixels.bits_stored as usize == 8 * pixels.sample_size;
        if !is_whole
            || pixels.planar
            || pixels.photometric == Photometric::Ybr
            || words.swapped_pairs
        {
            return None;
        }
        let layout = Layout::new(body.clone()).offset(*offset).byte_order(words.order);
        Entry::raw("image", pixels.dtype.clone(), shape, layout).ok()
    }

    pub(crate) fn decode(&self, index: usize, output: &mut [u8], context: &Context) -> Result<()> {
        let pixels = &self.pixels;
        let mut decoded =
            Decoded { bits: pixels.bits_stored, is_ybr: pixels.photometric == Photometric::Ybr };
        match &self.storage {
            Storage::Native { body, offset, words } => {
                let read = |at, bytes: &mut [u8]| body.read_at(offset + at, bytes);
                native::decode(pixels, *words, index, read, output, context)?;
            }
            Storage::Deflated { body, offset } => {
                let read = |at, bytes: &mut [u8]| body.read_at(offset + at, bytes);
                native::decode(pixels, Words::LITTLE, index, read, output, context)?;
            }
            Storage::Encapsulated { codec: Codec::Other(name), .. } => {
                return Err(syntax::refuse(name));
            }
            Storage::Encapsulated { fragments, codec } => {
                self.decompress(
                    *codec,
                    fragments.read(index, context)?,
                    output,
                    &mut decoded,
                    context,
                )?;
            }
        }
        samples::trim(output, pixels, decoded.bits);
        if decoded.is_ybr {
            if !matches!(pixels.dtype, DType::U8 | DType::U16) {
                return Err(Error::unsupported(format!(
                    "YBR pixels of {} are not read",
                    pixels.dtype
                )));
            }
            samples::ybr_to_rgb(output, pixels);
        }
        Ok(())
    }

    fn decompress(
        &self,
        codec: Codec,
        data: Bytes,
        output: &mut [u8],
        decoded: &mut Decoded,
        context: &Context,
    ) -> Result<()> {
        let pixels = &self.pixels;
        let uncompressed = |stream: &mut dyn Read, output: &mut [u8]| {
            let read = |_, bytes: &mut [u8]| stream.read_exact(bytes).map_err(Error::from_codec);
            native::decode(pixels, Words::LITTLE, 0, read, output, context)
        };
        match codec {
            Codec::Uncompressed => uncompressed(&mut &data[..], output),
            Codec::Deflate => uncompressed(&mut DeflateDecoder::new(&data[..]), output),
            Codec::Rle => rle::decode(&data, pixels, output, context),
            Codec::Jpeg => self.jpeg(&data, output, decoded, context),
            Codec::JpegLs => jpeg_ls::decode(&data, pixels, output).map(|bits| decoded.bits = bits),
            Codec::Jpeg2000 => {
                let stream = Jpeg2000Stream::parse(&Source::from_bytes(data), context)?;
                pixels.check_coded(stream.shape(), stream.bits())?;
                // The data set, not the codestream, has the last word on the sign.
                decoded.bits = stream.bits();
                decoded.is_ybr |= stream.is_ycbcr() && pixels.channels == 3;
                stream.decode_into(output, context)
            }
            Codec::Other(name) => Err(syntax::refuse(name)),
        }
    }

    fn jpeg(
        &self,
        data: &[u8],
        output: &mut [u8],
        decoded: &mut Decoded,
        context: &Context,
    ) -> Result<()> {
        let pixels = &self.pixels;
        let stream = JpegStream::new(data)?;
        pixels.check_coded(
            [stream.height(), stream.width(), stream.components()],
            stream.precision(),
        )?;
        if pixels.channels == 3 {
            decoded.is_ybr =
                stream.declared_color().map_or(decoded.is_ybr, |color| color == JpegColor::FromYcc);
        }
        let size = stream.precision().div_ceil(8) as usize;
        if size == pixels.sample_size {
            let converts = pixels.dtype == DType::U8
                && pixels.bits_stored == 8
                && std::mem::take(&mut decoded.is_ybr);
            return stream.decode(
                if converts { JpegColor::FromYcc } else { JpegColor::Stored },
                output,
                context,
            );
        }
        let mut narrow = context.allocate(pixels.frame_samples() * size)?;
        stream.decode(JpegColor::Stored, &mut narrow, context)?;
        let values = narrow.chunks_exact(size).map(|sample| match *sample {
            [first, second] => u16::from_ne_bytes([first, second]),
            _ => sample[0].into(),
        });
        samples::spread(values, output, pixels.sample_size, 1);
        Ok(())
    }
}
