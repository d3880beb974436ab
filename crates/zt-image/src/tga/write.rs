//! Writes verbatim version 2 files, top row first.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, DType, Result};

use super::header::{FOOTER_SIGNATURE, GRAY, MAPPED, TOP_DOWN, TRUE_COLOR};
use crate::raster::{Capacity, Raster};
use crate::scanline::{pack_bits, swap_red_blue};

const CAPACITY: Capacity = Capacity {
    format: "TGA",
    max_side: u16::MAX as usize,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[1, 2, 3, 4])],
};

pub(super) fn write(archive: &Archive, sink: &mut Sink<'_>) -> Result<()> {
    let raster = Raster::new(archive, &CAPACITY)?;
    let bits = if raster.dtype == DType::BOOL { 1 } else { 8 * raster.channels() };
    let mut palette = raster.palette().filter(|_| bits == 8).unwrap_or_default();
    palette.truncate(256);
    let (kind, color_len) = match bits {
        24 | 32 => (TRUE_COLOR, 0),
        _ if palette.is_empty() => (GRAY, 0),
        _ => (MAPPED, if palette.iter().all(|rgba| rgba[3] == u8::MAX) { 3 } else { 4 }),
    };
    let alpha_bits = if raster.model.has_alpha() || color_len == 4 { 8 } else { 0 };

    let word = |value: usize| (value as u16).to_le_bytes();
    let mut header = vec![0, u8::from(kind == MAPPED), kind];
    header.extend([0, palette.len()].into_iter().flat_map(word));
    header.push(8 * color_len as u8);
    header.extend([0, 0, raster.width, raster.height].into_iter().flat_map(word));
    header.extend([bits as u8, TOP_DOWN | alpha_bits]);
    for [red, green, blue, alpha] in palette {
        header.extend(&[blue, green, red, alpha][..color_len]);
    }
    sink.write_all(&header)?;

    let mut stored = vec![0; (raster.width * bits).div_ceil(8)];
    for row in raster.pixels()?.chunks_exact(raster.row_len()) {
        match bits {
            1 => pack_bits(row, &mut stored),
            24 => swap_red_blue::<3, 3>(row, &mut stored),
            32 => swap_red_blue::<4, 4>(row, &mut stored),
            _ => stored.copy_from_slice(row),
        }
        sink.write_all(&stored)?;
    }
    // There is neither an extension area nor a developer's.
    sink.write_all(&[0; 8])?;
    Ok(sink.write_all(FOOTER_SIGNATURE)?)
}
