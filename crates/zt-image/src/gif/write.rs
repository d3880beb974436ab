//! Writes whole frames, each with the palette that it needs.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, Context, DType, Error, Result};

use super::blocks::{Disposal, EXTENSION, GRAPHIC_CONTROL, HAS_PALETTE, IMAGE, SIGNATURE, TRAILER};
use super::lzw;
use super::palette::{find_hole, index_pixels, transparent_index};
use super::quantize::quantize;
use crate::raster::{Capacity, Raster, check_quality};
use crate::scanline::{BLACK, gray_ramp};

const CAPACITY: Capacity = Capacity {
    format: "GIF",
    max_side: u16::MAX as usize,
    max_frames: usize::MAX,
    cmyk: false,
    samples: &[(DType::U8, &[1, 2, 3, 4])],
};

/// The field of the screen descriptor that says that a palette's samples have 8 bits.
const EIGHT_BIT_COLORS: u8 = 0x70;
const LOOP_FOREVER: &[u8] = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0";

pub(super) fn write(
    archive: &Archive,
    quality: Option<u8>,
    fps: Option<f64>,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    check_quality(quality)?;
    let raster = Raster::new(archive, &CAPACITY)?.with_fps(fps)?;
    let hole = hole(&raster)?;
    let mut writer = Writer { raster: &raster, sink, global: Vec::new() };
    let mut given = raster.palette().unwrap_or_else(|| gray_ramp().collect());
    given.resize(256, BLACK);
    for (number, frame) in raster.frames()?.enumerate() {
        let frame = frame?;
        // The colours, the indices and their codes.
        raster.check_memory(8)?;
        let (palette, indices) = match (raster.channels(), quality) {
            (1, Some(quality)) if transparent_index(&given).is_err() => {
                let colors: Vec<_> = frame.iter().map(|&index| given[usize::from(index)]).collect();
                quantize(colors.as_flattened(), 4, Some([0; 4]), quality, context)?
            }
            (1, _) => (given.clone(), frame.to_vec()),
            (channels, Some(quality)) => quantize(&frame, channels, hole, quality, context)?,
            (channels, None) => index_pixels(&frame, channels, hole)?,
        };
        writer.write_frame(number, palette, &indices)?;
    }
    Ok(sink.write_all(&[TRAILER])?)
}

/// The transparent colour of all frames. The holes of a frame show what the one before it left,
/// so that one needs the colour even if it has no holes.
fn hole(raster: &Raster) -> Result<Option<[u8; 4]>> {
    if !raster.model.has_alpha() {
        return Ok(None);
    }
    for frame in raster.frames()? {
        if let Some(hole) = find_hole(&frame?, raster.channels()) {
            return Ok(Some(hole));
        }
    }
    Ok(Some([0; 4]))
}

struct Writer<'a, 'b> {
    raster: &'a Raster,
    sink: &'a mut Sink<'b>,
    global: Vec<[u8; 4]>,
}

impl Writer<'_, '_> {
    fn write_frame(
        &mut self,
        number: usize,
        mut palette: Vec<[u8; 4]>,
        indices: &[u8],
    ) -> Result<()> {
        palette.resize(palette.len().next_power_of_two().max(2), BLACK);
        let bits = palette.len().ilog2() as u8;
        let palette_flags = HAS_PALETTE | (bits - 1);
        if number == 0 {
            self.sink.write_all(SIGNATURE)?;
            self.write_size()?;
            self.sink.write_all(&[palette_flags | EIGHT_BIT_COLORS, 0, 0])?;
            self.write_palette(&palette)?;
            self.global = palette.clone();
            if self.raster.count > 1 {
                self.sink.write_all(LOOP_FOREVER)?;
            }
        }
        self.write_control(number, transparent_index(&palette)?)?;
        self.sink.write_all(&[IMAGE, 0, 0, 0, 0])?;
        self.write_size()?;
        if palette == self.global {
            self.sink.write_all(&[0])?;
        } else {
            self.sink.write_all(&[palette_flags])?;
            self.write_palette(&palette)?;
        }
        lzw::compress(indices, bits, self.sink)
    }

    fn write_control(&mut self, number: usize, transparent: Option<u8>) -> Result<()> {
        let seconds =
            if self.raster.count > 1 { self.raster.delay(number, Some(100.0)) } else { 0.0 };
        let [low, high] = u16::try_from((seconds * 100.0).round() as i64)
            .map_err(|_| {
                Error::unsupported(format!("GIF cannot hold a delay of {seconds} seconds"))
            })?
            .to_le_bytes();
        let disposal = if transparent.is_some() { Disposal::Clear } else { Disposal::Keep };
        let flags = (disposal as u8) << 2 | u8::from(transparent.is_some());
        let index = transparent.unwrap_or(0);
        Ok(self.sink.write_all(&[EXTENSION, GRAPHIC_CONTROL, 4, flags, low, high, index, 0])?)
    }

    fn write_size(&mut self) -> Result<()> {
        let sides = [self.raster.width, self.raster.height].map(|side| (side as u16).to_le_bytes());
        Ok(self.sink.write_all(sides.as_flattened())?)
    }

    fn write_palette(&mut self, palette: &[[u8; 4]]) -> Result<()> {
        Ok(palette.iter().try_for_each(|rgba| self.sink.write_all(&rgba[..3]))?)
    }
}
