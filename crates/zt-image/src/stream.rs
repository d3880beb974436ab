//! Reads a file a few bytes at a time, without holding all of it.

use std::io::{BufRead, BufReader, Read};

use zt_core::codec::Reader;
use zt_core::{Result, Source};

const HEADER_WINDOW: u64 = 4 << 10;
const PIXEL_WINDOW: u64 = 256 << 10;

/// A forward cursor whose small reads are inlined. Reading past the end is damage.
pub(crate) struct Stream {
    window: BufReader<Reader>,
    start: u64,
}

impl Stream {
    /// A cursor at the start that reads little ahead.
    pub(crate) fn header(source: &Source) -> Self {
        Self::new(source, 0, HEADER_WINDOW)
    }

    /// A cursor at `start` that expects to read on to the end.
    pub(crate) fn at(source: &Source, start: u64) -> Result<Self> {
        let rest = source.slice(start, source.size().saturating_sub(start))?;
        Ok(Self::new(&rest, start, PIXEL_WINDOW))
    }

    fn new(rest: &Source, start: u64, window: u64) -> Self {
        let capacity = window.min(rest.size()) as usize;
        Self { window: BufReader::with_capacity(capacity, rest.reader()), start }
    }

    /// The offset of the next byte.
    pub(crate) fn position(&self) -> u64 {
        self.start + self.window.get_ref().position() - self.window.buffer().len() as u64
    }

    #[inline]
    pub(crate) fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        Ok(self.window.read_exact(bytes)?)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        Ok(self.array::<1>()?[0])
    }

    /// The next byte, which stays unread; `None` at the end.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.window.fill_buf()?.first().copied())
    }
}
