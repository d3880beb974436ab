//! Run-length encoded frames (PS3.5 annex G): one segment for each byte of a pixel.

use zt_core::{ByteOrder, Context, Error, Result};
use zt_image::embedded::expand_packbits;

use crate::pixels::Pixels;
use crate::samples;

const HEADER_LEN: usize = 64;

/// If `data` is known to be cut, `intact` becomes the number of rows that it holds all bytes of.
pub(crate) fn decode(
    data: &[u8],
    is_cut: bool,
    pixels: &Pixels,
    output: &mut [u8],
    intact: &mut usize,
    context: &Context,
) -> Result<()> {
    let malformed = || Error::damaged("the header of an RLE frame is malformed");
    let (words, _) = data.get(..HEADER_LEN).ok_or_else(malformed)?.as_chunks();
    let header: Vec<usize> = words.iter().map(|&word| u32::from_le_bytes(word) as usize).collect();
    let (size, pixel_len) = (pixels.sample_size, pixels.channels * pixels.sample_size);
    let starts =
        header.get(1..=pixel_len).filter(|_| header[0] == pixel_len).ok_or_else(malformed)?;

    let mut plane = context.allocate(pixels.height * pixels.width)?;
    for (segment, &start) in starts.iter().enumerate() {
        let end = starts.get(segment + 1).copied().unwrap_or(data.len());
        let filled = expand_packbits(data.get(start..end).ok_or_else(malformed)?, &mut plane);
        let is_short = filled < plane.len();
        // Writers differ on whether 1-bit samples are packed, and only the length tells.
        let may_be_packed = pixels.bits_allocated == 1 && pixel_len == 1;
        if is_short && may_be_packed && !is_cut && 8 * filled >= plane.len() {
            samples::unpack_bits(&plane, 0, output);
            return Ok(());
        }
        // A sample's segments start with its highest byte.
        let byte = if ByteOrder::NATIVE == ByteOrder::Big { segment } else { segment ^ (size - 1) };
        for (pixel, &value) in output.chunks_exact_mut(pixel_len).zip(plane.iter()) {
            pixel[byte] = value;
        }
        if is_short {
            if is_cut && !may_be_packed && segment + 1 == pixel_len {
                *intact = filled / pixels.width;
            }
            return Err(Error::damaged("an RLE segment holds too few pixels"));
        }
    }
    Ok(())
}
