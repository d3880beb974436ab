//! The arguments of opcodes.

use std::io::{BufRead, Read};

use zt_core::codec::Reader;
use zt_core::{Error, Limits, Result, Source};

use crate::graph::Object;

/// Above any name or decimal number that a line holds.
pub(crate) const MAX_LINE_LEN: u64 = 4096;

pub(crate) fn malformed(what: &str) -> Error {
    Error::damaged(format!("the pickle {what}"))
}

/// Reads the arguments of opcodes.
pub(crate) struct Input<'a> {
    pub(crate) source: &'a Source,
    pub(crate) reader: &'a mut Reader,
    pub(crate) limits: &'a Limits,
    /// An estimate of the memory that the graph takes.
    pub(crate) held: u64,
}

impl Input<'_> {
    pub(crate) fn hold(&mut self, bytes: u64) -> Result<()> {
        self.held = self.held.saturating_add(bytes);
        self.limits.check_header_bytes(self.held)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// An unsigned number of `width` bytes.
    pub(crate) fn uint(&mut self, width: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.reader.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Skips a string of bytes whose length comes first, in `width` bytes, and says where it is.
    pub(crate) fn skip_string(&mut self, width: usize) -> Result<Source> {
        let len = self.uint(width)?;
        let bytes = self.source.slice(self.reader.position(), len)?;
        self.reader.consume(len as usize);
        Ok(bytes)
    }

    pub(crate) fn string(&mut self, width: usize) -> Result<Vec<u8>> {
        let len = self.uint(width)?;
        if len > self.reader.remaining() {
            return Err(malformed("is cut short"));
        }
        self.hold(len)?;
        let mut bytes = vec![0; len as usize];
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Python lets lone surrogates through, which no Rust string holds.
    pub(crate) fn text(&mut self, width: usize) -> Result<Object> {
        let lossy =
            |error: std::string::FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into();
        Ok(Object::Text(String::from_utf8(self.string(width)?).unwrap_or_else(lossy).into()))
    }

    /// Python 2's `str`, which served for both text and bytes.
    pub(crate) fn text_or_bytes(&mut self, width: usize) -> Result<Object> {
        Ok(match String::from_utf8(self.string(width)?) {
            Ok(text) => Object::Text(text.into()),
            Err(error) => Object::Bytes(Source::from_bytes(error.into_bytes()).into()),
        })
    }

    pub(crate) fn long(&mut self, width: usize) -> Result<Object> {
        let bytes = self.string(width)?;
        let is_negative = bytes.last().is_some_and(|&last| last >= 0x80);
        let mut wide = [if is_negative { 0xff } else { 0 }; size_of::<i128>()];
        let Some(low) = wide.get_mut(..bytes.len()) else {
            return Ok(Object::WideInt(bytes.into()));
        };
        low.copy_from_slice(&bytes);
        Ok(Object::Int(i128::from_le_bytes(wide)))
    }

    pub(crate) fn line(&mut self) -> Result<String> {
        let mut line = Vec::new();
        self.reader.by_ref().take(MAX_LINE_LEN).read_until(b'\n', &mut line)?;
        let line = line.strip_suffix(b"\n").ok_or_else(|| malformed("has a line with no end"))?;
        Ok(String::from_utf8_lossy(line).into_owned())
    }

    /// Python 2 writes an `int` of over 32 bits in decimal, whatever the protocol.
    pub(crate) fn decimal(&mut self) -> Result<Object> {
        let number = self.line()?.trim_end_matches('L').parse();
        number.map(Object::Int).map_err(|_| malformed("has a malformed integer"))
    }
}
