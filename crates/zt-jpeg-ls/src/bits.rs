//! The bits of a scan (T.87 A.1): after a byte of `FF`, the next byte holds only seven.

use zt_core::{Error, Result};

pub(crate) struct Bits<'a> {
    rest: &'a [u8],
    /// The next bits, from the top; zeros below them.
    cache: u64,
    /// Negative once more bits were taken than there are.
    cached: i32,
    after_ff: bool,
}

impl<'a> Bits<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self { rest: data, cache: 0, cached: 0, after_ff: false }
    }

    #[inline]
    fn refill(&mut self) {
        while self.cached <= 56 {
            let Some((&byte, rest)) = self.rest.split_first() else { return };
            self.cached += 8 - i32::from(self.after_ff);
            self.cache |= u64::from(byte) << (64 - self.cached);
            (self.rest, self.after_ff) = (rest, byte == 0xFF);
        }
    }

    #[inline]
    fn skip(&mut self, count: u32) {
        self.cache <<= count;
        self.cached -= count as i32;
    }

    /// Takes up to 31 bits. Past the end they are zeros, which [`Self::check`] reports.
    #[inline]
    pub(crate) fn take(&mut self, count: u32) -> i32 {
        if self.cached < count as i32 {
            self.refill();
        }
        let value = (self.cache >> 1 >> (63 - count)) as i32;
        self.skip(count);
        value
    }

    /// Takes zeros and the one that ends them. `None` if there are over `most`, at most 55.
    #[inline]
    pub(crate) fn unary(&mut self, most: u32) -> Option<u32> {
        if self.cache == 0 {
            self.refill();
        }
        let zeros = self.cache.leading_zeros();
        (zeros <= most).then(|| {
            self.skip(zeros + 1);
            zeros
        })
    }

    /// Fails if bits were taken past the end.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cached < 0 {
            return Err(Error::damaged("a JPEG-LS scan is cut short"));
        }
        Ok(())
    }
}
