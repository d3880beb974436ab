//! EBML, the framing of Matroska (RFC 8794), and the element IDs in use (RFC 9559).

use std::io::{Read, Seek, SeekFrom};

use zt_core::codec::{Fields, Reader};
use zt_core::{Bytes, Context, Error, Result, Source};

pub(super) const HEADER: u32 = 0x1a45_dfa3;
pub(super) const SEGMENT: u32 = 0x1853_8067;
pub(super) const INFO: u32 = 0x1549_a966;
pub(super) const TRACKS: u32 = 0x1654_ae6b;
pub(super) const CLUSTER: u32 = 0x1f43_b675;
pub(super) const CUES: u32 = 0x1c53_bb6b;
pub(super) const CRC: u32 = 0xbf;
pub(super) const VOID: u32 = 0xec;

/// Where an element lies in the file.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) id: u32,
    /// The offset of its body.
    pub(super) start: u64,
    /// Live streams leave the length of a segment or a cluster unknown.
    pub(super) len: Option<u64>,
}

impl Element {
    /// The end of an element that must have a length, and must end by `limit`.
    pub(super) fn end_within(&self, limit: u64) -> Result<u64> {
        let end = self.len.map(|len| self.start + len).filter(|&end| end <= limit);
        end.ok_or_else(|| {
            Error::damaged(format!("cut short: the element at offset {} does not end", self.start))
        })
    }

    pub(super) fn body(&self, source: &Source, context: &Context) -> Result<Bytes> {
        let len = self.end_within(source.size())? - self.start;
        context.limits().check_header_bytes(len)?;
        source.bytes(self.start, len)
    }

    /// Segments and their children have IDs of four bytes, and nothing deeper does.
    pub(super) fn is_top_level(&self) -> bool {
        self.id > 0xff_ffff
    }
}

/// A number whose first byte tells its width, without the bit that marks the width.
pub(super) fn variable(mut next: impl FnMut() -> Result<u8>) -> Result<(u64, u32)> {
    let first = next()?;
    let width = first.leading_zeros() + 1;
    if width > 8 {
        return Err(Error::damaged("an EBML number is wider than 8 bytes"));
    }
    let mut value = u64::from(first) & (0xff >> width);
    for _ in 1..width {
        value = value << 8 | u64::from(next()?);
    }
    Ok((value, width))
}

fn header(mut next: impl FnMut() -> Result<u8>) -> Result<(u32, Option<u64>)> {
    let (id, width) = variable(&mut next)?;
    let id = u32::try_from(id | 1 << (7 * width))
        .map_err(|_| Error::damaged("an element ID is wider than 4 bytes"))?;
    let (len, width) = variable(&mut next)?;
    Ok((id, (len != (1 << (7 * width)) - 1).then_some(len)))
}

/// Reads elements from the file.
pub(super) struct Walker(Reader);

impl Walker {
    pub(super) fn new(source: &Source) -> Self {
        Self(source.reader())
    }

    pub(super) fn position(&self) -> u64 {
        self.0.position()
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        let mut byte = [0];
        self.0.read_exact(&mut byte)?;
        Ok(byte[0])
    }

    pub(super) fn seek(&mut self, offset: u64) -> Result<()> {
        self.0.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// Reads the header at `offset`, and stops at the element's body.
    pub(super) fn element(&mut self, offset: u64) -> Result<Element> {
        self.seek(offset)?;
        let (id, len) = header(|| self.byte())?;
        Ok(Element { id, start: self.position(), len })
    }

    /// Reads the body of the element just entered as an unsigned number.
    pub(super) fn uint(&mut self, element: &Element) -> Result<u64> {
        let len = element.len.unwrap_or(0).min(8);
        (0..len).try_fold(0, |value, _| Ok(value << 8 | u64::from(self.byte()?)))
    }
}

/// The elements inside one that is in memory.
pub(super) struct Children<'a>(Vec<(u32, &'a [u8])>);

impl<'a> Children<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self> {
        let (mut fields, mut children) = (Fields(body), Vec::new());
        while !fields.0.is_empty() {
            let (id, len) = header(|| fields.u8())?;
            let len = len.and_then(|len| usize::try_from(len).ok());
            children.push((id, fields.take(len.unwrap_or(usize::MAX))?));
        }
        Ok(Self(children))
    }

    pub(super) fn all(&self, id: u32) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |child| child.0 == id).map(|child| child.1)
    }

    pub(super) fn bytes(&self, id: u32) -> Option<&'a [u8]> {
        self.all(id).next()
    }

    /// The children of a child; none if it is absent.
    pub(super) fn child(&self, id: u32) -> Result<Self> {
        Self::parse(self.bytes(id).unwrap_or_default())
    }

    pub(super) fn uint(&self, id: u32) -> Option<u64> {
        self.bytes(id).and_then(|body| Fields(body).uint(body.len()).ok())
    }

    pub(super) fn float(&self, id: u32) -> Option<f64> {
        let body = self.bytes(id)?;
        let narrow = body.try_into().map(|bytes| f32::from_be_bytes(bytes).into());
        narrow.or_else(|_| body.try_into().map(f64::from_be_bytes)).ok()
    }

    pub(super) fn text(&self, id: u32) -> Option<&'a str> {
        Some(str::from_utf8(self.bytes(id)?).ok()?.trim_end_matches('\0'))
    }
}
