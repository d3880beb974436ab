//! Truevision's TGA.

mod header;
mod pixels;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use self::header::Header;
use zt_picture::Transform;

/// TGA: grey, colour-mapped and true colour, verbatim or run-length coded, from any corner.
///
/// It writes `bool`, and `uint8` palette indices or up to four channels, verbatim.
#[derive(Clone, Debug, Default)]
pub struct Tga {
    transform: Transform,
}

impl Tga {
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

impl Format for Tga {
    fn name(&self) -> &'static str {
        "tga"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["tga", "icb", "vda", "vst"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        match head.first_chunk().map(Header::new) {
            Some(Ok(header)) if header.is_typical(source.size()) => Confidence::Likely,
            Some(Ok(_)) if matches!(header::extension_offset(source), Ok(Some(_))) => {
                Confidence::Likely
            }
            Some(Ok(_)) => Confidence::IfNamed,
            _ => Confidence::No,
        }
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header = Header::new(&source.array(0)?)?;
        let (picture, source) = (header.picture(source)?, source.clone());
        let entry = picture.still_by_rows(self.transform, move |pixels, intact, context| {
            pixels::decode(&header, &source, pixels, intact, context)
        })?;
        Ok(entry.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink)
    }
}
