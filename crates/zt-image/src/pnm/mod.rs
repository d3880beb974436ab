//! The Netpbm formats: PBM, PGM, PPM, PAM and PFM.

mod header;
mod pixels;
mod text;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use self::header::Header;
use zt_picture::Transform;

/// Netpbm: `P1` to `P7`, and the floats of `Pf` and `PF`. Integers are scaled to the full range of
/// `uint8`, or of `uint16` if the file's maximum is above 255.
///
/// It writes the binary variant that holds the array, whatever the file's extension.
#[derive(Clone, Debug, Default)]
pub struct Pnm {
    transform: Transform,
}

impl Pnm {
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

impl Format for Pnm {
    fn name(&self) -> &'static str {
        "pnm"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pnm", "ppm", "pgm", "pbm", "pam", "pfm"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let [b'P', kind @ (b'1'..=b'7' | b'f' | b'F'), rest @ ..] = head else {
            return Confidence::No;
        };
        let is_separated = rest.first().copied().is_some_and(text::is_space);
        match (kind, rest.trim_ascii_start().first()) {
            (b'7', Some(b'A'..=b'Z' | b'#')) if is_separated => Confidence::Likely,
            (b'7', _) => Confidence::IfNamed,
            (_, Some(b'0'..=b'9' | b'#')) if is_separated => Confidence::Likely,
            _ => Confidence::IfNamed,
        }
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header = Header::read(source)?;
        let (picture, source) = (header.picture.clone(), source.clone());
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
