//! Windows and OS/2 bitmaps, with and without their file header.

mod header;
mod masks;
mod pixels;
mod rle;
mod write;

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Error, Format, Result, Source};
use zt_picture::{Conversion, Request};

pub(crate) use self::header::Header;
use self::header::SIGNATURE;
use crate::trailing::remark_trailing;
use zt_picture::{Color, Transform};

const FILE_HEADER_LEN: usize = 14;

/// Photoshop pads a file to a multiple of four bytes.
const MAX_PADDING: u64 = 3;

/// BMP: 1 to 32 bits a pixel, with a palette, bit fields or run lengths.
///
/// It writes `bool`, and `uint8` grey, palette indices, RGB and RGBA, uncompressed.
#[derive(Clone, Debug, Default)]
pub struct Bmp {
    transform: Transform,
}

impl Bmp {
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

impl Format for Bmp {
    fn name(&self) -> &'static str {
        "bmp"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["bmp"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let info = head.get(FILE_HEADER_LEN..).unwrap_or_default();
        Confidence::Certain.when(head.starts_with(SIGNATURE) && header::stated_len(info).is_some())
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let file_header: [u8; FILE_HEADER_LEN] = source.array(0)?;
        if !file_header.starts_with(SIGNATURE) {
            return Err(Error::damaged("the BMP signature is missing"));
        }
        let [.., a, b, c, d] = file_header;
        let pixels_at = u32::from_le_bytes([a, b, c, d]).into();
        open(Header::read(source, FILE_HEADER_LEN as u64, Some(pixels_at))?, source, self.transform)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink, FILE_HEADER_LEN)
    }
}

/// A device-independent bitmap: a [`Bmp`] without its file header, as the clipboard holds it.
#[derive(Clone, Debug, Default)]
pub struct Dib {
    transform: Transform,
}

impl Dib {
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

impl Format for Dib {
    fn name(&self) -> &'static str {
        "dib"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["dib"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        match header::stated_len(head) {
            None => Confidence::No,
            Some(_) if header::is_plausible(head) => Confidence::Likely,
            Some(_) => Confidence::IfNamed,
        }
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        open(Header::read(source, 0, None)?, source, self.transform)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink, 0)
    }
}

fn open(header: Header, source: &Source, transform: Transform) -> Result<Archive> {
    let picture = header.picture(Request::of(transform).color == Some(Color::Index));
    let (conversion, has_runs) = (Conversion::new(&picture, transform)?, header.has_runs);
    let file = Arc::new((header, source.clone()));
    let streamed = file.clone();
    let decode = move |pixels: &mut [u8], intact: &mut Range<usize>, context: &Context| {
        let (header, source) = &*file;
        header.decode(source, pixels, intact).map(|end| check_end(header, source, end, context))
    };
    // Without runs, the file is about as large as the picture.
    if !has_runs {
        return Ok(conversion.still_by_rows(decode)?.into());
    }
    let entry = conversion.streamed_still(decode, true, move |put, context| {
        let (header, source) = &*streamed;
        header.stream(source, put, context).map(|end| check_end(header, source, end, context))
    })?;
    Ok(entry.into())
}

fn check_end(header: &Header, source: &Source, end: u64, context: &Context) {
    if !header.has_profile && source.size() > end + MAX_PADDING {
        remark_trailing(source, end, context);
    }
}
