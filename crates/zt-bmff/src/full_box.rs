//! The fields of a full box (section 4.2), which starts with a version and flags.

use zt_core::Result;
use zt_core::codec::Fields;

/// Reads the fields that full boxes have in common. Each call fails if the box ends first.
#[allow(clippy::missing_errors_doc, reason = "all fail alike, as the trait says")]
pub trait FullBox<'a> {
    /// Reads the version and flags, for the width of times that the version sets.
    fn time_len(&mut self) -> Result<usize>;

    /// Reads the version and flags, for the flags.
    fn flags(&mut self) -> Result<u32>;

    /// A 32-bit field that is there only if `flags` has `bit`.
    fn optional(&mut self, flags: u32, bit: u32) -> Result<Option<u32>>;

    /// The rows of a box that has only a version, flags and their count before them.
    fn table(self, row_len: usize) -> Result<impl Iterator<Item = Fields<'a>>>;
}

impl<'a> FullBox<'a> for Fields<'a> {
    fn time_len(&mut self) -> Result<usize> {
        Ok(if self.u32()? >> 24 == 0 { 4 } else { 8 })
    }

    fn flags(&mut self) -> Result<u32> {
        Ok(self.u32()? & 0xff_ffff)
    }

    fn optional(&mut self, flags: u32, bit: u32) -> Result<Option<u32>> {
        (flags & bit != 0).then(|| self.u32()).transpose()
    }

    fn table(mut self, row_len: usize) -> Result<impl Iterator<Item = Fields<'a>>> {
        let count = self.skip(4)?.u32()?;
        self.rows(count, row_len)
    }
}
