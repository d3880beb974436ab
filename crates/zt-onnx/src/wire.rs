//! The wire format of Protocol Buffers, read so that what is not wanted is never fetched.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use zt_core::codec::Reader;
use zt_core::{Error, Limits, Result, Source};

const MAX_VARINT_LEN: usize = 10;

/// Offsets in the file: of a string, a packed array, or what is left of a message.
pub(crate) type Span = Range<u64>;

/// The value of a field, by wire type.
#[derive(Clone)]
pub(crate) enum Payload {
    Varint(u64),
    Fixed64(u64),
    Delimited(Span),
    Fixed32(u32),
}

pub(crate) struct Wire {
    reader: Reader,
    limits: Limits,
    /// The memory that what was kept takes so far.
    reserved: u64,
}

impl Wire {
    pub(crate) fn new(source: &Source, limits: &Limits) -> Self {
        Self { reader: source.reader(), limits: *limits, reserved: 0 }
    }

    /// Counts memory against the limit on a header.
    pub(crate) fn reserve(&mut self, bytes: u64) -> Result<()> {
        self.reserved = self.reserved.saturating_add(bytes);
        self.limits.check_header_bytes(self.reserved)
    }

    /// Takes the next field's number and value from the front of `message`.
    pub(crate) fn field(&mut self, message: &mut Span) -> Result<Option<(u64, Payload)>> {
        if message.is_empty() {
            return Ok(None);
        }
        let start = message.start;
        let tag = self.varint(message)?;
        let payload = match (tag >> 3, tag & 7) {
            (1.., 0) => Payload::Varint(self.varint(message)?),
            (1.., 1) => Payload::Fixed64(u64::from_le_bytes(self.fixed(message)?)),
            (1.., 2) => {
                let len = self.varint(message)?;
                Payload::Delimited(take(message, len)?)
            }
            (1.., 5) => Payload::Fixed32(u32::from_le_bytes(self.fixed(message)?)),
            _ => return Err(Error::damaged(format!("there is no valid field at offset {start}"))),
        };
        Ok(Some((tag >> 3, payload)))
    }

    pub(crate) fn varint(&mut self, span: &mut Span) -> Result<u64> {
        self.reader.seek(SeekFrom::Start(span.start))?;
        let (value, len) = match varint(self.reader.fill_buf()?) {
            Some(found) => found,
            None => {
                let mut bytes = Vec::new();
                self.reader.by_ref().take(MAX_VARINT_LEN as u64).read_to_end(&mut bytes)?;
                varint(&bytes).ok_or_else(|| {
                    Error::damaged(format!("the number at offset {} does not end", span.start))
                })?
            }
        };
        take(span, len as u64).map(|_| value)
    }

    pub(crate) fn fixed<const N: usize>(&mut self, span: &mut Span) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_at(take(span, N as u64)?.start, &mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.reader.seek(SeekFrom::Start(offset))?;
        Ok(self.reader.read_exact(bytes)?)
    }

    /// A string. Nothing makes a writer of proto2 keep to UTF-8, so other bytes are replaced.
    pub(crate) fn text(&mut self, span: Span) -> Result<String> {
        let len = span.end - span.start;
        self.reserve(len.saturating_add(size_of::<String>() as u64))?;
        let mut bytes = vec![0; len as usize];
        self.read_at(span.start, &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A `StringStringEntryProto`.
    pub(crate) fn pair(&mut self, mut message: Span) -> Result<(String, String)> {
        let (mut key, mut value) = (0..0, 0..0);
        while let Some(field) = self.field(&mut message)? {
            match field {
                (1, Payload::Delimited(span)) => key = span,
                (2, Payload::Delimited(span)) => value = span,
                _ => {}
            }
        }
        Ok((self.text(key)?, self.text(value)?))
    }
}

/// The varint that `bytes` starts with, and its length.
pub(crate) fn varint(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut value = 0;
    for (position, byte) in bytes.iter().take(MAX_VARINT_LEN).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * position);
        if byte & 0x80 == 0 {
            return Some((value, position + 1));
        }
    }
    None
}

fn take(span: &mut Span, len: u64) -> Result<Span> {
    let start = span.start;
    if len > span.end - start {
        return Err(Error::damaged(format!(
            "cut short: {len} bytes are needed at offset {start}, but the message ends at {}",
            span.end
        )));
    }
    span.start += len;
    Ok(start..span.start)
}
