//! What a caller may ask to have changed about a picture.

use std::str::FromStr;

use zt_core::{DType, Error, Result};

use crate::region::Region;

/// The channels to decode to.
///
/// [`Gray`](Self::Gray), [`Rgb`](Self::Rgb) and [`Rgba`](Self::Rgba) give `uint8` and convert as
/// Pillow does, except that deeper samples are scaled, not clipped: integers from their whole
/// range, and floats from 0 to 1, or from as much more as the frame takes up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Color {
    /// Brightness, by the weights of ITU-R BT.601.
    Gray,
    /// Red, green and blue. Opacity is dropped.
    Rgb,
    /// Red, green, blue and opacity, which a colour key sets too.
    Rgba,
    /// The indices of a picture that has a palette, as label masks need.
    Index,
    /// As [`Rgb`](Self::Rgb), but scaled to the whole range of `uint16`, so that no depth is lost.
    Rgb16,
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "gray" => Ok(Self::Gray),
            "rgb" => Ok(Self::Rgb),
            "rgba" => Ok(Self::Rgba),
            "index" => Ok(Self::Index),
            "rgb16" => Ok(Self::Rgb16),
            _ => Err(Error::invalid(format!(
                "{name:?} is no colour; use gray, rgb, rgba, rgb16 or index"
            ))),
        }
    }
}

/// How a resize mixes pixels. On 8-bit samples each gives the values of Pillow's filter of that
/// name, and all but [`Nearest`](Self::Nearest) are antialiased.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// A triangle.
    #[default]
    Bilinear,
    /// The Catmull-Rom spline.
    Bicubic,
    /// Lanczos's windowed sinc, with three lobes.
    Lanczos,
    /// No mixing, so that a mask gains no new labels.
    Nearest,
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "bilinear" => Ok(Self::Bilinear),
            "bicubic" => Ok(Self::Bicubic),
            "lanczos" => Ok(Self::Lanczos),
            "nearest" => Ok(Self::Nearest),
            _ => Err(Error::invalid(format!(
                "{name:?} is no filter; use bilinear, bicubic, lanczos or nearest"
            ))),
        }
    }
}

/// The type of [normalised](Transform::normalize) samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Float {
    /// `float16`.
    F16,
    /// `bfloat16`.
    Bf16,
    /// `float32`.
    #[default]
    F32,
    /// `float64`.
    F64,
}

impl Float {
    /// The one that `dtype` names, if any.
    pub fn of(dtype: &DType) -> Option<Self> {
        [Self::F16, Self::Bf16, Self::F32, Self::F64].into_iter().find(|one| one.dtype() == *dtype)
    }

    /// Makes this the type that `transform` gives, if it normalises.
    pub const fn apply(self, transform: Transform) -> Transform {
        let request = transform.0;
        if request.normalizes() { Transform(Request { float: self, ..request }) } else { transform }
    }

    pub(crate) fn dtype(self) -> DType {
        match self {
            Self::F16 => DType::F16,
            Self::Bf16 => DType::BF16,
            Self::F32 => DType::F32,
            Self::F64 => DType::F64,
        }
    }
}

/// A number for each channel, or one for all. They are kept as bits so that a transform is `Eq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PerChannel {
    bits: [u64; Self::MAX_LEN],
    /// How many were given, which may be too many.
    len: usize,
}

impl PerChannel {
    const MAX_LEN: usize = 4;

    const fn new(values: &[f64]) -> Self {
        let (mut bits, mut channel) = ([0; Self::MAX_LEN], 0);
        while channel < values.len() && channel < Self::MAX_LEN {
            bits[channel] = values[channel].to_bits();
            channel += 1;
        }
        Self { bits, len: values.len() }
    }

    /// One finite number for each of `channels`. `name` is what messages call them.
    pub(crate) fn spread(self, name: &str, channels: usize) -> Result<Vec<f64>> {
        let values: Vec<f64> = match self.len {
            1 => vec![f64::from_bits(self.bits[0]); channels],
            len if len > Self::MAX_LEN => {
                let max = Self::MAX_LEN;
                return Err(Error::invalid(format!(
                    "normalize takes at most {max} values of {name}, not {len}"
                )));
            }
            len if len == channels => self.bits[..len].iter().map(|&b| f64::from_bits(b)).collect(),
            len => {
                return Err(Error::invalid(format!(
                    "normalize has {len} values of {name}, and the picture's channels number \
                     {channels}; ask for a colour, such as rgb"
                )));
            }
        };
        match values.iter().find(|value| !value.is_finite()) {
            Some(value) => Err(Error::invalid(format!("cannot normalize by a {name} of {value}"))),
            None => Ok(values),
        }
    }
}

/// Changes to make while decoding. By default none.
///
/// Whatever the order of the calls, they apply in this one: [`orient`](Self::orient),
/// [`color`](Self::color), [`crop`](Self::crop), [`resize`](Self::resize),
/// [`center_crop`](Self::center_crop), [`flip`](Self::flip), [`normalize`](Self::normalize),
/// [`channels_first`](Self::channels_first). One that does not fit a picture fails when the file
/// is opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transform(Request);

