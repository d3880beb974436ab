//! The rows of a bitmap.

use std::ops::Range;

use zt_core::{Context, Result, Source};
use zt_picture::PutRows;

use super::header::{Colors, Header};
use super::masks::Splitter;
use super::rle;
use crate::scanline::{fill_rows, unpack};
use crate::stream::Stream;

/// Into how many bands a huge picture is cut. Each takes a pass over the runs.
const BANDS: usize = 16;

impl Header {
    /// As [`decode`](Self::decode) for a bitmap that has runs, a band at a time. Rows are mostly
    /// stored from the bottom up, and the runs tell where one starts only to who has read them all.
    pub(super) fn stream(
        &self,
        source: &Source,
        put: &mut PutRows<'_>,
        context: &Context,
    ) -> Result<u64> {
        let (height, row_len) = (self.height.div_ceil(BANDS), self.width * self.bits.div_ceil(8));
        let (mut band, mut end) = (context.allocate(height * row_len)?, 0);
        for top in (0..self.height).step_by(height) {
            context.check_interrupt()?;
            let rows = top..self.height.min(top + height);
            let (band, mut stream) =
                (&mut band[..rows.len() * row_len], Stream::at(source, self.pixels_at)?);
            rle::decode(self, &mut stream, source.size(), (rows, band), &mut (0..0))?;
            put(band)?;
            end = stream.position();
        }
        Ok(end)
    }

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
            rle::decode(self, &mut stream, source.size(), (0..self.height, pixels), intact)?;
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
