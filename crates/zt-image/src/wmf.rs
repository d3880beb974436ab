//! Windows metafiles: vector drawings, of which only the size is read.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, DType, Entry, Error, Format, Result, Source};

use zt_picture::Transform;
use zt_picture::{Model, Picture};

/// The key of the placeable header (MS-WMF 2.3.2.3), which alone gives a size.
const PLACEABLE: &[u8] = b"\xd7\xcd\xc6\x9a";
const POINTS_PER_INCH: usize = 72;

/// The type of the header record (MS-EMF 2.3.4.2), and the signature within it.
const EMF_HEADER: &[u8] = &[1, 0, 0, 0];
const EMF_SIGNATURE: &[u8] = b" EMF";
const EMF_SIGNATURE_AT: usize = 40;

/// WMF. Its entry has the shape of the drawing in RGB at 72 dots an inch, and cannot be read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wmf;

impl Wmf {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Wmf {
    fn name(&self) -> &'static str {
        "wmf"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["wmf"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        if head.starts_with(PLACEABLE) {
            return Confidence::Certain;
        }
        Confidence::Likely.when(is_bare_wmf(head))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header: [u8; 16] = source.array(0)?;
        if is_bare_wmf(&header) {
            return Ok(Entry::unreadable("image", vector_drawing("WMF")).into());
        }
        let word = |at: usize| i16::from_le_bytes([header[at], header[at + 1]]);
        let units_per_inch = usize::from(word(14).cast_unsigned());
        if !header.starts_with(PLACEABLE) || units_per_inch == 0 {
            return Err(Error::damaged("the header is not that of a metafile"));
        }
        let side =
            |at| usize::from(word(at).abs_diff(word(at + 4))) * POINTS_PER_INCH / units_per_inch;
        drawing("WMF", side(8), side(6))
    }
}

/// Whether `head` starts with the type, length and version of MS-WMF 2.3.2.2.
fn is_bare_wmf(head: &[u8]) -> bool {
    matches!(head, [1 | 2, 0, 9, 0, 0, 1 | 3, ..])
}

/// EMF. Its entry has the shape of the drawing's bounds in RGB, and cannot be read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Emf;

impl Emf {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Emf {
    fn name(&self) -> &'static str {
        "emf"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["emf"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(is_emf(head))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header: [u8; EMF_SIGNATURE_AT + 4] = source.array(0)?;
        if !is_emf(&header) {
            return Err(Error::damaged("the EMF signature is missing"));
        }
        let long = |at: usize| i32::from_le_bytes(header.as_chunks().0[at / 4]);
        let side = |at| long(at).abs_diff(long(at + 8)) as usize;
        drawing("EMF", side(12), side(8))
    }
}

fn is_emf(head: &[u8]) -> bool {
    let signature = head.get(EMF_SIGNATURE_AT..).unwrap_or_default();
    head.starts_with(EMF_HEADER) && signature.starts_with(EMF_SIGNATURE)
}

fn drawing(format: &'static str, height: usize, width: usize) -> Result<Archive> {
    let picture = Picture::new(height.max(1), width.max(1), DType::U8, Model::Rgb);
    Ok(picture.still(Transform::new(), move |_, _| Err(vector_drawing(format)))?.into())
}

fn vector_drawing(format: &str) -> Error {
    Error::unsupported(format!(
        "{format} is a vector drawing and has no pixels; render it to PNG with a drawing program"
    ))
}