/// What a [`Transform`] asks for, as a format reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// See [`Transform::color`].
    pub color: Option<Color>,
    /// See [`Transform::crop`].
    pub crop: Option<Region>,
    /// The height and width of [`Transform::resize`].
    pub size: Option<(usize, usize)>,
    /// See [`Transform::resize_shorter`].
    pub shorter: Option<usize>,
    /// See [`Transform::filter`].
    pub filter: Filter,
    /// The height and width of [`Transform::center_crop`].
    pub center_crop: Option<(usize, usize)>,
    /// See [`Transform::flip`].
    pub flip: bool,
    /// The mean and the standard deviation.
    pub(crate) normalize: Option<[PerChannel; 2]>,
    pub(crate) float: Float,
    /// See [`Transform::channels_first`].
    pub channels_first: bool,
    /// See [`Transform::frame`].
    pub frame: Option<usize>,
    /// See [`Transform::draft`].
    pub draft: bool,
    /// See [`Transform::orient`].
    pub orient: bool,
}

impl Request {
    /// The settings of `transform`.
    pub const fn of(transform: Transform) -> Self {
        transform.0
    }

    /// Whether it asks to [normalize](Transform::normalize).
    pub const fn normalizes(&self) -> bool {
        self.normalize.is_some()
    }
}

impl Transform {
    /// Changes nothing.
    pub const fn new() -> Self {
        Self(Request {
            color: None,
            crop: None,
            size: None,
            shorter: None,
            filter: Filter::Bilinear,
            center_crop: None,
            flip: false,
            normalize: None,
            float: Float::F32,
            channels_first: false,
            frame: None,
            draft: false,
            orient: false,
        })
    }

    /// Turns the picture upright, as its EXIF orientation or a video's rotation says.
    #[must_use]
    pub const fn orient(self, orient: bool) -> Self {
        Self(Request { orient, ..self.0 })
    }

    /// Converts to `color`.
    #[must_use]
    pub const fn color(self, color: Color) -> Self {
        Self(Request { color: Some(color), ..self.0 })
    }

    /// Keeps this rectangle, as slicing the decoded picture would. It must lie inside the picture.
    #[must_use]
    pub const fn crop(self, top: usize, left: usize, height: usize, width: usize) -> Self {
        Self(Request { crop: Some(Region { top, left, height, width }), ..self.0 })
    }

    /// Resizes with the [`filter`](Self::filter). Palette indices and `bool` pixels cannot be
    /// mixed, and always take the nearest pixel.
    #[must_use]
    pub const fn resize(self, height: usize, width: usize) -> Self {
        Self(Request { size: Some((height, width)), shorter: None, ..self.0 })
    }

    /// As [`resize`](Self::resize), which it replaces: the shorter side becomes `len` and the
    /// other `len * long / short`, rounded down, as in torchvision.
    #[must_use]
    pub const fn resize_shorter(self, len: usize) -> Self {
        Self(Request { size: None, shorter: Some(len), ..self.0 })
    }

    /// Sets how a resize mixes pixels; by default [`Filter::Bilinear`].
    #[must_use]
    pub const fn filter(self, filter: Filter) -> Self {
        Self(Request { filter, ..self.0 })
    }

    /// Lets [`resize`](Self::resize) start from JPEG's scaled decode, which is faster and gives
    /// slightly different pixels.
    #[must_use]
    pub const fn draft(self, draft: bool) -> Self {
        Self(Request { draft, ..self.0 })
    }

    /// Keeps the middle of the resized picture, as torchvision does: a side that is too short is
    /// padded with zeros.
    #[must_use]
    pub const fn center_crop(self, height: usize, width: usize) -> Self {
        Self(Request { center_crop: Some((height, width)), ..self.0 })
    }

    /// Mirrors left to right.
    #[must_use]
    pub const fn flip(self, flip: bool) -> Self {
        Self(Request { flip, ..self.0 })
    }

    /// Gives `(value / full scale - mean) / std` as `float32`. Each list has one
    /// number for each of up to four channels, or one for all. The full scale is the largest
    /// integer that the picture's depth holds, and 1 for floats.
    #[must_use]
    pub const fn normalize(self, mean: &[f64], std: &[f64]) -> Self {
        Self(Request { normalize: Some([PerChannel::new(mean), PerChannel::new(std)]), ..self.0 })
    }

    /// Gives `(C, H, W)`, or `(N, C, H, W)` for several frames. Grey gains its axis.
    #[must_use]
    pub const fn channels_first(self, channels_first: bool) -> Self {
        Self(Request { channels_first, ..self.0 })
    }

    /// Gives only this frame of an animation or a movie, shaped as a still. A still is its own
    /// frame 0.
    #[must_use]
    pub const fn frame(self, index: usize) -> Self {
        Self(Request { frame: Some(index), ..self.0 })
    }
}
