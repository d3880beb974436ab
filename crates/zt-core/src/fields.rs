//! A cursor over the fixed-width fields of a header.

use crate::{Error, Result};

/// The bytes of a header that have not been read yet. Numbers are big-endian unless named `_le`.
///
/// Every method fails, as damage, if the bytes end before the field does.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a>(pub &'a [u8]);

#[allow(clippy::missing_errors_doc, reason = "all fail alike, as the type says")]
impl<'a> Fields<'a> {
    /// The next `len` bytes.
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(len).ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(taken)
    }

    /// Passes `len` bytes.
    pub fn skip(&mut self, len: usize) -> Result<&mut Self> {
        self.take(len)?;
        Ok(self)
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*taken)
    }

    /// An unsigned number of `len` bytes, of which the last eight count.
    pub fn uint(&mut self, len: usize) -> Result<u64> {
        Ok(self.take(len)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// One byte.
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    /// A big-endian `u16`.
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    /// A big-endian `u32`.
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A big-endian `i32`.
    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// A little-endian `u16`.
    pub fn u16_le(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// A little-endian `u32`.
    pub fn u32_le(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A little-endian `u64`.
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

pub(crate) fn ends_early() -> Error {
    Error::damaged("a header ends before its last field")
}
