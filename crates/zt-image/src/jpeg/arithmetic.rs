//! Arithmetic-coded frames (annex D), through zune-jpeg.

use zt_core::{Context, Error, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::color::Mixing;
use super::scans::{ScanEnd, Scans, Step};
use super::segments;

pub(super) fn decode(
    scans: &Scans<'_>,
    mixing: Mixing,
    pixels: &mut [u8],
    context: &Context,
) -> Result<()> {
    // D.2.6: the decoder supplies zeros once the data ends, so any prefix of a scan is valid and
    // only the end marker shows that the last is whole.
    scans.for_each(context, |_, _, data| {
        Ok(Step::Finish(ScanEnd { len: segments::scan_len(data), is_exact: false }))
    })?;
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(scans.data), options);
    decoder.decode_headers().map_err(Error::damaged)?;
    if let Some(stored) = decoder.input_colorspace() {
        decoder.set_options(options.jpeg_set_out_colorspace(stored));
    }
    if decoder.output_buffer_size() != Some(pixels.len()) {
        return Err(Error::unsupported("arithmetic JPEG with these components is not read"));
    }
    decoder.decode_into(pixels).map_err(Error::damaged)?;
    mixing.mix_in_place(pixels);
    Ok(())
}
