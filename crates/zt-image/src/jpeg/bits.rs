//! The bits of entropy-coded data (B.1.1.5, F.2.2.5).

use zt_core::{Error, Result};

use super::scans::ScanEnd;
use super::segments::RST0;

/// Reads bits up to the next marker, and invents those after it: the caller checks for that now and then,
/// not at every code. It is `Copy`, and no rare path borrows it, so that it can live in registers.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    data: &'a [u8],
    position: usize,
    /// The next bits, from the top down.
    window: u64,
    count: u32,
    /// How many bits have been put in the window in place of data.
    invented: u32,
}

impl<'a> Bits<'a> {
    pub(super) fn new(data: &'a [u8], position: usize) -> Self {
        Self { data, position, window: 0, count: 0, invented: 0 }
    }

    /// Makes at least 56 bits available.
    #[inline(always)]
    pub(super) fn refill(&mut self) {
        const ONES: u64 = u64::MAX / 0xFF;
        if let Some(bytes) = self.data.get(self.position..).and_then(|rest| rest.first_chunk()) {
            let word = u64::from_be_bytes(*bytes);
            let len = (63 - self.count) / 8;
            // The usual test for a zero byte, on the complement. FF starts stuffing or a marker.
            let ff_flags = (!word).wrapping_sub(ONES) & word & (ONES << 7);
            if ff_flags.leading_zeros() >= 8 * len {
                // Bits that are put in beyond the count are put in again, unchanged, next time.
                self.window |= word >> self.count;
                self.position += len as usize;
                self.count |= 56;
                return;
            }
        }
        self.refill_bytewise();
    }

    #[inline(always)]
    fn refill_bytewise(&mut self) {
        std::hint::cold_path();
        while self.count < 56 {
            let (byte, len) = match self.data.get(self.position..) {
                Some([0xFF, 0, ..]) => (0xFF, 2),
                Some([0xFF, 0xFF, ..]) => {
                    self.position += 1;
                    continue;
                }
                Some(&[byte, ..]) if byte != 0xFF => (byte, 1),
                _ => {
                    self.invented += 8;
                    (0, 0)
                }
            };
            self.window |= u64::from(byte) << (56 - self.count);
            self.position += len;
            self.count += 8;
        }
    }

    /// The next `len` available bits; `len` is from 1 to 32.
    #[inline(always)]
    pub(super) fn peek(&self, len: u32) -> u32 {
        (self.window >> (64 - len)) as u32
    }

    #[inline(always)]
    pub(super) fn take(&mut self, len: u32) -> u32 {
        let value = self.peek(len);
        self.window <<= len;
        self.count -= len;
        value
    }

    /// One bit, whether or not any are available.
    #[inline(always)]
    pub(super) fn bit(&mut self) -> bool {
        if self.count == 0 {
            self.refill();
        }
        self.take(1) == 1
    }

    /// Fails if any of the invented bits has been taken.
    pub(super) fn check(self) -> Result<()> {
        if self.invented > self.count {
            return Err(Error::damaged("a scan ends early: data is cut off or missing"));
        }
        Ok(())
    }

    /// Whether the data ran out before any marker, as in a file that was cut.
    pub(super) fn is_drained(mut self) -> bool {
        self.refill();
        self.data[self.position..].iter().all(|&byte| byte == 0xFF)
    }

    /// Passes the rest of the current byte, and says if it is the ones that pad an end (F.1.2.3).
    fn pass_padding(&mut self) -> bool {
        let len = self.count % 8;
        len == 0 || self.take(len) == (1 << len) - 1
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.refill();
        (self.invented < self.count).then(|| self.take(8) as u8)
    }

    /// Whether nothing but padding is left before the marker.
    pub(super) fn is_at_end(mut self) -> bool {
        self.check().is_ok() && self.pass_padding() && self.next_byte().is_none()
    }

    /// Checks that the data ends here, and finds the marker after it.
    ///
    /// Some cameras leave bytes between a padded end and the marker. Unless those are plain
    /// filling, `is_stray` must tell them from data that misread codes have not reached.
    pub(super) fn finish(mut self, is_stray: impl FnOnce() -> bool) -> Result<ScanEnd> {
        self.check()?;
        let is_padded = self.pass_padding();
        let (mut has_more, mut is_filling) = (false, true);
        while let Some(byte) = self.next_byte() {
            has_more = true;
            is_filling &= matches!(byte, 0 | 0xFF);
        }
        if has_more && !(is_padded && (is_filling || is_stray())) {
            return Err(Error::damaged("a scan has data left over: it is corrupt"));
        }
        Ok(ScanEnd { len: self.position, is_exact: is_filling })
    }

    /// Goes on after the first `count` restart markers, if they are all there and in order.
    pub(super) fn skip_intervals(self, count: usize) -> Option<Self> {
        let codes = memchr::memchr_iter(0xFF, self.data).map(|at| (at + 2, self.data.get(at + 1)));
        let mut markers = codes.filter(|(_, code)| !matches!(code, Some(0 | 0xFF)));
        let mut position = 0;
        for interval in 0..count {
            let expected = RST0 + (interval % 8) as u8;
            (position, _) = markers.next().filter(|(_, code)| *code == Some(&expected))?;
        }
        Some(Self::new(self.data, position))
    }

    /// Goes on after the restart marker that must follow, which ends interval number `interval`.
    pub(super) fn restart(self, interval: usize) -> Result<Self> {
        let position = self.finish(|| false)?.len;
        // E.1.4: the markers count the intervals modulo 8, which shows if one was lost.
        if self.data.get(position + 1) != Some(&(RST0 + (interval % 8) as u8)) {
            return Err(Error::damaged("a restart marker is missing: data is cut off or missing"));
        }
        Ok(Self::new(self.data, position + 2))
    }
}
