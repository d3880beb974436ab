//! Writes a still, tile by tile.

use std::io::Write;

use zt_core::codec::{Buffer, Sink};
use zt_core::{Archive, Context, DType, Error, Result};

use super::boxes::{self, space};
use super::openjpeg::{self, Settings};
use crate::raster::{Capacity, Raster};
use zt_picture::Model;

/// Bounds the codec's working memory, which is several times its tile.
const TILE_SIDE: u16 = 2048;

/// The limits of a codestream (A.4.2, A.5.1).
const MAX_TILES: usize = 65_535;
const MAX_COMPONENTS: usize = 16_384;

const CAPACITY: Capacity = Capacity {
    format: "JPEG 2000",
    max_side: i32::MAX as usize,
    max_frames: 1,
    cmyk: true,
    samples: &[(DType::BOOL, &[]), (DType::U8, &[]), (DType::U16, &[])],
};

pub(super) fn write(
    archive: &Archive,
    quality: Option<u8>,
    is_bare: bool,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    if let Some(quality @ (0 | 101..)) = quality {
        return Err(Error::invalid(format!("the quality is {quality}; use 1 to 100")));
    }
    let raster = Raster::new(archive, &CAPACITY)?;
    let Raster { height, width, .. } = raster;
    let (channels, side) = (raster.channels(), usize::from(TILE_SIDE));
    if channels > MAX_COMPONENTS || height.div_ceil(side) * width.div_ceil(side) > MAX_TILES {
        return Err(Error::unsupported(format!(
            "JPEG 2000 cannot hold {height}x{width}x{channels} samples"
        )));
    }
    let space = match raster.model {
        Model::Rgb | Model::Rgba => space::SRGB,
        Model::Cmyk if is_bare => {
            return Err(Error::unsupported(
                "a bare JPEG 2000 codestream cannot hold CMYK; write JP2",
            ));
        }
        Model::Cmyk => space::CMYK,
        _ => space::GRAY,
    };
    let is_bilevel = raster.dtype == DType::BOOL;
    let settings = Settings {
        width: width as u32,
        height: height as u32,
        components: channels as u32,
        bits: if is_bilevel { 1 } else { 8 * raster.dtype.size() as u32 },
        tile_side: TILE_SIDE,
        decorrelate: space == space::SRGB && !is_bilevel,
        fidelity: quality.filter(|_| !is_bilevel).map(|quality| 20.0 + 0.3 * f32::from(quality)),
    };
    if !is_bare {
        let bits = settings.bits as u8;
        sink.write_all(&boxes::preamble(
            settings.height,
            settings.width,
            channels as u16,
            bits,
            space,
        ))?;
    }
    let pixels = raster.pixels()?;
    let corners = (0..height)
        .step_by(side)
        .flat_map(|top| (0..width).step_by(side).map(move |left| (top, left)));
    let tiles = corners.map(|(top, left)| {
        context.check_interrupt()?;
        match raster.dtype {
            DType::BOOL => tile(&raster, &pixels, top, left, |[value]| [u8::from(value != 0)]),
            DType::U8 => tile::<1>(&raster, &pixels, top, left, |sample| sample),
            _ => tile::<2>(&raster, &pixels, top, left, |sample| sample),
        }
    });
    let samples = height * width * channels;
    openjpeg::encode(sink, &settings, openjpeg::threads(samples as u64, context), tiles)
}

/// The planes of the tile that starts at `top` and `left`.
fn tile<const N: usize>(
    raster: &Raster,
    pixels: &[u8],
    top: usize,
    left: usize,
    convert: impl Fn([u8; N]) -> [u8; N],
) -> Result<Buffer> {
    let (channels, side) = (raster.channels(), usize::from(TILE_SIDE));
    let (height, width) = (side.min(raster.height - top), side.min(raster.width - left));
    let mut planes = Buffer::zeroed(height * width * channels * N)?;
    for (line, output) in planes.as_chunks_mut().0.chunks_exact_mut(width).enumerate() {
        let (channel, row) = (line / height, top + line % height);
        let samples = &pixels.as_chunks().0[(row * raster.width + left) * channels + channel..];
        for (output, &sample) in output.iter_mut().zip(samples.iter().step_by(channels)) {
            *output = convert(sample);
        }
    }
    Ok(planes)
}
