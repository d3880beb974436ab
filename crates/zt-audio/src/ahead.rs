//! Slices of a source for parsers that mostly move forward.

use zt_core::{Bytes, Result, Source};

const FIRST_FILL: u64 = 8 << 10;

/// Small enough to stay in the cache until it is decoded.
const LARGEST_FILL: u64 = 128 << 10;

/// Reads little after a jump, and more as long as reading stays sequential.
pub(crate) struct ReadAhead {
    source: Source,
    held: Option<Bytes>,
    start: u64,
}

impl ReadAhead {
    pub(crate) fn new(source: &Source) -> Self {
        Self { source: source.clone(), held: None, start: 0 }
    }

    pub(crate) fn size(&self) -> u64 {
        self.source.size()
    }

    /// At least `len` bytes from `offset`, or all that there are.
    pub(crate) fn at_least(&mut self, offset: u64, len: u64) -> Result<&[u8]> {
        let left = self.source.size().saturating_sub(offset);
        if left == 0 {
            return Ok(&[]);
        }
        let held = self.held.as_deref().map_or(0, <[u8]>::len) as u64;
        let is_near = (self.start..=self.start + held).contains(&offset);
        if !is_near || offset + len.min(left) > self.start + held {
            let ahead = if is_near { held.saturating_mul(2) } else { 0 };
            let fill = len.saturating_add(ahead.clamp(FIRST_FILL, LARGEST_FILL));
            self.held = Some(self.source.bytes(offset, fill.min(left))?);
            self.start = offset;
        }
        Ok(&self.held.as_deref().unwrap_or_default()[(offset - self.start) as usize..])
    }

    /// The `len` bytes at `offset`, or fewer if the source ends.
    pub(crate) fn up_to(&mut self, offset: u64, len: u64) -> Result<&[u8]> {
        let bytes = self.at_least(offset, len)?;
        Ok(&bytes[..len.min(bytes.len() as u64) as usize])
    }

    /// The `N` bytes at `offset`, if they are all there.
    pub(crate) fn array<const N: usize>(&mut self, offset: u64) -> Result<Option<[u8; N]>> {
        Ok(self.at_least(offset, N as u64)?.first_chunk().copied())
    }
}
