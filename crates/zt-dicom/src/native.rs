//! Uncompressed frames (PS3.5 section 8.1 and annex D).

use zt_core::{ByteOrder, Context, Error, Result};

use crate::pixels::Pixels;
use crate::samples;

/// How the bytes of uncompressed pixel data are ordered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Words {
    pub(crate) order: ByteOrder,
    /// Whether samples of a byte or less are packed in big-endian words of 16 bits.
    pub(crate) swapped_pairs: bool,
}

impl Words {
    pub(crate) const LITTLE: Self = Self { order: ByteOrder::Little, swapped_pairs: false };
}

/// Decodes frame `index`. `read` fills a buffer from an offset in the pixel data, as far as that
/// goes, and returns the bytes written. If it is cut, `intact` is the number of whole rows.
pub(crate) fn decode(
    pixels: &Pixels,
    words: Words,
    index: usize,
    read: impl FnOnce(u64, &mut [u8]) -> Result<usize>,
    output: &mut [u8],
    intact: &mut usize,
    context: &Context,
) -> Result<()> {
    let size = pixels.sample_size;
    let first_bit = index as u64 * pixels.frame_bits();
    let bits_read;
    if pixels.bits_allocated > 1 && !(pixels.planar || pixels.subsampled || words.swapped_pairs) {
        bits_read = 8 * read(first_bit / 8, output)? as u64;
    } else {
        let unit = if words.swapped_pairs { 2 } else { 1 };
        let start = first_bit / 8 / unit * unit;
        let end = (first_bit + pixels.frame_bits()).div_ceil(8).next_multiple_of(unit);
        let mut stored = context.allocate((end - start) as usize)?;
        let len = read(start, &mut stored)? as u64 / unit * unit;
        bits_read = (8 * (start + len)).saturating_sub(first_bit);
        if words.swapped_pairs {
            reverse::<2>(&mut stored);
        }
        let skipped_bits = (first_bit - 8 * start) as usize;
        let frame = &stored[skipped_bits / 8..];
        match size {
            _ if pixels.bits_allocated == 1 && pixels.channels > 1 => {
                return Err(Error::unsupported(
                    "DICOM pixels of several 1-bit samples are not read",
                ));
            }
            _ if pixels.bits_allocated == 1 => samples::unpack_bits(&stored, skipped_bits, output),
            1 => arrange::<1>(pixels, frame, output)?,
            2 => arrange::<2>(pixels, frame, output)?,
            4 => arrange::<4>(pixels, frame, output)?,
            _ => arrange::<8>(pixels, frame, output)?,
        }
    }
    match size {
        _ if words.order == ByteOrder::NATIVE => {}
        2 => reverse::<2>(output),
        4 => reverse::<4>(output),
        8 => reverse::<8>(output),
        _ => {}
    }
    if bits_read < pixels.frame_bits() {
        *intact = pixels.rows_in(bits_read);
        return Err(Error::damaged("cut short: the pixel data stops within a frame"));
    }
    Ok(())
}

fn reverse<const N: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|word| word.reverse());
}

/// Brings the samples of each pixel together.
fn arrange<const N: usize>(pixels: &Pixels, stored: &[u8], output: &mut [u8]) -> Result<()> {
    let (stored, output) = (stored.as_chunks::<N>().0, output.as_chunks_mut::<N>().0);
    if pixels.subsampled {
        if pixels.planar || pixels.width % 2 == 1 {
            return Err(Error::damaged("YBR_FULL_422 pixels do not come in pairs"));
        }
        for (pair, &[left, right, cb, cr]) in
            output.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0)
        {
            *pair = [left, cb, cr, right, cb, cr];
        }
    } else if pixels.planar {
        let planes = stored.chunks_exact(pixels.height * pixels.width).take(pixels.channels);
        for (channel, plane) in planes.enumerate() {
            for (pixel, &sample) in output.chunks_exact_mut(pixels.channels).zip(plane) {
                pixel[channel] = sample;
            }
        }
    } else {
        output.copy_from_slice(&stored[..output.len()]);
    }
    Ok(())
}
