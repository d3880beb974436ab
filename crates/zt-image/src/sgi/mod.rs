//! Silicon Graphics' image format.

mod constants;
mod read;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use self::constants::SIGNATURE;
use self::read::Header;
use zt_picture::Transform;

/// SGI: planes of 8 or 16 bits, verbatim or run-length coded. A file of two-byte samples whose
/// header puts white at 255 holds 8 bits, and reads as `uint8`.
///
/// It writes `uint8` and `uint16` with up to four channels, verbatim.
#[derive(Clone, Debug, Default)]
pub struct Sgi {
    transform: Transform,
}

impl Sgi {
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

impl Format for Sgi {
    fn name(&self) -> &'static str {
        "sgi"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sgi", "rgb", "rgba", "bw"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let layout = head.strip_prefix(&SIGNATURE);
        Confidence::Certain.when(matches!(layout, Some([0 | 1, 1 | 2, 0, 1..=3, ..])))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header = Header::new(&source.array(0)?)?;
        let (picture, source) = (header.picture(), source.clone());
        let entry = picture.still_by_rows(self.transform, move |pixels, intact, context| {
            header.decode(&source, pixels, intact, context)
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
