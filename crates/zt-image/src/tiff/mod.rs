//! TIFF and BigTIFF.

mod block;
mod compression;
mod directory;
mod embedded;
mod entry;
mod fax;
mod lzw;
mod page;
mod photometry;
mod samples;
mod stack;
mod tag;
mod window;
mod write;
mod ycbcr;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use self::directory::Dialect;
use zt_picture::Transform;

/// TIFF and BigTIFF, with samples of the file's own integer or float type.
///
/// Pages of one shape and type stack as the entry `image`. Unequal pages, and overviews and masks,
/// are the entries `image`, `image.1` and so on. A selection decodes only the pages that it needs,
/// or of a single page that is read as stored, only the strips or tiles.
#[derive(Clone, Debug, Default)]
pub struct Tiff {
    transform: Transform,
    level: u8,
}

impl Tiff {
    /// Reads pictures as stored, and writes them uncompressed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to change while decoding.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets the deflate level to write with, from 1 to 9; 0, the default, is no compression.
    #[must_use]
    pub fn level(self, level: u8) -> Self {
        Self { level, ..self }
    }
}

impl Format for Tiff {
    fn name(&self) -> &'static str {
        "tiff"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["tif", "tiff"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        // A DICOM file may use its preamble to pass for TIFF as well.
        Confidence::Likely.when(Dialect::of(head).is_some())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        stack::list(directory::read_chain(source, context)?, self.transform, context)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive, self.level, sink, context)
    }
}
