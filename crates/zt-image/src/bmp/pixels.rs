//! The rows of a bitmap.

use zt_core::{Result, Source};

use super::header::{Colors, Header};
use super::masks::Splitter;
use super::rle;
use crate::scanline::{rows_mut, unpack};
use crate::stream::Stream;

impl Header {
    /// Fills `pixels` as [`picture`](Self::picture) describes them, and returns the offset of what
    /// follows them.
    pub(crate) fn decode(&self, source: &Source, pixels: &mut [u8]) -> Result<u64> {
        if self.has_runs {
            let mut stream = Stream::at(source, self.pixels_at)?;
            rle::decode(self, &mut stream, pixels)?;
            return Ok(stream.position());
        }
        match &self.colors {
            Colors::Palette(_) => {
                self.read_rows(source, pixels, |stored, row| unpack(stored, self.bits, row))
            }
            Colors::Direct(masks) => {
                let splitter = Splitter::new(*masks, self.bits);
                self.read_rows(source, pixels, |stored, row| splitter.split(stored, row))
            }
        }
    }

    fn read_rows(
        &self,
        source: &Source,
        pixels: &mut [u8],
        convert: impl Fn(&[u8], &mut [u8]),
    ) -> Result<u64> {
        let len = self.stride() * self.height as u64;
        let used = (self.width * self.bits).div_ceil(8);
        let mut padding = vec![0; self.stride() as usize - used];
        // Some writers leave out the padding of the last row.
        let mut stream = Stream::at(&source.slice(self.pixels_at, len - padding.len() as u64)?, 0)?;
        let mut stored = vec![0; used];
        let row_len = pixels.len() / self.height;
        for (number, row) in rows_mut(pixels, row_len, self.top_down).enumerate() {
            if number > 0 {
                stream.fill(&mut padding)?;
            }
            stream.fill(&mut stored)?;
            convert(&stored, row);
        }
        Ok(self.pixels_at + len)
    }
}
