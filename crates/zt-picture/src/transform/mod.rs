//! What a caller may ask to have changed about a picture.

mod color;
mod conversion;
mod depth;
mod orient;
mod resize;
mod sample;

use std::str::FromStr;

use zt_core::{Error, Result};

pub use self::conversion::Conversion;

/// The channels to decode to.
///
/// All but [`Index`](Self::Index) give `uint8` and convert as Pillow does, except that deeper
/// samples are scaled, not clipped: integers from their whole range, and floats from 0 to 1, or
/// from as much more as the frame takes up.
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
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "gray" => Ok(Self::Gray),
            "rgb" => Ok(Self::Rgb),
            "rgba" => Ok(Self::Rgba),
            "index" => Ok(Self::Index),
            _ => {
                Err(Error::invalid(format!("{name:?} is no colour; use gray, rgb, rgba or index")))
            }
        }
    }
}

/// Changes to make while decoding, in this order: colour, orientation, size. By default none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transform(Request);

/// What a [`Transform`] asks for, as a format reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// See [`Transform::color`].
    pub color: Option<Color>,
    /// The height and width of [`Transform::resize`].
    pub size: Option<(usize, usize)>,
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
}

impl Transform {
    /// Changes nothing.
    pub const fn new() -> Self {
        Self(Request { color: None, size: None, draft: false, orient: false })
    }

    /// Converts to `color`.
    #[must_use]
    pub const fn color(self, color: Color) -> Self {
        Self(Request { color: Some(color), ..self.0 })
    }

    /// Resizes with an antialiased bilinear filter, to within 1 level of Pillow's result. Palette
    /// indices and `bool` pixels cannot be mixed, and take the nearest pixel.
    #[must_use]
    pub const fn resize(self, height: usize, width: usize) -> Self {
        Self(Request { size: Some((height, width)), ..self.0 })
    }

    /// Lets [`resize`](Self::resize) start from JPEG's scaled decode, which is faster and gives
    /// slightly different pixels.
    #[must_use]
    pub const fn draft(self, draft: bool) -> Self {
        Self(Request { draft, ..self.0 })
    }

    /// Turns the picture upright, as its EXIF orientation or a video's rotation says.
    #[must_use]
    pub const fn orient(self, orient: bool) -> Self {
        Self(Request { orient, ..self.0 })
    }
}
