//! Writes baseline JPEG, through libjpeg-turbo-rs.

use std::io::Write;

use libjpeg_turbo_rs::{PixelFormat, Subsampling};
use zt_core::codec::Sink;
use zt_core::{Archive, DType, Error, Result};

use crate::raster::{Capacity, Raster};

const DEFAULT_QUALITY: u8 = 90;

/// Above this quality, halving the colour's resolution would be the larger loss.
const MAX_SUBSAMPLED_QUALITY: u8 = 90;

const CAPACITY: Capacity = Capacity {
    format: "JPEG",
    // libjpeg reads no more, though the format allows 65,535.
    max_side: 65_500,
    max_frames: 1,
    cmyk: true,
    samples: &[(DType::U8, &[1, 3, 4])],
};

pub(super) fn write(archive: &Archive, quality: Option<u8>, sink: &mut Sink<'_>) -> Result<()> {
    let quality = quality.unwrap_or(DEFAULT_QUALITY);
    if !(1..=100).contains(&quality) {
        return Err(Error::invalid(format!("the quality is from 1 to 100, not {quality}")));
    }
    let raster = Raster::new(archive, &CAPACITY)?;
    if raster.channels() == 4 && raster.declared_color() == Some("rgba") {
        return Err(Error::unsupported(
            "JPEG cannot hold transparency; read the image with the colour rgb, or write PNG",
        ));
    }
    let mut pixels = raster.pixels()?;
    // The planes, and a file that for noise is larger than the pixels.
    raster.check_memory(4 * raster.channels())?;
    let (format, subsampling) = match raster.channels() {
        1 => (PixelFormat::Grayscale, Subsampling::S444),
        3 if quality <= MAX_SUBSAMPLED_QUALITY => (PixelFormat::Rgb, Subsampling::S420),
        3 => (PixelFormat::Rgb, Subsampling::S444),
        _ => {
            // Readers follow Adobe, whose files hold inks inverted.
            pixels = pixels.iter().map(|ink| !ink).collect::<Vec<u8>>().into();
            (PixelFormat::Cmyk, Subsampling::S444)
        }
    };
    let Raster { width, height, .. } = raster;
    let file = libjpeg_turbo_rs::compress(&pixels, width, height, format, quality, subsampling)
        .map_err(Error::unsupported)?;
    Ok(sink.write_all(&file)?)
}
