//! The encoding of data elements (PS3.5 section 7).

use std::io::{self, BufReader, Read, Seek};

use zt_core::codec::Reader;
use zt_core::{ByteOrder, Error, Limits, Result};
use zt_deflate::{Stream, Wrapper};

use crate::tag::Tag;

const DELIMITER_GROUP: u16 = 0xFFFE;
const UNDEFINED_LENGTH: u32 = u32::MAX;

/// The value representations whose explicit length has 16 bits (table 7.1-2).
const SHORT_VRS: [&[u8; 2]; 21] = [
    b"AE", b"AS", b"AT", b"CS", b"DA", b"DS", b"DT", b"FL", b"FD", b"IS", b"LO", b"LT", b"PN",
    b"SH", b"SL", b"SS", b"ST", b"TM", b"UI", b"UL", b"US",
];

/// How the elements of a data set are written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encoding {
    pub(crate) explicit_vr: bool,
    pub(crate) order: ByteOrder,
}

impl Encoding {
    pub(crate) const IMPLICIT: Self = Self { explicit_vr: false, order: ByteOrder::Little };
    pub(crate) const EXPLICIT: Self = Self { explicit_vr: true, order: ByteOrder::Little };

    pub(crate) fn u16(self, bytes: [u8; 2]) -> u16 {
        match self.order {
            ByteOrder::Little => u16::from_le_bytes(bytes),
            ByteOrder::Big => u16::from_be_bytes(bytes),
        }
    }

    fn u32(self, bytes: [u8; 4]) -> u32 {
        match self.order {
            ByteOrder::Little => u32::from_le_bytes(bytes),
            ByteOrder::Big => u32::from_be_bytes(bytes),
        }
    }
}

/// Whether these two bytes, which follow a tag, name a value representation.
pub(crate) fn is_vr(bytes: [u8; 2]) -> bool {
    bytes.iter().all(u8::is_ascii_uppercase)
}

/// What precedes an element's value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub(crate) tag: Tag,
    pub(crate) vr: Option<[u8; 2]>,
    /// `None` if a delimiter ends the value.
    pub(crate) len: Option<u64>,
}

enum Input {
    Plain(Reader),
    Deflated(Box<BufReader<Stream<Reader>>>),
}

/// A cursor over elements, which skips values without reading them where it can.
pub(crate) struct Elements {
    input: Input,
    position: u64,
    limits: Limits,
}

impl Elements {
    /// Positions count from the start of the reader's source.
    pub(crate) fn plain(reader: Reader, limits: Limits) -> Self {
        Self { position: reader.position(), input: Input::Plain(reader), limits }
    }

    /// Positions count inflated bytes.
    pub(crate) fn deflated(reader: Reader, limits: Limits) -> Self {
        let stream = BufReader::new(Stream::new(Wrapper::Raw, reader));
        Self { position: 0, input: Input::Deflated(Box::new(stream)), limits }
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    fn stream(&mut self) -> &mut dyn io::BufRead {
        match &mut self.input {
            Input::Plain(reader) => reader,
            Input::Deflated(reader) => reader,
        }
    }

    pub(crate) fn at_end(&mut self) -> Result<bool> {
        Ok(self.stream().fill_buf().map_err(Error::from_codec)?.is_empty())
    }

    fn advance(&mut self, len: u64) -> Result<()> {
        self.position += len;
        match &self.input {
            Input::Plain(reader) if len > reader.remaining() => Err(cut_short()),
            Input::Plain(_) => Ok(()),
            Input::Deflated(_) => self.limits.check_header_bytes(self.position),
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.stream().read_exact(&mut bytes).map_err(Error::from_codec)?;
        Ok(bytes)
    }

    /// Reads up to the next value.
    pub(crate) fn next(&mut self, encoding: Encoding) -> Result<Element> {
        let [g0, g1, e0, e1, a, b, c, d] = self.array()?;
        let group = encoding.u16([g0, g1]);
        let tag = Tag::from(group) << 16 | Tag::from(encoding.u16([e0, e1]));
        // Some writers switch to implicit VRs in the middle of an explicit data set.
        let has_vr = encoding.explicit_vr && group != DELIMITER_GROUP && is_vr([a, b]);
        let len = if !has_vr {
            encoding.u32([a, b, c, d])
        } else if SHORT_VRS.contains(&&[a, b]) {
            u32::from(encoding.u16([c, d]))
        } else {
            encoding.u32(self.array()?)
        };
        let len = (len != UNDEFINED_LENGTH).then_some(u64::from(len));
        Ok(Element { tag, vr: has_vr.then_some([a, b]), len })
    }

    /// Reads a value. Memory grows with the bytes that are there, not with `len`.
    pub(crate) fn value(&mut self, len: u64) -> Result<Vec<u8>> {
        self.advance(len)?;
        self.limits.check_header_bytes(len)?;
        let mut value = Vec::new();
        self.stream().take(len).read_to_end(&mut value).map_err(Error::from_codec)?;
        if (value.len() as u64) < len { Err(cut_short()) } else { Ok(value) }
    }

    pub(crate) fn skip(&mut self, len: u64) -> Result<()> {
        self.advance(len)?;
        match &mut self.input {
            Input::Plain(reader) => Ok(reader.seek_relative(len as i64)?),
            Input::Deflated(reader) => discard(reader, len),
        }
    }
}

/// Reads past `len` bytes of a stream that cannot seek.
pub(crate) fn discard(stream: impl Read, len: u64) -> Result<()> {
    let passed = io::copy(&mut stream.take(len), &mut io::sink()).map_err(Error::from_codec)?;
    if passed < len { Err(cut_short()) } else { Ok(()) }
}

fn cut_short() -> Error {
    Error::damaged("cut short in the middle of a data element")
}
