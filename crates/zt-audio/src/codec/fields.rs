//! A cursor over the fixed-width fields of a header.

use zt_core::{Error, Result};

/// The bytes of a header that have not been read yet. Numbers are big-endian unless named `_le`.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(len).ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(taken)
    }

    pub fn skip(&mut self, len: usize) -> Result<&mut Self> {
        self.take(len)?;
        Ok(self)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*taken)
    }

    /// An unsigned number of `len` bytes, of which the last eight count.
    pub fn uint(&mut self, len: usize) -> Result<u64> {
        Ok(self.take(len)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn u16_le(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32_le(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64_le(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A table of `count` rows of `row_len` bytes, which must all be there.
    pub fn rows(
        &mut self,
        count: u32,
        row_len: usize,
    ) -> Result<impl ExactSizeIterator<Item = Fields<'a>> + use<'a>> {
        Ok(self.take((count as usize).saturating_mul(row_len))?.chunks_exact(row_len).map(Fields))
    }
}

fn ends_early() -> Error {
    Error::damaged("a header ends before its last field")
}

/// A four-character code as a message shows it.
pub fn four_cc(code: [u8; 4]) -> String {
    code.escape_ascii().to_string()
}
