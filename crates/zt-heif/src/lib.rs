//! AVIF and HEIC: pictures that AV1 or HEVC codes, in a HEIF file (ISO/IEC 23008-12).
//!
//! The boxes are read here and libavcodec decodes, so pixels need the `ffmpeg` or
//! `ffmpeg-bundled` feature. Shapes and attributes need neither.
//!
//! ```no_run
//! use zt_core::{Context, Format, Source};
//! use zt_heif::{Heic, Transform};
//!
//! let upright = Heic::new().transform(Transform::new().orient(true));
//! let pixels = upright.open(&Source::open("photo.heic")?, &Context::new())?.primary()?.read()?;
//! # Ok::<(), zt_core::Error>(())
//! ```

mod chroma;
mod coding;
mod color;
mod file;
mod geometry;
mod image;
mod items;
mod layer;
mod mosaic;
mod planes;
mod properties;
mod sequence;
mod target;

pub use zt_core;
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};
pub use zt_picture::{Color, Filter, Transform};

use crate::file::Brands;

/// AVIF: stills, grids and animations that AV1 codes.
#[derive(Clone, Debug, Default)]
pub struct Avif {
    transform: Transform,
}

impl Avif {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }
}

impl Format for Avif {
    fn name(&self) -> &'static str {
        "avif"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["avif", "avifs"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(Brands::of(head).is_avif())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        file::parse(source, self.transform, context)
    }
}

/// HEIC: stills and grids that HEVC codes, and any other HEIF file. Several images are `image`,
/// `image.1` and so on, the primary one first.
#[derive(Clone, Debug, Default)]
pub struct Heic {
    transform: Transform,
}

impl Heic {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }
}

impl Format for Heic {
    fn name(&self) -> &'static str {
        "heic"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["heic", "heif", "hif", "heics", "heifs"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let brands = Brands::of(head);
        Confidence::Certain.when(brands.is_heif() && !brands.is_avif())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        file::parse(source, self.transform, context)
    }
}
