//! What a file stores, before any transform.

use std::sync::Arc;

use zt_core::{DType, Integrity, Result, Value};

/// What the channels of a pixel mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Model {
    /// Brightness.
    Gray,
    /// Brightness and opacity.
    GrayAlpha,
    /// Red, green and blue.
    Rgb,
    /// Red, green, blue and opacity, not premultiplied.
    Rgba,
    /// Amounts of ink: zero is white.
    Cmyk,
    /// One `uint8` or `uint16` index into RGBA colours. An index past their end is black.
    Palette(Arc<[[u8; 4]]>),
    /// Channels that cannot be converted to another model.
    Other {
        /// What the `color` attribute calls them.
        name: &'static str,
        /// How many there are.
        channels: usize,
    },
}

impl Model {
    /// The usual meaning of so many channels: grey, grey and alpha, RGB, RGBA, or none.
    pub fn of_channels(channels: usize) -> Self {
        match channels {
            1 => Self::Gray,
            2 => Self::GrayAlpha,
            3 => Self::Rgb,
            4 => Self::Rgba,
            _ => Self::Other { name: "multichannel", channels },
        }
    }

    /// The number of samples in a pixel.
    pub fn channels(&self) -> usize {
        match self {
            Self::Gray | Self::Palette(_) => 1,
            Self::GrayAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Cmyk => 4,
            Self::Other { channels, .. } => *channels,
        }
    }

    /// The value of the `color` attribute.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Gray => "gray",
            Self::GrayAlpha => "gray_alpha",
            Self::Rgb => "rgb",
            Self::Rgba => "rgba",
            Self::Cmyk => "cmyk",
            Self::Palette(_) => "index",
            Self::Other { name, .. } => name,
        }
    }

    /// Whether the last channel is opacity.
    pub fn has_alpha(&self) -> bool {
        matches!(self, Self::GrayAlpha | Self::Rgba)
    }

    /// The RGBA colours of a `palette` attribute, unless it is malformed.
    pub fn palette_of(attribute: &Value) -> Option<Vec<[u8; 4]>> {
        let color = |value: &Value| {
            let mut rgba = [u8::MAX; 4];
            for (sample, value) in rgba.iter_mut().zip(value.as_list()?) {
                *sample = value.as_int()?;
            }
            Some(rgba)
        };
        attribute.as_list()?.iter().map(color).collect()
    }
}

/// How stored pixels must be turned or mirrored to stand upright. The default leaves them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation(u8);

impl Orientation {
    /// From the value of EXIF's and TIFF's Orientation tag; one outside 1 to 8 means upright.
    pub fn from_exif(value: u32) -> Self {
        Self(if (1..=8).contains(&value) { value as u8 } else { 1 })
    }

    /// For pixels that stand upright after so many quarter turns clockwise.
    pub fn from_quarter_turns(clockwise: i32) -> Self {
        Self([1, 6, 3, 8][clockwise.rem_euclid(4) as usize])
    }

    /// The value of the Orientation tag, from 1 to 8.
    pub fn exif(self) -> u8 {
        self.0
    }

    /// Whether stored rows become columns.
    pub fn transposes(self) -> bool {
        self.0 >= 5
    }

    /// Whether the stored rows are taken last to first.
    pub fn reverses_rows(self) -> bool {
        matches!(self.0, 3 | 4 | 6 | 7)
    }

    /// Whether the stored columns are taken last to first.
    pub fn reverses_columns(self) -> bool {
        matches!(self.0, 2 | 3 | 7 | 8)
    }
}

impl Default for Orientation {
    fn default() -> Self {
        Self(1)
    }
}

/// One frame as its decoder gives it: rows top to bottom without padding, channels interleaved,
/// samples in native byte order.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The number of rows.
    pub height: usize,
    /// The number of pixels in a row.
    pub width: usize,
    /// The type of a sample: `bool`, an integer or a float.
    pub dtype: DType,
    /// What the channels mean.
    pub model: Model,
    /// How many bits of an integer sample span black to white. By default all.
    pub bits: u32,
    /// Whether the least grey sample is white. Only a change of colour takes it into account.
    pub min_is_white: bool,
    /// The samples of the one grey or RGB colour that is transparent; grey uses the first.
    pub color_key: Option<[u16; 3]>,
    /// How the picture is turned.
    pub orientation: Orientation,
    /// Whether decoding checks a checksum of the pixels.
    pub checksummed: bool,
}

impl Picture {
    /// An upright picture with no colour key and no checksum.
    pub fn new(height: usize, width: usize, dtype: DType, model: Model) -> Self {
        Self {
            height,
            width,
            bits: 8 * dtype.size() as u32,
            dtype,
            model,
            min_is_white: false,
            color_key: None,
            orientation: Orientation::default(),
            checksummed: false,
        }
    }

    /// The size of one frame in bytes.
    ///
    /// # Errors
    /// If no array can be that large.
    pub fn byte_len(&self) -> Result<usize> {
        self.dtype.byte_len(&[self.height, self.width, self.model.channels()])
    }

    /// The size of one pixel in bytes.
    pub fn pixel_len(&self) -> usize {
        self.model.channels() * self.dtype.size()
    }

    /// What decoding it without an error has shown.
    pub(crate) fn integrity(&self) -> Integrity {
        if self.checksummed { Integrity::Checksummed } else { Integrity::Decoded }
    }
}
