//! A bit reader that is refilled apart from reading, so that one refill serves several fields.

/// The zeros that must follow the data for its last bytes to be read.
pub(crate) const PADDING: usize = 8;

/// Reads from the most significant bit on, and gives zeros past the end.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    data: &'a [u8],
    next: usize,
    /// The coming bits, from the top.
    pub(crate) cache: u64,
    held: u32,
}

impl<'a> Reader<'a> {
    pub(crate) fn at(data: &'a [u8], position: usize) -> Self {
        let mut reader = Self { data, next: position / 8, cache: 0, held: 0 };
        reader.take((position % 8) as u32);
        reader
    }

    #[inline(always)]
    pub(crate) fn position(&self) -> usize {
        self.next * 8 - self.held as usize
    }

    /// Whether bits beyond the data, which [`PADDING`] follows, have been taken.
    #[cfg(feature = "m4a")]
    #[inline(always)]
    pub(crate) fn has_overrun(&self) -> bool {
        self.position() > 8 * (self.data.len() - PADDING)
    }

    /// Makes at least 56 bits ready.
    #[inline(always)]
    pub(crate) fn refill(&mut self) {
        if let Some(&word) = self.data.get(self.next..).and_then(<[u8]>::first_chunk) {
            self.cache |= u64::from_be_bytes(word) >> self.held;
        }
        self.next += (63 - self.held as usize) / 8;
        self.held |= 56;
    }

    #[inline(always)]
    pub(crate) fn skip(&mut self, len: u32) {
        self.cache <<= len;
        self.held -= len;
    }

    /// The next `len` bits, which must be ready.
    #[inline(always)]
    pub(crate) fn take_ready(&mut self, len: u32) -> usize {
        let value = self.cache >> 1 >> (63 - len);
        self.skip(len);
        value as usize
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, len: u32) -> usize {
        self.refill();
        self.take_ready(len)
    }
}
