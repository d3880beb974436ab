//! A reader of single bits and Exp-Golomb codes.

use zt_core::{Error, Result};

/// Reads the most significant bit first.
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    /// Whether a 3 after two zero bytes is there only to prevent a start code.
    is_escaped: bool,
}

impl<'a> Bits<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, is_escaped: false }
    }

    /// Reads the payload of a NAL unit (H.264, section 7.4.1).
    pub(crate) fn escaped(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, is_escaped: true }
    }

    /// How many bits have been passed.
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn flag(&mut self) -> Result<bool> {
        let is_escape = |end| self.bytes.get(..=end).is_some_and(|head| head.ends_with(&[0, 0, 3]));
        if self.is_escaped && self.position.is_multiple_of(8) && is_escape(self.position / 8) {
            self.position += 8;
        }
        let byte = self.bytes.get(self.position / 8);
        let byte = byte.ok_or_else(|| Error::damaged("a header of the video ends early"))?;
        let bit = byte >> (7 - self.position % 8) & 1;
        self.position += 1;
        Ok(bit == 1)
    }

    /// A number of up to 32 bits.
    pub(crate) fn take(&mut self, count: u32) -> Result<u32> {
        (0..count).try_fold(0, |value, _| Ok(value << 1 | u32::from(self.flag()?)))
    }

    pub(crate) fn skip(&mut self, count: u32) -> Result<&mut Self> {
        (0..count).try_for_each(|_| self.flag().map(drop))?;
        Ok(self)
    }

    /// Reads a flag, and skips the `count` bits that follow it if it is set.
    pub(crate) fn skip_optional(&mut self, count: u32) -> Result<&mut Self> {
        if self.flag()? { self.skip(count) } else { Ok(self) }
    }

    /// An unsigned Exp-Golomb code (H.264, section 9.1).
    pub(crate) fn golomb(&mut self) -> Result<u32> {
        for zeros in 0..32 {
            if self.flag()? {
                return Ok((1 << zeros) - 1 + self.take(zeros)?);
            }
        }
        Err(out_of_range())
    }

    pub(crate) fn golomb_at_most(&mut self, most: u32) -> Result<u32> {
        Some(self.golomb()?).filter(|&value| value <= most).ok_or_else(out_of_range)
    }

    pub(crate) fn signed_golomb(&mut self) -> Result<i64> {
        let code = i64::from(self.golomb()?);
        Ok(if code % 2 == 1 { (code + 1) / 2 } else { -code / 2 })
    }

    pub(crate) fn skip_golombs(&mut self, count: u32) -> Result<&mut Self> {
        (0..count).try_for_each(|_| self.golomb().map(drop))?;
        Ok(self)
    }
}

pub(crate) fn out_of_range() -> Error {
    Error::damaged("a header of the video holds a value that is out of range")
}
