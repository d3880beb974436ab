//! The little-endian fields that every structure is made of.

use zt_core::{Error, Result};

/// How many bytes a file's addresses and lengths take.
#[derive(Clone, Copy)]
pub(crate) struct Widths {
    pub(crate) address: usize,
    pub(crate) length: usize,
}

/// The fields of a structure that are still to be read.
#[derive(Clone)]
pub(crate) struct Fields<'a> {
    pub(crate) rest: &'a [u8],
    pub(crate) widths: Widths,
    /// What messages call the structure.
    what: &'static str,
}

impl Widths {
    pub(crate) fn fields<'a>(self, bytes: &'a [u8], what: &'static str) -> Fields<'a> {
        Fields { rest: bytes, widths: self, what }
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn damaged(&self, problem: &str) -> Error {
        Error::damaged(format!("{} {problem}", self.what))
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| self.damaged("is cut short"))
    }

    pub(crate) fn skip(&mut self, len: usize) -> Result<()> {
        self.take(len).map(drop)
    }

    /// An unsigned number of `width` bytes.
    pub(crate) fn number(&mut self, width: usize) -> Result<u64> {
        let bytes = self.take(width)?;
        if bytes.iter().skip(8).any(|&byte| byte != 0) {
            return Err(self.damaged("holds a number of more than 64 bits"));
        }
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A number of `width` bytes that counts something in memory.
    pub(crate) fn size(&mut self, width: usize) -> Result<usize> {
        usize::try_from(self.number(width)?).map_err(|_| self.damaged("holds an impossible size"))
    }

    pub(crate) fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub(crate) fn length(&mut self) -> Result<u64> {
        self.number(self.widths.length)
    }

    /// A number of `width` bytes, or `None` if it has every bit set: undefined, or unlimited.
    pub(crate) fn optional(&mut self, width: usize) -> Result<Option<u64>> {
        if self.clone().take(width)?.iter().all(|&byte| byte == 0xff) {
            return self.skip(width).map(|()| None);
        }
        self.number(width).map(Some)
    }

    pub(crate) fn optional_address(&mut self) -> Result<Option<u64>> {
        self.optional(self.widths.address)
    }

    pub(crate) fn address(&mut self) -> Result<u64> {
        self.optional_address()?.ok_or_else(|| self.damaged("lacks an address"))
    }

    /// A version number, which must be one of `known`.
    pub(crate) fn version(&mut self, known: std::ops::RangeInclusive<u8>) -> Result<u8> {
        let version = self.u8()?;
        if known.contains(&version) {
            return Ok(version);
        }
        Err(self.damaged(&format!("has the unknown version {version}")))
    }

    /// A string that ends with a zero byte, padded to a multiple of `alignment` bytes.
    pub(crate) fn string(&mut self, alignment: usize) -> Result<&'a [u8]> {
        let text = until_zero(self.rest);
        self.skip((text.len() + 1).next_multiple_of(alignment)).map(|()| text)
    }
}

pub(crate) fn until_zero(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}

/// A name as text. Bytes that are not UTF-8 are spelled `\xNN`, so that names stay distinct.
pub(crate) fn name(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    name
}

/// The width of a field that is just wide enough for numbers up to `most`.
pub(crate) fn width_for(most: u64) -> usize {
    most.max(1).ilog2() as usize / 8 + 1
}
