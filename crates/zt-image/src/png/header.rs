//! What the chunks before the pixels say about them.

use png::chunk::{self, ChunkType, IDAT, IHDR, PLTE};
use png::{BitDepth, ColorType};
use zt_core::codec::Reader;
use zt_core::{Context, DType, Error, ErrorKind, Result, Source};
use zt_picture::{Model, Picture};

use super::chunks::{self, Chunks};
use super::metadata::Metadata;

/// What comes before `IHDR` in the files that Apple's tools rewrite for iOS.
const APPLE: ChunkType = ChunkType(*b"CgBI");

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
    metadata: Metadata,
    /// The offset of the first `IDAT` chunk.
    pub(crate) pixels_at: u64,
}

impl Header {
    /// Some writers put metadata after the pixels. Finding it there takes a read for every chunk,
    /// so that is done only if `needs_orientation`.
    pub(crate) fn read(
        source: &Source,
        needs_orientation: bool,
        context: &Context,
    ) -> Result<Self> {
        let mut chunks = Chunks::new(source.reader())?;
        match chunks.advance()? {
            Some(IHDR) => {}
            Some(APPLE) => return Err(Error::unsupported("Apple's CgBI variant is not supported")),
            _ => return Err(Error::damaged("the first chunk is not IHDR")),
        }
        let fields = chunks.data(13)?;
        // Not even salvage can do without the right shape.
        chunks.damage()?.map_or(Ok(()), Err)?;
        let mut header =
            Self::parse(&fields).ok_or_else(|| Error::damaged("the IHDR chunk is malformed"))?;
        let mut frame_counts = Vec::new();
        loop {
            match chunks.advance()?.ok_or_else(|| Error::damaged("there is no IDAT chunk"))? {
                IDAT => break,
                // To any other picture, a palette is a mere suggestion.
                PLTE if header.color != ColorType::Indexed => {}
                PLTE => header.palette = vital_data(&mut chunks, 3 * 256, context)?,
                chunk::tRNS => header.transparency = vital_data(&mut chunks, 256, context)?,
                chunk::acTL => {
                    frame_counts
                        .extend(vital_data(&mut chunks, 4, context)?.first_chunk().copied());
                }
                kind if chunk::is_critical(kind) && chunks.damage()?.is_none() => {
                    let name = chunks::name(kind);
                    return Err(Error::unsupported(format!(
                        "the critical chunk {name} is unknown"
                    )));
                }
                kind if chunk::is_critical(kind) => {}
                kind => header.metadata.read(kind, &mut chunks)?,
            }
        }
        header.pixels_at = chunks.offset();
        // With a senseless animation control, a file is its default image (PNG, 13.1).
        if let [count] = frame_counts[..] {
            header.frame_count = usize::try_from(i32::from_be_bytes(count)).ok().filter(|n| *n > 0);
        }
        if needs_orientation {
            match header.read_late_metadata(&mut chunks) {
                // Decoding reports it, and knows what it costs.
                Err(error) if error.kind() == ErrorKind::Damaged => {}
                outcome => outcome?,
            }
        }
        if header.color == ColorType::Indexed && header.palette.is_empty() {
            return Err(Error::damaged("there is no palette for its indices"));
        }
        Ok(header)
    }

    fn read_late_metadata(&mut self, chunks: &mut Chunks<Reader>) -> Result<()> {
        while !self.metadata.is_settled() {
            let Some(kind) = chunks.advance()? else { break };
            self.metadata.read(kind, chunks)?;
        }
        Ok(())
    }

    /// Checks the chunks before the offset `end`, most of which opening has only hopped over.
    pub(crate) fn check_chunks(source: &Source, end: u64, context: &Context) -> Result<()> {
        let mut chunks = Chunks::new(source.reader())?;
        while chunks.end() < end && chunks.advance()?.is_some() {
            context.check_interrupt()?;
            chunks.pass(context)?.map_or(Ok(()), Err)?;
        }
        Ok(())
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
            metadata: Metadata::default(),
            pixels_at: 0,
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
            orientation: self.metadata.orientation(),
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

/// The data of a chunk that says what the samples mean, and so must match its CRC.
fn vital_data(chunks: &mut Chunks<Reader>, max_len: usize, context: &Context) -> Result<Vec<u8>> {
    let data = chunks.data(max_len)?;
    if let Some(error) = chunks.damage()? {
        context.salvage(error, "it is taken as it is, and any pixel may be wrong")?;
    }
    Ok(data)
}
