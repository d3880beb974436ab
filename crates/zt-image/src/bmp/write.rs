//! Writes uncompressed bitmaps.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, DType, Error, Result};

use super::header::{BIT_FIELDS, INFO_LEN, RGB, SIGNATURE, V4_LEN};
use super::masks::Masks;
use crate::raster::{Capacity, Raster};
use crate::scanline::{opaque_palette, pack_bits, swap_red_blue};

const CAPACITY: Capacity = Capacity {
    format: "BMP",
    max_side: i32::MAX as usize,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[1, 3, 4])],
};

const SRGB: u32 = u32::from_be_bytes(*b"sRGB");

/// Writes a DIB if `file_header_len` is zero, else a BMP.
pub(super) fn write(archive: &Archive, sink: &mut Sink<'_>, file_header_len: usize) -> Result<()> {
    let raster = Raster::new(archive, &CAPACITY)?;
    let bits = if raster.dtype == DType::BOOL { 1 } else { 8 * raster.channels() };
    let palette = match bits {
        1 => vec![[0; 4], [u8::MAX; 4]],
        8 => opaque_palette(&raster, &CAPACITY)?,
        _ => Vec::new(),
    };
    // Only the later header can say that the fourth byte is alpha.
    let (info_len, compression) = if bits == 32 { (V4_LEN, BIT_FIELDS) } else { (INFO_LEN, RGB) };
    let stride = (raster.width * bits).div_ceil(32) * 4;
    let pixels_at = file_header_len + info_len + 4 * palette.len();
    let file_len = u32::try_from(pixels_at + stride * raster.height)
        .map_err(|_| Error::unsupported("BMP cannot hold more than 4 GiB; write TIFF or npy"))?;

    let mut words = Vec::new();
    if file_header_len > 0 {
        sink.write_all(SIGNATURE)?;
        words.extend([file_len, 0, pixels_at as u32]);
    }
    let info_end = words.len() + info_len / 4;
    let planes_and_bits = 1 | bits << 16;
    words.extend([info_len, raster.width, raster.height, planes_and_bits].map(|word| word as u32));
    words.extend([compression, file_len - pixels_at as u32, 0, 0, palette.len() as u32, 0]);
    if compression == BIT_FIELDS {
        words.extend(Masks::BGRA.0.into_iter().chain([SRGB]));
    }
    words.resize(info_end, 0);
    words.extend(palette.iter().map(|&[r, g, b, _]| u32::from_be_bytes([0, r, g, b])));
    words.iter().try_for_each(|word| sink.write_all(&word.to_le_bytes()))?;

    let mut stored = vec![0; stride];
    for row in raster.pixels()?.chunks_exact(raster.row_len()).rev() {
        match bits {
            1 => pack_bits(row, &mut stored),
            8 => stored[..row.len()].copy_from_slice(row),
            24 => swap_red_blue::<3, 3>(row, &mut stored),
            _ => swap_red_blue::<4, 4>(row, &mut stored),
        }
        sink.write_all(&stored)?;
    }
    Ok(())
}
