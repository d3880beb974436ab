//! Takes a frame of encapsulated pixel data to its codec (PS3.5 section 8.2).

use zt_core::{Context, DType, Result, Source};
use zt_deflate::{Stream, Wrapper};
use zt_image::embedded::{Jpeg2000Stream, JpegColor, JpegStream};
use zt_jpeg_ls::JpegLsStream;

use crate::fragments::CodedFrame;
use crate::inflate::read_up_to_cut;
use crate::native::{self, Words};
use crate::pixels::Pixels;
use crate::syntax::{self, Codec};
use crate::{rle, samples};

/// What a codec has left in a frame.
pub(crate) struct Decoded {
    /// How many bits of each sample count.
    pub(crate) bits: u32,
    pub(crate) is_ybr: bool,
    /// After damage, the rows at the top that are right.
    pub(crate) intact: usize,
}

pub(crate) fn decode(
    codec: Codec,
    CodedFrame { data, is_cut }: CodedFrame,
    pixels: &Pixels,
    output: &mut [u8],
    decoded: &mut Decoded,
    context: &Context,
) -> Result<()> {
    let intact = &mut decoded.intact;
    match codec {
        Codec::Uncompressed | Codec::Deflate => {
            let read = |_, bytes: &mut [u8]| match codec {
                Codec::Deflate => read_up_to_cut(Stream::new(Wrapper::Raw, &data[..]), bytes),
                _ => read_up_to_cut(&data[..], bytes),
            };
            // A whole frame that is too short is misdescribed, and none of its rows is sure.
            let intact = if is_cut { intact } else { &mut 0 };
            native::decode(pixels, Words::LITTLE, 0, read, output, intact, context)
        }
        Codec::Rle => rle::decode(&data, is_cut, pixels, output, intact, context),
        Codec::Jpeg => jpeg(&data, pixels, output, decoded, context),
        Codec::JpegLs => {
            let stream = JpegLsStream::new(&data)?;
            decoded.bits = stream.precision();
            pixels.check_coded(stream.shape(), decoded.bits)?;
            widened(decoded.bits, pixels, output, context, |samples| stream.decode(samples, intact))
        }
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
    data: &[u8],
    pixels: &Pixels,
    output: &mut [u8],
    decoded: &mut Decoded,
    context: &Context,
) -> Result<()> {
    let stream = JpegStream::new(data)?;
    let shape = [stream.height(), stream.width(), stream.components()];
    pixels.check_coded(shape, stream.precision())?;
    if pixels.channels == 3 {
        decoded.is_ybr =
            stream.declared_color().map_or(decoded.is_ybr, |color| color == JpegColor::FromYcc);
    }
    let converts =
        pixels.dtype == DType::U8 && pixels.bits_stored == 8 && std::mem::take(&mut decoded.is_ybr);
    let color = if converts { JpegColor::FromYcc } else { JpegColor::Stored };
    widened(stream.precision(), pixels, output, context, |samples| {
        stream.decode_by_rows(color, samples, &mut decoded.intact, context)
    })
}

/// Runs a codec that writes the fewest bytes for `precision`, where the data set allocates more.
fn widened(
    precision: u32,
    pixels: &Pixels,
    output: &mut [u8],
    context: &Context,
    decode: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let size = precision.div_ceil(8) as usize;
    if size == pixels.sample_size {
        return decode(output);
    }
    let mut narrow = context.allocate(pixels.frame_samples() * size)?;
    let outcome = decode(&mut narrow);
    let values = narrow.chunks_exact(size).map(|sample| match *sample {
        [first, second] => u16::from_ne_bytes([first, second]),
        _ => sample[0].into(),
    });
    samples::widen(values, output, pixels.sample_size);
    outcome
}
