//! How one page lays out its samples: in strips or tiles, here both called blocks.

use zt_core::{Context, Error, Result};

use super::compression::{Codec, Compression, Scheme};
use super::directory::Directory;
use super::samples::{Predictor, Samples};
use super::tag::{self, Tag, photometric};

/// The bits of NewSubfileType that mark a smaller copy of another page, or its mask.
const AUXILIARY: u64 = 0b101;

#[derive(Clone, Debug)]
pub(super) struct Page {
    pub(super) directory: Directory,
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) channels: usize,
    pub(super) samples: Samples,
    pub(super) photometric: u64,
    pub(super) compression: Compression,
    /// Whether each channel has blocks of its own.
    pub(super) planar: bool,
    pub(super) tiled: bool,
    pub(super) block_height: usize,
    pub(super) block_width: usize,
    /// How many pixels across and down share their chroma in the decompressed bytes.
    pub(super) subsampling: [usize; 2],
    /// Whether the bits of each stored byte run from the lowest.
    pub(super) reversed_bits: bool,
    /// What to add to the offsets, for a page that follows its directory's own.
    pub(super) shift: u64,
}

/// Where the blocks are: plane by plane, each row by row.
pub(super) struct Table {
    pub(super) offsets: Vec<u64>,
    /// Empty if the file does not say.
    pub(super) lengths: Vec<u64>,
}

/// Whether a page only accompanies another.
pub(super) fn is_auxiliary(directory: &Directory) -> bool {
    directory.integer(tag::NEW_SUBFILE_TYPE).is_ok_and(|kind| kind.unwrap_or(0) & AUXILIARY != 0)
}

impl Page {
    pub(super) fn read(directory: &Directory) -> Result<Self> {
        let length = |tag: Tag, what: &str| match directory.integer(tag)?.map(u32::try_from) {
            Some(Ok(length @ 1..)) => Ok(length as usize),
            _ => Err(Error::damaged(format!("the {what} is missing, zero or too large"))),
        };
        let (height, width) =
            (length(tag::IMAGE_LENGTH, "height")?, length(tag::IMAGE_WIDTH, "width")?);
        if directory.integer(tag::IMAGE_DEPTH)? > Some(1) {
            return Err(Error::unsupported("a TIFF volume within one page is not read"));
        }
        let compression = Compression::read(directory)?;
        let stated = directory.integer(tag::PHOTOMETRIC)?;
        let old_color_jpeg = matches!(compression, Compression::Image(Codec::OldJpeg))
            && matches!(stated, None | Some(photometric::RGB | photometric::YCBCR));
        let channels = match directory.integer(tag::SAMPLES_PER_PIXEL)?.map(u16::try_from) {
            None if old_color_jpeg => 3,
            None => 1,
            Some(Ok(channels @ 1..)) => channels.into(),
            Some(_) => {
                return Err(Error::damaged("the number of samples in a pixel is impossible"));
            }
        };
        let predicted = matches!(
            compression,
            Compression::Bytes(Scheme::Lzw | Scheme::Deflate | Scheme::Lzma | Scheme::Zstd)
        );
        let samples = Samples::read(directory, channels, predicted)?;
        let photometric = match stated {
            _ if old_color_jpeg => photometric::YCBCR,
            Some(stated) => stated,
            None if channels >= 3 => photometric::RGB,
            None if samples.bits <= 8 => photometric::MIN_IS_WHITE,
            None => photometric::MIN_IS_BLACK,
        };
        let tiled = directory.has(tag::TILE_WIDTH);
        let (block_height, block_width) = if tiled {
            (length(tag::TILE_LENGTH, "tile height")?, length(tag::TILE_WIDTH, "tile width")?)
        } else {
            let rows = directory.integer(tag::ROWS_PER_STRIP)?.filter(|&rows| rows > 0);
            (rows.unwrap_or(u64::MAX).min(height as u64) as usize, width)
        };
        let mut page = Self {
            directory: directory.clone(),
            height,
            width,
            channels,
            samples,
            photometric,
            compression,
            planar: channels > 1 && directory.integer(tag::PLANAR_CONFIGURATION)? == Some(2),
            tiled,
            block_height,
            block_width,
            subsampling: [1, 1],
            reversed_bits: directory.integer(tag::FILL_ORDER)? == Some(2),
            shift: 0,
        };
        // With room for these, no size within a block or the page overflows, even counted in bits.
        page.samples.dtype.byte_len(&[
            height.max(block_height),
            width.max(block_width),
            channels,
            128,
        ])?;
        if matches!(compression, Compression::Bytes(Scheme::Fax(_)))
            && page.samples.bits * page.block_channels() != 1
        {
            return Err(Error::damaged("a fax page has more than one bit a pixel"));
        }
        page.subsampling = page.read_subsampling()?;
        Ok(page)
    }

