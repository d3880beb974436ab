//! The rows of a bitmap.

use std::ops::Range;

use zt_core::{Result, Source};

use super::header::{Colors, Header};
use super::masks::Splitter;
use super::rle;
use crate::scanline::{fill_rows, unpack};
use crate::stream::Stream;

impl Header {
    /// Fills `pixels` as [`picture`](Self::picture) describes them, and returns the offset of what
    /// follows them.
    pub(crate) fn decode(
        &self,
        source: &Source,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
    ) -> Result<u64> {
        if self.has_runs {
            let mut stream = Stream::at(source, self.pixels_at)?;
            rle::decode(self, &mut stream, source.size(), pixels, intact)?;
            return Ok(stream.position());
        }
        match &self.colors {
            Colors::Palette(_) => {
                self.read_rows(source, pixels, intact, |stored, row| unpack(stored, self.bits, row))
            }
            Colors::Direct(masks) => {
                let splitter = Splitter::new(*masks, self.bits);
                self.read_rows(source, pixels, intact, |stored, row| splitter.split(stored, row))
            }
        }
    }

    fn read_rows(
        &self,
        source: &Source,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        convert: impl Fn(&[u8], &mut [u8]),
    ) -> Result<u64> {
        let used = (self.width * self.bits).div_ceil(8);
        let mut stream = Stream::at(source, self.pixels_at)?;
        let mut stored = vec![0; self.stride() as usize];
        // Some writers leave out the padding of the last row, so it is read with the next one.
        let mut padding = 0;
        fill_rows(pixels, self.height, self.top_down, intact, |row| {
            stream.fill(&mut stored[..padding + used])?;
            convert(&stored[padding..][..used], row);
            padding = stored.len() - used;
            Ok(())
        })?;
        Ok(self.pixels_at + self.stride() * self.height as u64)
    }
}
