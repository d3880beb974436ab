//! JPEG (ITU-T T.81), with JFIF's and Adobe's colours; of an MPO file, the first image.
//!
//! JPEG has no checksum: damage shows only in that a scan does not end exactly where its last
//! block does. Libraries report only part of that, so Huffman-coded scans are decoded here, with
//! libjpeg's arithmetic.
//!
//! Sections are those of T.81. A file goes through `header` and `scans` (its segments), `scan`,
//! `cursor` and `coefficients` (its codes), and `render` (the inverse DCT, upsampling and colour);
//! `dct` drives them a strip, which is one row of MCUs, at a time.

#[cfg(feature = "jpeg-arithmetic")]
mod arithmetic;
mod bits;
mod block;
mod coefficients;
mod color;
mod cursor;
mod dct;
mod fixed_point;
mod header;
mod huffman;
mod idct;
mod known;
mod layout;
mod leaps;
mod lossless;
mod pairs;
mod plane;
mod read;
mod render;
mod scan;
mod scans;
mod segments;
mod simd;
mod standard_tables;
mod stream;
mod tables;
mod view;
#[cfg(feature = "jpeg-encode")]
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::Transform;

pub use self::color::JpegColor;
pub use self::stream::JpegStream;

/// JPEG: baseline, extended and progressive at 8 and 12 bits, arithmetic-coded, and lossless.
///
/// Ordinary files decode to exactly the values that Pillow gives. It writes baseline files, and
/// takes four channels as CMYK.
#[derive(Clone, Debug, Default)]
pub struct Jpeg {
    transform: Transform,
    #[cfg_attr(not(feature = "jpeg-encode"), allow(dead_code))]
    quality: Option<u8>,
}

impl Jpeg {
    /// Reads pixels as stored, and writes at quality 90.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is changed while reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets the quality of what is written, from 1 to 100. Above 90, colour is kept at full
    /// resolution instead of half.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }
}

impl Format for Jpeg {
    fn name(&self) -> &'static str {
        "jpeg"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["jpg", "jpeg", "jpe", "jfif", "mpo"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        if head.starts_with(&[0xFF, segments::SOI, 0xFF]) {
            return Confidence::Certain;
        }
        Confidence::Likely.when(segments::starts_untidily(head))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        read::entry(source, self.transform).map(Archive::from)
    }

    fn can_write(&self) -> bool {
        cfg!(feature = "jpeg-encode")
    }

    #[cfg(not(feature = "jpeg-encode"))]
    fn write(&self, _: &Archive, _: &mut Sink<'_>, _: &Context) -> Result<()> {
        Err(zt_core::Error::unsupported(r#"writing JPEG needs the "jpeg-encode" feature"#))
    }

    #[cfg(feature = "jpeg-encode")]
    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, self.quality, sink)
    }
}