    /// TIFF 6.0 section 21. An image codec restores the chroma itself.
    fn read_subsampling(&self) -> Result<[usize; 2]> {
        let by_codec = matches!(self.compression, Compression::Image(_)) && !self.planar;
        if self.photometric != photometric::YCBCR || self.channels < 3 || by_codec {
            return Ok([1, 1]);
        }
        let subsampling = match self.directory.integers(tag::YCBCR_SUBSAMPLING, 2)?[..] {
            [] => [2, 2],
            [1, 1] => return Ok([1, 1]),
            [across @ (1 | 2 | 4), down @ (1 | 2 | 4)] => [across as usize, down as usize],
            _ => return Err(Error::damaged("the chroma subsampling is impossible")),
        };
        let Samples { bits, predictor, .. } = self.samples;
        if self.planar || self.channels != 3 || bits != 8 || predictor != Predictor::None {
            return Err(Error::unsupported(
                "subsampled YCbCr is read only as three interleaved bytes without a predictor",
            ));
        }
        Ok(subsampling)
    }

    pub(super) fn planes(&self) -> usize {
        if self.planar { self.channels } else { 1 }
    }

    pub(super) fn block_channels(&self) -> usize {
        self.channels / self.planes()
    }

    pub(super) fn blocks_across(&self) -> usize {
        self.width.div_ceil(self.block_width)
    }

    pub(super) fn blocks_down(&self) -> usize {
        self.height.div_ceil(self.block_height)
    }

    pub(super) fn blocks(&self) -> usize {
        self.planes() * self.blocks_down() * self.blocks_across()
    }

    /// The bytes of a decoded pixel.
    pub(super) fn pixel_len(&self) -> usize {
        self.channels * self.samples.dtype.size()
    }

    /// The bytes of a decoded row of a block.
    pub(super) fn block_row_len(&self) -> usize {
        self.block_width * self.pixel_len() / self.planes()
    }

    /// The bytes that the first `rows` rows of a block take uncompressed.
    pub(super) fn stored_len(&self, rows: usize) -> usize {
        match self.subsampling {
            [1, 1] => {
                rows * (self.block_width * self.block_channels() * self.samples.bits).div_ceil(8)
            }
            [across, down] => {
                rows.div_ceil(down) * self.block_width.div_ceil(across) * (across * down + 2)
            }
        }
    }

    /// Whether any row of a block can be read without those above it.
    pub(super) fn has_seekable_rows(&self) -> bool {
        matches!(self.compression, Compression::None) && self.subsampling == [1, 1]
    }

    /// How many rows are decoded together.
    pub(super) fn granule(&self) -> usize {
        if self.has_seekable_rows() { 1 } else { self.block_height }
    }

    pub(super) fn table(&self, context: &Context) -> Result<Table> {
        let blocks = self.blocks();
        if self.tiled {
            // What tiles overhang is decoded too, but is in no size that the limits see.
            let rows = blocks.saturating_mul(self.block_height);
            let held = self.height * self.width * self.pixel_len();
            context
                .check_streamed_bytes((rows.saturating_mul(self.block_row_len()) - held) as u64)?;
        }
        // Tiles are sometimes listed in the fields meant for strips.
        let read = |of_tiles: Tag, of_strips: Tag| {
            let tag = if self.tiled && self.directory.has(of_tiles) { of_tiles } else { of_strips };
            let listed = self.directory.count(tag).min(blocks as u64);
            context.limits().check_header_bytes(listed.saturating_mul(size_of::<u64>() as u64))?;
            self.directory.integers(tag, blocks)
        };
        let mut offsets = read(tag::TILE_OFFSETS, tag::STRIP_OFFSETS)?;
        let lengths = read(tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS)?;
        if offsets.len() < blocks || (1..blocks).contains(&lengths.len()) {
            return Err(Error::damaged(format!("not all of {blocks} strips or tiles are listed")));
        }
        offsets.iter_mut().for_each(|offset| *offset = offset.saturating_add(self.shift));
        Ok(Table { offsets, lengths })
    }

    /// The offset of the samples, if they lie uncompressed and in one piece.
    pub(super) fn contiguous_offset(&self, table: &Table) -> Option<u64> {
        if !self.has_seekable_rows() || self.tiled {
            return None;
        }
        let start = *table.offsets.first().filter(|&&start| start > 0)?;
        let mut end = start;
        for (index, &offset) in table.offsets.iter().enumerate() {
            let top = index % self.blocks_down() * self.block_height;
            let len = self.stored_len(self.block_height.min(self.height - top)) as u64;
            if offset != end || table.lengths.get(index).is_some_and(|&stated| stated < len) {
                return None;
            }
            end = end.checked_add(len)?;
        }
        Some(start)
    }
}
