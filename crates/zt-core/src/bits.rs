//! A cursor over the bit fields of a header.

use crate::Result;
use crate::fields::ends_early;

/// Reads fields that are not whole bytes, the most significant bit first. It suits headers, not
/// the inner loop of a codec.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    /// A cursor before the first bit.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been passed.
    pub fn position(&self) -> usize {
        self.position
    }

    /// How many bits are left.
    pub fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// One bit.
    ///
    /// # Errors
    /// If none is left.
    pub fn flag(&mut self) -> Result<bool> {
        let byte = self.bytes.get(self.position / 8).ok_or_else(ends_early)?;
        let bit = byte >> (7 - self.position % 8) & 1;
        self.position += 1;
        Ok(bit == 1)
    }

    /// An unsigned number of `count` bits, of which the last 32 count.
    ///
    /// # Errors
    /// If fewer are left.
    pub fn take(&mut self, count: u32) -> Result<u32> {
        (0..count).try_fold(0, |value, _| Ok(value << 1 | u32::from(self.flag()?)))
    }

    /// Passes `count` bits.
    ///
    /// # Errors
    /// If fewer are left.
    pub fn skip(&mut self, count: u32) -> Result<&mut Self> {
        if count as usize > self.remaining() {
            return Err(ends_early());
        }
        self.position += count as usize;
        Ok(self)
    }
}
