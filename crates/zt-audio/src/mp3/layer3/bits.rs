//! A bit reader that is refilled apart from reading, so that one refill serves several fields.

/// The zeros that must follow the data for its last bytes to be read.
pub(super) const PADDING: usize = 8;

/// Reads from the most significant bit on, and gives zeros past the end.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    data: &'a [u8],
    next: usize,
    /// The coming bits, from the top.
    pub(super) cache: u64,
    held: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn at(data: &'a [u8], position: usize) -> Self {
        let mut reader = Self { data, next: position / 8, cache: 0, held: 0 };
        reader.take((position % 8) as u32);
        reader
    }

    #[inline(always)]
    pub(super) fn position(&self) -> usize {
        self.next * 8 - self.held as usize
    }

    /// Makes at least 56 bits ready.
    #[inline(always)]
    pub(super) fn refill(&mut self) {
        if let Some(&word) = self.data.get(self.next..).and_then(<[u8]>::first_chunk) {
            self.cache |= u64::from_be_bytes(word) >> self.held;
        }
        self.next += (63 - self.held as usize) / 8;
        self.held |= 56;
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, len: u32) {
        self.cache <<= len;
        self.held -= len;
    }

    /// The next `len` bits, which must be ready.
    #[inline(always)]
    pub(super) fn take_ready(&mut self, len: u32) -> usize {
        let value = self.cache >> 1 >> (63 - len);
        self.skip(len);
        value as usize
    }

    #[inline(always)]
    pub(super) fn take(&mut self, len: u32) -> usize {
        self.refill();
        self.take_ready(len)
    }
}
