//! JPEG.

use zt_core::{Context, Error, Result};

/// JPEG.
#[derive(Clone, Debug, Default)]
pub struct Jpeg;

/// What to make of a JPEG stream's components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JpegColor {
    /// Grey, RGB or CMYK, going by the stream's own markers.
    Declared,
    /// The components as they are stored, each brought to full size.
    Stored,
    /// RGB from three components that are YCbCr whatever the markers say.
    FromYcc,
}

/// A JPEG stream in memory whose headers have been read.
#[derive(Debug)]
pub struct JpegStream<'a>(&'a [u8]);

#[allow(missing_docs, clippy::missing_errors_doc)]
impl<'a> JpegStream<'a> {
    pub fn new(data: &'a [u8]) -> Result<Self> { Ok(Self(data)) }
    pub fn with_tables(_tables: &[u8], data: &'a [u8]) -> Result<Self> { Ok(Self(data)) }
    pub fn height(&self) -> usize { self.0.len() }
    pub fn width(&self) -> usize { 0 }
    pub fn components(&self) -> usize { 0 }
    pub fn precision(&self) -> u32 { 8 }
    pub fn declared_color(&self) -> Option<JpegColor> { None }
    pub fn decode(&self, _: JpegColor, _: &mut [u8], _: &Context) -> Result<()> { Err(Error::unsupported("JPEG")) }
}
