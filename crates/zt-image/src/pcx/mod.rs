//! ZSoft's PCX.

mod constants;
mod read;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::Request;

use self::constants::{HEADER_LEN, SIGNATURE};
use self::read::Header;
use zt_picture::{Color, Transform};

/// PCX: 1 to 8 bits in up to four planes.
///
/// It writes `bool`, and `uint8` grey, palette indices and RGB.
#[derive(Clone, Debug, Default)]
pub struct Pcx {
    transform: Transform,
}

impl Pcx {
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

impl Format for Pcx {
    fn name(&self) -> &'static str {
        "pcx"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pcx"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        match head {
            [SIGNATURE, 0 | 2..=5, 0 | 1, 1 | 2 | 4 | 8, ..] => {
                match head.first_chunk().map(Header::new) {
                    Some(Ok(_)) => Confidence::Likely,
                    _ => Confidence::IfNamed,
                }
            }
            _ => Confidence::No,
        }
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header = Header::new(&source.array(0)?)?;
        let wants_indices = Request::of(self.transform).color == Some(Color::Index);
        let (picture, rows) = header.describe(source, wants_indices)?;
        // What ends a file that is cut short only looks like its palette, so nothing can be saved.
        let entry = if rows.size() + (HEADER_LEN as u64) < source.size() {
            picture.still(self.transform, move |pixels, context| {
                header.decode(&rows, pixels, &mut (0..0), context)
            })
        } else {
            picture.still_by_rows(self.transform, move |pixels, intact, context| {
                header.decode(&rows, pixels, intact, context)
            })
        };
        Ok(entry?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink)
    }
}
