//! Strips and tiles that are whole images in another format.

use zt_core::{Bytes, Context, Error, Result};

use super::compression::{Codec, Compression};
use super::page::Page;
use super::tag::{self, photometric};
use crate::jpeg::{JpegColor, JpegStream};

const START_OF_JPEG: [u8; 2] = [0xFF, 0xD8];

/// Far above the four tables of each kind that a JPEG stream can use.
const LONGEST_TABLES: usize = 1 << 20;

/// Fills `output` with whole rows of the block whose bytes, `coded`, lie at `offset`. After
/// damage, `intact` is the number of rows at its top that are right.
pub(super) fn decode(
    page: &Page,
    codec: Codec,
    offset: u64,
    coded: Bytes,
    output: &mut [u8],
    intact: &mut usize,
    context: &Context,
) -> Result<()> {
    match codec {
        Codec::Jpeg => match &page.directory.bytes(tag::JPEG_TABLES, LONGEST_TABLES)?[..] {
            [] => jpeg(page, &JpegStream::new(&coded)?, output, intact, context),
            tables => {
                jpeg(page, &JpegStream::with_tables(tables, &coded)?, output, intact, context)
            }
        },
        Codec::OldJpeg => jpeg(
            page,
            &JpegStream::new(&old_jpeg(page, offset, coded)?)?.repeating_chroma(),
            output,
            intact,
            context,
        ),
        #[cfg(feature = "jpeg2000")]
        Codec::Jpeg2000 | Codec::Jpeg2000Ycbcr => {
            let source = zt_core::Source::from_bytes(coded);
            let stream = crate::embedded::Jpeg2000Stream::parse(&source, context)?;
            let decode = |samples: &mut [u8]| stream.decode_into(samples, context);
            crop(page, stream.shape(), output, context, decode)
        }
        #[cfg(feature = "webp")]
        Codec::Webp => webp(page, coded, output, context),
        _ => Err(obstacle(page).unwrap_or_else(mismatch)),
    }
}

/// Why the page's codec is not there, if it is not.
pub(super) fn obstacle(page: &Page) -> Option<Error> {
    let Compression::Image(codec) = page.compression else { return None };
    let name = page.compression.name();
    let is_built = match codec {
        Codec::Jpeg | Codec::OldJpeg => true,
        Codec::Jpeg2000 | Codec::Jpeg2000Ycbcr => cfg!(feature = "jpeg2000"),
        Codec::Webp => cfg!(feature = "webp"),
        Codec::Other(code) => {
            return Some(Error::unsupported(format!(
                "TIFF compression {code} ({name}) is not read; save the file with deflate or LZW"
            )));
        }
    };
    let lacking = || format!("TIFF with {name} compression needs the \"{name}\" feature");
    (!is_built).then(|| Error::unsupported(lacking()))
}

#[cfg(feature = "webp")]
fn webp(page: &Page, coded: Bytes, output: &mut [u8], context: &Context) -> Result<()> {
    use zt_core::{DType, Format, Source};

    use crate::{Color, Transform, Webp};

    // The encoder leaves out the opacity of a block that is opaque.
    let color = if page.block_channels() == 4 { Color::Rgba } else { Color::Rgb };
    let webp = Webp::new().transform(Transform::new().color(color));
    // The page, not the block, says which of its rows are lost.
    let archive = webp.open(&Source::from_bytes(coded), &context.clone().with_salvage(false))?;
    let image = archive.primary()?;
    let shape = image.exact_shape()?.try_into().ok().filter(|_| page.samples.dtype == DType::U8);
    let shape = shape.ok_or_else(mismatch)?;
    crop(page, shape, output, context, |samples| image.read_into_bytes(samples))
}

/// Whether the codec turns the page's YCbCr into RGB.
pub(super) fn gives_rgb(page: &Page) -> bool {
    matches!(page.compression, Compression::Image(Codec::Jpeg | Codec::OldJpeg))
        && page.photometric == photometric::YCBCR
        && page.block_channels() == 3
}

/// The page, not the stream's markers, says what the components are (Technical Note 2).
fn jpeg(
    page: &Page,
    stream: &JpegStream<'_>,
    output: &mut [u8],
    intact: &mut usize,
    context: &Context,
) -> Result<()> {
    if stream.precision().div_ceil(8) as usize != page.samples.dtype.size() {
        return Err(mismatch());
    }
    let color = if gives_rgb(page) { JpegColor::FromYcc } else { JpegColor::Stored };
    let shape = [stream.height(), stream.width(), stream.components()];
    crop(page, shape, output, context, |samples| {
        stream.decode_by_rows(color, samples, intact, context)
    })
}

/// The one layout of old-style JPEG that its writers agree on: a single, complete stream.
fn old_jpeg(page: &Page, offset: u64, coded: Bytes) -> Result<Bytes> {
    let stream = match page.directory.integer(tag::JPEG_INTERCHANGE_FORMAT)? {
        Some(start) if (1..offset).contains(&start) && page.blocks() == 1 => {
            page.directory.source.bytes(start, offset - start + coded.len() as u64)?
        }
        _ => coded,
    };
    if !stream.starts_with(&START_OF_JPEG) {
        return Err(Error::unsupported(
            "old-style JPEG in TIFF is read only as whole JPEG streams",
        ));
    }
    Ok(stream)
}

/// Decodes an image of `shape`, which for the last strip may be as tall as the others.
fn crop(
    page: &Page,
    [height, width, channels]: [usize; 3],
    output: &mut [u8],
    context: &Context,
    decode: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let rows = output.len() / page.block_row_len();
    if [width, channels] != [page.block_width, page.block_channels()] || height < rows {
        return Err(mismatch());
    }
    if height == rows {
        return decode(output);
    }
    let mut whole = context.allocate(height.saturating_mul(page.block_row_len()))?;
    let outcome = decode(&mut whole);
    output.copy_from_slice(&whole[..output.len()]);
    outcome
}

fn mismatch() -> Error {
    Error::damaged("the image in a strip or tile does not match the page")
}
