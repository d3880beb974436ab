//! What a page's samples mean, and the changes that make them a [`Picture`].
//!
//! Samples of up to 8 bits come out as Pillow gives them, and deeper ones as tifffile does.

use std::sync::Arc;

use zt_core::{Attributes, DType, Error, Kind, Result};
use zt_picture::{Color, Model, Orientation, Picture};

use super::compression::{Codec, Compression, Scheme};
use super::directory::Directory;
use super::page::Page;
use super::tag::{self, extra_sample, photometric};
use super::{block, embedded, ycbcr};
use crate::exif;

/// How much of a page's XMP is searched for an orientation.
const LONGEST_XMP: usize = 256 << 10;

type Palette = Arc<[[u8; 4]]>;

/// A change to the samples that leaves them where they are.
#[derive(Clone, Debug)]
enum Change {
    /// Stretches samples of under 8 bits to a byte.
    Stretch {
        most: u8,
    },
    /// Subtracts the first channel from white.
    Invert {
        white: u8,
    },
    ToRgb(Box<ycbcr::Converter>),
    /// Divides the colours by the channel after them.
    Unpremultiply {
        colors: usize,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Photometry {
    pub(super) picture: Picture,
    /// What the picture does not tell.
    pub(super) attributes: Attributes,
    changes: Vec<Change>,
    /// The colours of indices that are each followed by an opacity.
    translucent_palette: Option<Palette>,
    stored_channels: usize,
}

impl Photometry {
    /// `is_array` says that the file describes itself as an array rather than a picture.
    pub(super) fn read(page: &Page, color: Option<Color>, is_array: bool) -> Result<Self> {
        let directory = &page.directory;
        let mut picture =
            Picture::new(page.height, page.width, page.samples.dtype.clone(), Model::Gray);
        picture.bits = page.samples.bits as u32;
        picture.checksummed = matches!(page.compression, Compression::Bytes(Scheme::Deflate));
        picture.orientation = orientation(directory).unwrap_or_default();
        let mut this = Self {
            picture,
            attributes: [("compression", page.compression.name())].into_iter().collect(),
            changes: Vec::new(),
            translucent_palette: None,
            stored_channels: page.channels,
        };
        if let Some(value) = block::no_data(page)? {
            this.attributes.insert("no_data", value);
        }
        let extra = directory.integer(tag::EXTRA_SAMPLES)?;
        if page.photometric == photometric::PALETTE {
            this.read_palette(page, extra, color)?;
        } else {
            this.read_depth(page, is_array);
            this.picture.model = this.read_colors(page, color)?;
            this.read_extra_samples(page, extra, color);
        }
        Ok(this)
    }

    fn read_palette(
        &mut self,
        page: &Page,
        extra: Option<u64>,
        color: Option<Color>,
    ) -> Result<()> {
        let bits = page.samples.bits;
        if bits > 16 || self.picture.dtype.kind() != Kind::Uint {
            return Err(Error::damaged(format!("a palette is indexed by {}", self.picture.dtype)));
        }
        let map = page.directory.integers(tag::COLOR_MAP, 3 << 16)?;
        let len = map.len() / 3;
        if len == 0 {
            return Err(Error::damaged("the palette is missing"));
        }
        // Early writers put 8-bit values in these 16-bit fields.
        let shift = if map.iter().all(|&value| value < 256) { 0 } else { 8 };
        let level = |channel: usize, index: usize| (map[channel * len + index] >> shift) as u8;
        let colors =
            (0..len.min(1 << bits)).map(|i| [level(0, i), level(1, i), level(2, i), u8::MAX]);
        self.picture.bits = 8 * self.picture.dtype.size() as u32;
        let has_alpha = page.channels > 1 && bits == 8 && extra != Some(extra_sample::UNSPECIFIED);
        if has_alpha && color != Some(Color::Index) {
            self.translucent_palette = Some(colors.collect());
            self.picture.model = Model::Rgba;
        } else {
            self.picture.model = Model::Palette(colors.collect());
        }
        Ok(())
    }

    fn read_depth(&mut self, page: &Page, is_array: bool) {
        let picture = &mut self.picture;
        let min_is_white = page.photometric == photometric::MIN_IS_WHITE;
        match (&picture.dtype, picture.bits) {
            (&DType::U8, bits) => {
                let most = u8::MAX >> (8 - bits);
                self.changes.extend(min_is_white.then_some(Change::Invert { white: most }));
                match bits {
                    1 => picture.dtype = DType::BOOL,
                    8 => {}
                    _ => self.changes.push(Change::Stretch { most }),
                }
                picture.bits = 8;
            }
            (&DType::I8, 8) if page.channels == 1 && !min_is_white && !is_array => {
                picture.dtype = DType::U8;
                self.attributes.insert("signed", true);
            }
            _ if min_is_white => {
                picture.min_is_white = true;
                self.attributes.insert("min_is_white", true);
            }
            _ => {}
        }
    }

    /// The model of the channels that come before any extra samples.
    fn read_colors(&mut self, page: &Page, color: Option<Color>) -> Result<Model> {
        let other = |name| Model::Other { name, channels: page.channels };
        let is_ycbcr = page.photometric == photometric::YCBCR
            || matches!(page.compression, Compression::Image(Codec::Jpeg2000Ycbcr));
        Ok(match (page.photometric, page.channels) {
            _ if embedded::gives_rgb(page) => Model::Rgb,
            (_, 3..) if is_ycbcr => {
                if page.samples.bits != 8 || (page.has_seekable_rows() && color.is_none()) {
                    return Ok(other("ycbcr"));
                }
                self.changes
                    .push(Change::ToRgb(Box::new(ycbcr::Converter::read(&page.directory)?)));
                Model::Rgb
            }
            (photometric::RGB, 3..) => Model::Rgb,
            (photometric::SEPARATED, 4..) if page.directory.integer(tag::INK_SET)? != Some(2) => {
                Model::Cmyk
            }
            (photometric::LAB, 3..) => other("lab"),
            (photometric::MIN_IS_WHITE | photometric::MIN_IS_BLACK | photometric::MASK, _)
            | (_, 1) => Model::Gray,
            _ => other("multichannel"),
        })
    }

    fn read_extra_samples(&mut self, page: &Page, extra: Option<u64>, color: Option<Color>) {
        let picture = &mut self.picture;
        let colors = picture.model.channels();
        if page.channels == colors {
            return;
        }
        let has_alpha =
            extra.map_or(page.channels == colors + 1, |extra| extra != extra_sample::UNSPECIFIED);
        match picture.model {
            Model::Gray if has_alpha => picture.model = Model::GrayAlpha,
            Model::Rgb if has_alpha => picture.model = Model::Rgba,
            _ => {}
        }
        // A change of colour leaves out what is no colour, but picks no band from among equals.
        if picture.model.channels() < page.channels
            && (color.is_none() || picture.model == Model::Gray)
        {
            picture.model = Model::Other { name: "multichannel", channels: page.channels };
        }
        if extra == Some(extra_sample::PREMULTIPLIED_ALPHA) {
            let is_usual = picture.dtype == DType::U8 && picture.model == Model::Rgba;
            if is_usual || (matches!(picture.dtype, DType::U8 | DType::U16) && color.is_some()) {
                self.changes.push(Change::Unpremultiply { colors });
            } else {
                self.attributes.insert("premultiplied", true);
            }
        }
    }

    /// Whether a pixel of the picture has as many channels as a stored one.
    pub(super) fn keeps_channels(&self) -> bool {
        self.picture.model.channels() == self.stored_channels && self.translucent_palette.is_none()
    }

    /// Whether the stored samples are the picture's.
    pub(super) fn is_identity(&self) -> bool {
        self.keeps_channels() && self.changes.is_empty()
    }

    /// Changes the values of whole stored pixels.
    pub(super) fn adjust(&self, pixels: &mut [u8]) {
        let channels = self.stored_channels;
        for change in &self.changes {
            match *change {
                Change::Stretch { most } => {
                    let most = usize::from(most);
                    let levels: [u8; 256] =
                        std::array::from_fn(|v| ((v * 255 + most / 2) / most) as u8);
                    pixels.iter_mut().for_each(|sample| *sample = levels[usize::from(*sample)]);
                }
                Change::Invert { white } if channels == 1 => {
                    pixels.iter_mut().for_each(|v| *v ^= white)
                }
                Change::Invert { white } => {
                    pixels.iter_mut().step_by(channels).for_each(|v| *v ^= white)
                }
                Change::ToRgb(ref converter) => converter.convert(pixels, channels),
                Change::Unpremultiply { colors } if self.picture.dtype == DType::U8 => {
                    self.unpremultiply(pixels, colors, u32::from, |value| value as u8);
                }
                Change::Unpremultiply { colors } => {
                    let load = |bytes| u16::from_ne_bytes(bytes).into();
                    self.unpremultiply(pixels.as_chunks_mut().0, colors, load, |v| {
                        (v as u16).to_ne_bytes()
                    });
                }
            }
        }
    }

    fn unpremultiply<T: Copy>(
        &self,
        samples: &mut [T],
        colors: usize,
        load: impl Fn(T) -> u32,
        store: impl Fn(u32) -> T,
    ) {
        let opaque = (1 << self.picture.bits) - 1;
        for pixel in samples.chunks_exact_mut(self.stored_channels) {
            let alpha = load(pixel[colors]);
            if alpha != opaque {
                for sample in &mut pixel[..colors] {
                    *sample =
                        store((load(*sample) * opaque).checked_div(alpha).unwrap_or(0).min(opaque));
                }
            }
        }
    }

    /// Makes the picture's pixels of adjusted ones that have other channels.
    pub(super) fn rearrange(&self, stored: &[u8], output: &mut [u8]) {
        let stored = stored.chunks_exact(self.stored_channels * self.picture.dtype.size());
        for (from, to) in stored.zip(output.chunks_exact_mut(self.picture.pixel_len())) {
            match &self.translucent_palette {
                Some(colors) => {
                    let [red, green, blue, _] =
                        colors.get(usize::from(from[0])).copied().unwrap_or_default();
                    to.copy_from_slice(&[red, green, blue, from[1]]);
                }
                None => to.copy_from_slice(&from[..to.len()]),
            }
        }
    }
}

/// As in Pillow, XMP counts only without the field. Broken metadata means upright.
fn orientation(directory: &Directory) -> Option<Orientation> {
    match directory.integer(tag::ORIENTATION).ok()? {
        Some(value) => Some(Orientation::from_exif(value.try_into().ok()?)),
        None => exif::xmp_orientation(&directory.bytes(tag::XMP, LONGEST_XMP).ok()?),
    }
}
