//! Filters and deflates images, and writes chunks.

use std::io::Write;

use png::chunk::ChunkType;
use png::{BitDepth, ColorType, EncodingError};
use zt_core::codec::Buffer;
use zt_core::{Context, DType, Error, Result};
use zt_deflate::{Deflater, Wrapper};

use super::filter;
use crate::raster::{Capacity, Raster};
use crate::scanline;

/// With no level given, photographs get the quick one, within a few percent of the size at the
/// usual one. Drawings, told by shrinking to under an eighth, lose much more and get the usual one.
const QUICK_LEVEL: u8 = 4;
const USUAL_LEVEL: u8 = 6;

/// The most image data in one chunk.
pub(crate) const CHUNK_LEN: usize = 16 << 20;

pub(crate) const CAPACITY: Capacity = Capacity {
    format: "PNG",
    max_side: i32::MAX as usize,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[1, 2, 3, 4]), (DType::U16, &[1, 2, 3, 4])],
};

pub(crate) struct Writer<W: Write> {
    chunks: png::Writer<W>,
    deflater: Deflater,
    /// Whether the caller left the level open and no image has turned out to be a drawing.
    is_quick: bool,
    depth: BitDepth,
    pixel_len: usize,
    row_len: usize,
    /// Filters do not help bits or indices (PNG, 12.7), nor data that is not compressed.
    uses_filters: bool,
    /// The number of colours, if samples are indices.
    palette_len: Option<usize>,
}

impl<W: Write> Writer<W> {
    /// Writes the chunks that describe the pixels.
    pub(crate) fn new(sink: W, raster: &Raster, level: Option<u8>) -> Result<Self> {
        let depth = match raster.dtype {
            DType::BOOL => BitDepth::One,
            DType::U8 => BitDepth::Eight,
            _ => BitDepth::Sixteen,
        };
        let fits = |colors: &Vec<_>| depth == BitDepth::Eight && (1..=256).contains(&colors.len());
        let palette = raster.palette().filter(fits);

        let mut encoder = png::Encoder::new(sink, raster.width as u32, raster.height as u32);
        encoder.set_depth(depth);
        encoder.set_color(match raster.channels() {
            _ if palette.is_some() => ColorType::Indexed,
            1 => ColorType::Grayscale,
            2 => ColorType::GrayscaleAlpha,
            3 => ColorType::Rgb,
            _ => ColorType::Rgba,
        });
        if let Some(colors) = &palette {
            encoder
                .set_palette(colors.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>());
            if colors.iter().any(|rgba| rgba[3] != u8::MAX) {
                encoder.set_trns(colors.iter().map(|rgba| rgba[3]).collect::<Vec<_>>());
            }
        }
        Ok(Self {
            chunks: encoder.write_header().map_err(from_png)?,
            deflater: Deflater::new(level.unwrap_or(QUICK_LEVEL))?,
            is_quick: level.is_none(),
            depth,
            pixel_len: raster.channels() * raster.dtype.size(),
            row_len: raster.row_len(),
            uses_filters: level != Some(0) && depth != BitDepth::One && palette.is_none(),
            palette_len: palette.map(|colors| colors.len()),
        })
    }

    /// The zlib stream of one image.
    pub(crate) fn compress(&mut self, pixels: &[u8], context: &Context) -> Result<Vec<u8>> {
        if let Some(len) = self.palette_len
            && pixels.iter().max().is_some_and(|&index| usize::from(index) >= len)
        {
            return Err(Error::unsupported("PNG cannot hold indices past the end of its palette"));
        }
        let filtered = self.filter(pixels)?;
        context.check_interrupt()?;
        let data = self.deflater.deflate(Wrapper::Zlib, &filtered)?;
        if self.is_quick && data.len() < filtered.len() / 8 {
            (self.deflater, self.is_quick) = (Deflater::new(USUAL_LEVEL)?, false);
            return self.deflater.deflate(Wrapper::Zlib, &filtered);
        }
        Ok(data)
    }

    fn filter(&self, pixels: &[u8]) -> Result<Buffer> {
        let is_bits = self.depth == BitDepth::One;
        let stored_len = if is_bits { self.row_len.div_ceil(8) } else { self.row_len };
        let mut filtered = Buffer::zeroed(pixels.len() / self.row_len * (stored_len + 1))?;
        let (mut above, mut row) = (Buffer::zeroed(stored_len)?, Buffer::zeroed(stored_len)?);
        for (samples, filtered) in
            pixels.chunks(self.row_len).zip(filtered.chunks_mut(stored_len + 1))
        {
            pack(self.depth, samples, &mut row);
            if self.uses_filters {
                filter::apply_best(self.pixel_len, &above, &row, filtered);
            } else {
                filter::apply_none(&row, filtered);
            }
            std::mem::swap(&mut above, &mut row);
        }
        Ok(filtered)
    }

    pub(crate) fn chunk(&mut self, kind: ChunkType, data: &[u8]) -> Result<()> {
        self.chunks.write_chunk(kind, data).map_err(from_png)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.chunks.finish().map_err(from_png)
    }
}

fn pack(depth: BitDepth, samples: &[u8], row: &mut [u8]) {
    match depth {
        BitDepth::One => scanline::pack_bits(samples, row),
        BitDepth::Sixteen => {
            for (stored, sample) in row.as_chunks_mut().0.iter_mut().zip(samples.as_chunks().0) {
                *stored = u16::from_ne_bytes(*sample).to_be_bytes();
            }
        }
        _ => row.copy_from_slice(samples),
    }
}

fn from_png(error: EncodingError) -> Error {
    match error {
        EncodingError::IoError(error) => error.into(),
        other => Error::unsupported(other),
    }
}
