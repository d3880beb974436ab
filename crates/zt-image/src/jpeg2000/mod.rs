//! JPEG 2000.

mod boxes;
pub(crate) mod codestream;
mod markers;
mod openjpeg;
mod partition;
mod read;
mod tile_parts;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use zt_picture::Transform;

/// JPEG 2000, in a JP2 container or as a bare codestream. HTJ2K is read too.
///
/// Samples are unsigned and span their type, as Pillow gives them: signed ones are offset by half
/// their range, and those of 9 to 15 bits are shifted to the top of `uint16`.
#[derive(Clone, Debug, Default)]
pub struct Jpeg2000 {
    transform: Transform,
    quality: Option<u8>,
    codestream: bool,
}

impl Jpeg2000 {
    /// Reads pictures as stored, and writes lossless JP2.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to change while decoding.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Writes lossy files of a quality from 1 to 100, which aims at a peak signal-to-noise ratio
    /// from 20 to 50 dB.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// Writes a bare codestream, as `.j2k` files hold, rather than JP2.
    #[must_use]
    pub fn codestream(self, codestream: bool) -> Self {
        Self { codestream, ..self }
    }
}

impl Format for Jpeg2000 {
    fn name(&self) -> &'static str {
        "jpeg2000"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["jp2", "j2k", "j2c", "jpc", "jpf", "jpx", "jph"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain
            .when(head.starts_with(&boxes::SIGNATURE) || head.starts_with(&markers::SIGNATURE))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::entry(source, self.transform, context).map(Archive::from)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive, self.quality, self.codestream, sink, context)
    }
}
