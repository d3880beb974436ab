//! Filters and deflates images, and writes chunks.

use std::io::Write;
use std::ops::Range;

use png::chunk::ChunkType;
use png::{BitDepth, ColorType, EncodingError};
use zt_core::codec::Buffer;
use zt_core::{Context, DType, Error, Result};
use zt_deflate::{Deflater, Wrapper, zlib_in_segments};

use super::filter;
use crate::raster::{Capacity, Raster};
use crate::scanline;

/// With no level given, photographs get the quick one, within a few percent of the size at the
/// usual one. Drawings, told by shrinking to under an eighth, lose much more and get the usual one.
const QUICK_LEVEL: u8 = 4;
const USUAL_LEVEL: u8 = 6;

/// An image that holds two segments of this length is compressed in segments, which threads share.
/// Their number follows from the image alone, and so do the bytes.
const MIN_SEGMENT_LEN: usize = 1 << 20;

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
    level: Option<u8>,
    deflater: Deflater,
    /// Whether the caller left the level open and no image has turned out to be a drawing.
    is_quick: bool,
    filtering: Filtering,
    /// The number of colours, if samples are indices.
    palette_len: Option<usize>,
}

/// How rows of samples become the rows that are compressed.
#[derive(Clone, Copy)]
struct Filtering {
    depth: BitDepth,
    pixel_len: usize,
    row_len: usize,
    /// Filters do not help bits or indices (PNG, 12.7), nor data that is not compressed.
    uses_filters: bool,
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
            level,
            deflater: Deflater::new(level.unwrap_or(QUICK_LEVEL))?,
            is_quick: level.is_none(),
            filtering: Filtering {
                depth,
                pixel_len: raster.channels() * raster.dtype.size(),
                row_len: raster.row_len(),
                uses_filters: level != Some(0) && depth != BitDepth::One && palette.is_none(),
            },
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
        let (filtering, height) = (self.filtering, pixels.len() / self.filtering.row_len);
        let filtered_row_len = filtering.stored_len() + 1;
        let count = height / MIN_SEGMENT_LEN.div_ceil(filtered_row_len);
        if count > 1 {
            let top = |number: usize| number * (height / count) + number.min(height % count);
            let segment = |number| filtering.apply(pixels, top(number)..top(number + 1));
            let len = height * filtered_row_len;
            return zlib_in_segments((len, count), self.level, context, &segment);
        }
        let filtered = filtering.apply(pixels, 0..height)?;
        context.check_interrupt()?;
        let data = self.deflater.deflate(Wrapper::Zlib, &filtered)?;
        if self.is_quick && data.len() < filtered.len() / 8 {
            (self.deflater, self.is_quick) = (Deflater::new(USUAL_LEVEL)?, false);
            return self.deflater.deflate(Wrapper::Zlib, &filtered);
        }
        Ok(data)
    }

    pub(crate) fn chunk(&mut self, kind: ChunkType, data: &[u8]) -> Result<()> {
        self.chunks.write_chunk(kind, data).map_err(from_png)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.chunks.finish().map_err(from_png)
    }
}

impl Filtering {
    fn stored_len(self) -> usize {
        if self.depth == BitDepth::One { self.row_len.div_ceil(8) } else { self.row_len }
    }

    fn apply(self, pixels: &[u8], rows: Range<usize>) -> Result<Buffer> {
        let samples = |y: usize| &pixels[y * self.row_len..][..self.row_len];
        let stored_len = self.stored_len();
        let mut filtered = Buffer::zeroed(rows.len() * (stored_len + 1))?;
        let (mut above, mut row) = (Buffer::zeroed(stored_len)?, Buffer::zeroed(stored_len)?);
        if let Some(y) = rows.start.checked_sub(1) {
            pack(self.depth, samples(y), &mut above);
        }
        for (y, filtered) in rows.zip(filtered.chunks_mut(stored_len + 1)) {
            pack(self.depth, samples(y), &mut row);
            if self.uses_filters {
                filter::apply_best(self.pixel_len, &above, &row, filtered);
            } else {
                filter::apply_none(&row, filtered);
            }
            std::mem::swap(&mut above, &mut row);
        }
        Ok(filtered)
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
