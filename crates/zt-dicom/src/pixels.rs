//! The description of the pixels (PS3.3 C.7.6.3).

use zt_core::{Context, DType, Error, Kind, Result};

use crate::data_set::DataSet;
use crate::syntax::Syntax;
use crate::tag::{self, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Photometric {
    /// The least value is white.
    Monochrome1,
    Palette,
    /// Luma and chroma over their full range.
    Ybr,
    /// Grey, RGB, or what JPEG 2000 turns into RGB by itself.
    Plain,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Pixels {
    pub(crate) height: usize,
    pub(crate) width: usize,
    pub(crate) channels: usize,
    pub(crate) frames: usize,
    pub(crate) dtype: DType,
    pub(crate) sample_size: usize,
    pub(crate) bits_allocated: u32,
    pub(crate) bits_stored: u32,
    pub(crate) photometric: Photometric,
    /// Whether an uncompressed frame holds one channel after another.
    pub(crate) planar: bool,
    /// Whether each two pixels of an uncompressed frame share their chroma.
    pub(crate) subsampled: bool,
}

impl Pixels {
    pub(crate) fn read(data_set: &DataSet, context: &Context) -> Result<Self> {
        let required = |tag: Tag, what: &str| {
            let value = data_set.short(tag).filter(|&value| value > 0);
            value.ok_or_else(|| Error::damaged(format!("the number of {what} is missing or zero")))
        };
        let channels = data_set.short(tag::SAMPLES_PER_PIXEL).unwrap_or(1).max(1);
        let (kind, bits_allocated) = match data_set.pixel_data.tag {
            tag::FLOAT_PIXEL_DATA => (Kind::Float, 32),
            tag::DOUBLE_FLOAT_PIXEL_DATA => (Kind::Float, 64),
            _ => match (
                data_set.short(tag::PIXEL_REPRESENTATION),
                required(tag::BITS_ALLOCATED, "bits allocated")?,
            ) {
                (None | Some(0), bits) | (_, bits @ 1) => (Kind::Uint, bits as u32),
                (_, bits) => (Kind::Int, bits as u32),
            },
        };
        let sample_size = bits_allocated.div_ceil(8) as usize;
        let dtype = DType::number(kind, sample_size)
            .filter(|_| bits_allocated == 1 || bits_allocated % 8 == 0);
        let dtype = dtype.ok_or_else(|| {
            Error::unsupported(format!(
                "DICOM samples that take {bits_allocated} bits each are not read"
            ))
        })?;
        let bits_stored = match data_set.short(tag::BITS_STORED) {
            Some(bits @ 1..) if kind != Kind::Float => bits_allocated.min(bits as u32),
            _ => bits_allocated,
        };
        let frames = match data_set.text(tag::NUMBER_OF_FRAMES).map(str::parse::<u32>) {
            None => 1,
            Some(Ok(frames)) => frames.max(1) as usize,
            Some(Err(_)) => return Err(Error::damaged("the number of frames is no number")),
        };
        let interpretation = data_set.text(tag::PHOTOMETRIC_INTERPRETATION).unwrap_or_default();
        let photometric = match (interpretation, channels) {
            ("MONOCHROME1", 1) => Photometric::Monochrome1,
            ("PALETTE COLOR", 1) => Photometric::Palette,
            ("YBR_FULL" | "YBR_FULL_422", 3) => Photometric::Ybr,
            (_, 1) | ("RGB" | "YBR_ICT" | "YBR_RCT" | "", 3) => Photometric::Plain,
            ("YBR_PARTIAL_422" | "YBR_PARTIAL_420", _) => {
                return Err(Error::unsupported(format!(
                    "DICOM pixels in {interpretation} are not read"
                )));
            }
            _ => Photometric::Other,
        };
        let mut pixels = Self {
            height: required(tag::ROWS, "rows")?,
            width: required(tag::COLUMNS, "columns")?,
            channels,
            frames,
            dtype,
            sample_size,
            bits_allocated,
            bits_stored,
            photometric,
            planar: channels > 1 && data_set.short(tag::PLANAR_CONFIGURATION) == Some(1),
            subsampled: photometric == Photometric::Ybr && interpretation == "YBR_FULL_422",
        };
        // With room for this, no size overflows, even counted in bits.
        pixels.dtype.byte_len(&[frames, pixels.height, pixels.width, channels, 8])?;
        if !matches!(data_set.syntax, Syntax::Encapsulated(_)) {
            pixels.fit(data_set, context)?;
        }
        Ok(pixels)
    }

    /// Checks the description against the length of uncompressed pixel data.
    fn fit(&mut self, data_set: &DataSet, context: &Context) -> Result<()> {
        let len = data_set.pixel_data.len.ok_or_else(|| {
            Error::damaged("the pixel data is encapsulated, but its transfer syntax is not")
        })?;
        let needed = |pixels: &Self| (pixels.frame_bits() * pixels.frames as u64).div_ceil(8);
        // Decompressors often leave YBR_FULL_422 on pixels that they have brought to full size.
        self.subsampled &= len < needed(self) / 2 * 3;
        // The description may as well be wrong as the length, so not even the first rows are sure.
        if len < needed(self) && !context.salvages() {
            let needed = needed(self);
            let error =
                Error::damaged(format!("the pixel data has {len} bytes of the {needed} needed"));
            return context.salvage(error, "the rest is zeros");
        }
        // As in pydicom, whole frames beyond the stated number count.
        if len > needed(self).next_multiple_of(2) {
            let stated = self.frames;
            self.frames = (8 * len / self.frame_bits()) as usize;
            // Salvage makes up no frames on the word of a length alone, which may be gigabytes off.
            if context.salvages() && matches!(data_set.syntax, Syntax::Native(_)) {
                let present = data_set.body.size() - data_set.pixel_offset;
                let kept = stated.max((8 * present).div_ceil(self.frame_bits()) as usize);
                if kept < self.frames {
                    let error = Error::damaged("the pixel data reaches past the end of the file");
                    context.salvage(error, format_args!("only {kept} frames are kept"))?;
                    self.frames = kept;
                }
            }
        }
        Ok(())
    }

    /// The samples in a decoded frame.
    pub(crate) fn frame_samples(&self) -> usize {
        self.height * self.width * self.channels
    }

    /// The bits of an uncompressed frame, which need not be whole bytes.
    pub(crate) fn frame_bits(&self) -> u64 {
        let samples =
            if self.subsampled { self.frame_samples() / 3 * 2 } else { self.frame_samples() };
        samples as u64 * u64::from(self.bits_allocated)
    }

    /// How many rows lie wholly in the first `bits` of an uncompressed frame.
    pub(crate) fn rows_in(&self, bits: u64) -> usize {
        let planes = if self.planar { self.channels as u64 } else { 1 };
        let plane_bits = self.frame_bits() / planes;
        let in_last_plane = bits.saturating_sub(self.frame_bits() - plane_bits).min(plane_bits);
        (in_last_plane / (plane_bits / self.height as u64).max(1)) as usize
    }

    /// Checks a compressed frame's own header.
    pub(crate) fn check_coded(&self, shape: [usize; 3], precision: u32) -> Result<()> {
        let described = [self.height, self.width, self.channels];
        if shape == described && precision as usize <= 8 * self.sample_size {
            return Ok(());
        }
        let spell = |[height, width, channels]: [usize; 3]| format!("{height}x{width}x{channels}");
        Err(Error::damaged(format!(
            "a frame is {} samples of {precision} bits, but described as {} of {}",
            spell(shape),
            spell(described),
            self.bits_allocated
        )))
    }
}
