//! Writes every frame whole, so that none is merged with its neighbour and any can be read alone.

use std::io::{Seek, SeekFrom, Write};

use zt_core::codec::{Buffer, Sink};
use zt_core::{Archive, Context, DType, Error, Result};

use super::container::{
    ANIMATED, CHUNK_HEADER_LEN, EXTENDED_LEN, HAS_ALPHA, LOSSLESS_ALPHA, REPLACES, RIFF_HEADER_LEN,
};
use super::libwebp;
use crate::raster::{Capacity, Raster, check_quality};

const CAPACITY: Capacity = Capacity {
    format: "WebP",
    max_side: libwebp::MAX_SIDE,
    max_frames: usize::MAX,
    cmyk: false,
    samples: &[(DType::U8, &[1, 2, 3, 4])],
};

/// The payload of `ANIM`: a transparent background, and looping for ever.
const LOOP_FOREVER: [u8; 6] = [0; 6];
const MAX_MILLISECONDS: f64 = 0xff_ffff as f64;

pub(super) fn write(
    archive: &Archive,
    quality: Option<u8>,
    fps: Option<f64>,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    check_quality(quality)?;
    let raster = Raster::new(archive, &CAPACITY)?.with_fps(fps)?;
    let (is_animated, has_alpha) = (raster.count > 1, raster.model.has_alpha());
    let size = [u24(raster.width - 1), u24(raster.height - 1)];
    sink.write_all(b"RIFF\0\0\0\0WEBP")?;
    if is_animated || (has_alpha && quality.is_some()) {
        let flags = if is_animated { ANIMATED } else { 0 } | if has_alpha { HAS_ALPHA } else { 0 };
        write_chunk(sink, b"VP8X", &[&[flags, 0, 0, 0], size.as_flattened()])?;
    }
    if is_animated {
        write_chunk(sink, b"ANIM", &[&LOOP_FOREVER])?;
    }
    for (number, pixels) in raster.frames()?.enumerate() {
        let mut argb = to_argb(&pixels?, raster.channels())?;
        let mut file = libwebp::encode(&mut argb, raster.width, quality, context)?;
        let chunks = picture_chunks(&mut file, has_alpha);
        if is_animated {
            let (origin, duration) = ([0; 6], milliseconds(raster.delay(number, Some(1000.0)))?);
            let parts = [&origin, size.as_flattened(), &duration, &[REPLACES], chunks];
            write_chunk(sink, b"ANMF", &parts)?;
        } else {
            sink.write_all(chunks)?;
        }
    }
    let riff_len = stated_len(sink.stream_position()? - CHUNK_HEADER_LEN as u64)?;
    sink.seek(SeekFrom::Start(4))?;
    Ok(sink.write_all(&riff_len)?)
}

fn to_argb(pixels: &[u8], channels: usize) -> Result<Buffer> {
    fn map<const N: usize>(pixels: &[u8], argb: impl Fn([u8; N]) -> [u8; 4]) -> Result<Buffer> {
        let mut words = Buffer::zeroed(pixels.len() / N * 4)?;
        for (word, &pixel) in words.as_chunks_mut().0.iter_mut().zip(pixels.as_chunks().0) {
            *word = u32::from_be_bytes(argb(pixel)).to_ne_bytes();
        }
        Ok(words)
    }
    match channels {
        1 => map(pixels, |[gray]| [u8::MAX, gray, gray, gray]),
        2 => map(pixels, |[gray, alpha]| [alpha, gray, gray, gray]),
        3 => map(pixels, |[red, green, blue]| [u8::MAX, red, green, blue]),
        _ => map(pixels, |[red, green, blue, alpha]| [alpha, red, green, blue]),
    }
}

/// The chunks of a `file` from libwebp that hold the picture.
fn picture_chunks(file: &mut [u8], has_alpha: bool) -> &[u8] {
    let chunks = &mut file[RIFF_HEADER_LEN..];
    if chunks.starts_with(b"VP8X") {
        return &chunks[CHUNK_HEADER_LEN + EXTENDED_LEN..];
    }
    // libwebp clears this hint if every pixel is opaque, and the array would lose a channel.
    if has_alpha && chunks.starts_with(b"VP8L") {
        chunks[CHUNK_HEADER_LEN + 4] |= LOSSLESS_ALPHA;
    }
    chunks
}

/// The `parts` must add up to an even length.
fn write_chunk(sink: &mut Sink<'_>, name: &[u8; 4], parts: &[&[u8]]) -> Result<()> {
    sink.write_all(name)?;
    sink.write_all(&stated_len(parts.iter().map(|part| part.len() as u64).sum())?)?;
    Ok(parts.iter().try_for_each(|part| sink.write_all(part))?)
}

fn stated_len(len: u64) -> Result<[u8; 4]> {
    let too_long = |_| Error::unsupported("WebP cannot hold more than 4 GiB; write APNG or TIFF");
    u32::try_from(len).map(u32::to_le_bytes).map_err(too_long)
}

fn milliseconds(seconds: f64) -> Result<[u8; 3]> {
    let milliseconds = (seconds * 1000.0).round();
    if (0.0..=MAX_MILLISECONDS).contains(&milliseconds) {
        return Ok(u24(milliseconds as usize));
    }
    Err(Error::unsupported(format!("WebP cannot hold a delay of {seconds} seconds")))
}

fn u24(value: usize) -> [u8; 3] {
    let [bytes @ .., _] = (value as u32).to_le_bytes();
    bytes
}
