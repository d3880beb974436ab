//! Arithmetic-coded frames (annex D), through zune-jpeg.

use zt_core::{Error, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::color::Mixing;
use super::header::Next;
use super::segments::{RST0, RST7};
use super::stream::JpegStream;

pub(super) fn decode(stream: &JpegStream<'_>, mixing: Mixing, pixels: &mut [u8]) -> Result<Next> {
    let end = stream.for_each_scan(|_, _, data| {
        let ends_scan = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0 | RST0..=RST7 | 0xFF);
        Ok(data.windows(2).position(ends_scan).unwrap_or(data.len()))
    })?;
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(stream.data), options);
    decoder.decode_headers().map_err(Error::damaged)?;
    if let Some(stored) = decoder.input_colorspace() {
        decoder.set_options(options.jpeg_set_out_colorspace(stored));
    }
    if decoder.output_buffer_size() != Some(pixels.len()) {
        return Err(Error::unsupported("arithmetic JPEG with these components is not read"));
    }
    decoder.decode_into(pixels).map_err(Error::damaged)?;
    mixing.mix_in_place(pixels);
    Ok(end)
}
