//! What the chunks before the pixels say about them.

use png::chunk::{self, IDAT, IHDR, PLTE};
use png::{BitDepth, ColorType};
use zt_core::{DType, Error, Result, Source};

use super::chunks::Chunks;
use crate::exif;
use zt_picture::{Model, Orientation, Picture};

/// As much as JPEG allows EXIF to be.
const MAX_EXIF: usize = 64 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) height: usize,
    pub(crate) width: usize,
    pub(crate) color: ColorType,
    /// The bits in a sample.
    pub(crate) depth: usize,
    pub(crate) interlaced: bool,
    /// The number of frames, if it is an animation.
    pub(crate) frame_count: Option<usize>,
    palette: Vec<u8>,
    transparency: Vec<u8>,
    orientation: Option<Orientation>,
}

impl Header {
    /// Some writers put EXIF after the pixels. Finding it there takes a read for every chunk, so
    /// that is done only if `needs_orientation`.
    pub(crate) fn read(source: &Source, needs_orientation: bool) -> Result<Self> {
        let mut chunks = Chunks::new(source.reader())?;
        if chunks.advance()? != Some(IHDR) {
            return Err(Error::damaged("the first chunk is not IHDR"));
        }
        let mut header = Self::parse(&chunks.data(13)?)
            .ok_or_else(|| Error::damaged("the IHDR chunk is malformed"))?;
        let mut frame_counts = Vec::new();
        loop {
            match chunks.advance()?.ok_or_else(|| Error::damaged("there is no IDAT chunk"))? {
                IDAT => break,
                PLTE => header.palette = chunks.data(3 * 256)?,
                chunk::tRNS => header.transparency = chunks.data(256)?,
                chunk::eXIf => {
                    header.orientation = Some(exif::orientation(&chunks.data(MAX_EXIF)?))
                }
                chunk::acTL => frame_counts.extend(chunks.data(4)?.first_chunk().copied()),
                _ => {}
            }
        }
        // With a senseless animation control, a file is its default image (PNG, 13.1).
        if let [count] = frame_counts[..] {
            header.frame_count = usize::try_from(i32::from_be_bytes(count)).ok().filter(|n| *n > 0);
        }
        while needs_orientation && header.orientation.is_none() {
            let Some(kind) = chunks.advance()? else { break };
            if kind == chunk::eXIf {
                header.orientation = Some(exif::orientation(&chunks.data(MAX_EXIF)?));
            }
        }
        if header.color == ColorType::Indexed && header.palette.is_empty() {
            return Err(Error::damaged("there is no palette for its indices"));
        }
        Ok(header)
    }

    fn parse(data: &[u8]) -> Option<Self> {
        let (width, data) = data.split_first_chunk()?;
        let (height, data) = data.split_first_chunk()?;
        let &[depth, color, 0, 0, interlace @ (0 | 1)] = data else { return None };
        let color = ColorType::from_u8(color)?;
        let valid_depth = match (color, BitDepth::from_u8(depth)?) {
            (ColorType::Grayscale, _) => true,
            (ColorType::Indexed, _) => depth <= 8,
            _ => depth >= 8,
        };
        valid_depth.then_some(Self {
            height: i32::from_be_bytes(*height).try_into().ok()?,
            width: i32::from_be_bytes(*width).try_into().ok()?,
            color,
            depth: depth.into(),
            interlaced: interlace == 1,
            frame_count: None,
            palette: Vec::new(),
            transparency: Vec::new(),
            orientation: None,
        })
    }

    /// What a sample of under 8 bits is multiplied by, so that greys span a byte.
    pub(crate) fn gain(&self) -> u8 {
        match (self.color, self.depth) {
            (ColorType::Grayscale, 2) => 0x55,
            (ColorType::Grayscale, 4) => 0x11,
            _ => 1,
        }
    }

    /// The bytes of a decoded pixel.
    pub(crate) fn pixel_len(&self) -> usize {
        self.color.samples() * self.depth.div_ceil(8)
    }

    pub(crate) fn picture(&self) -> Picture {
        let dtype = match (self.color, self.depth) {
            (ColorType::Grayscale, 1) => DType::BOOL,
            (_, 16) => DType::U16,
            _ => DType::U8,
        };
        let model = match self.color {
            ColorType::Indexed => {
                let alphas = self.transparency.iter().copied().chain(std::iter::repeat(u8::MAX));
                let colors = self.palette.as_chunks().0.iter().zip(alphas);
                Model::Palette(colors.map(|(&[r, g, b], a)| [r, g, b, a]).collect())
            }
            color => Model::of_channels(color.samples()),
        };
        Picture {
            color_key: self.color_key(),
            orientation: self.orientation.unwrap_or_default(),
            checksummed: true,
            ..Picture::new(self.height, self.width, dtype, model)
        }
    }

    fn color_key(&self) -> Option<[u16; 3]> {
        // 11.3.1.1: the bits above the depth are to be ignored.
        let mask = u16::MAX >> (16 - self.depth);
        let sample = |bytes| (u16::from_be_bytes(bytes) & mask) * u16::from(self.gain());
        match (self.color, self.transparency.as_chunks().0) {
            (ColorType::Grayscale, &[gray, ..]) => Some([sample(gray); 3]),
            (ColorType::Rgb, &[r, g, b, ..]) => Some([r, g, b].map(sample)),
            _ => None,
        }
    }
}
