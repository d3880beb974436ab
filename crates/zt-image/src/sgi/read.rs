//! The header and the planes, whose rows run from the bottom up.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use zt_core::{Context, DType, Error, Result, Source};

use super::constants::{HEADER_LEN, SIGNATURE};
use crate::scanline::{first_rows, interleave};
use crate::stream::Stream;
use crate::trailing::remark_trailing;
use zt_picture::{Model, Picture};

/// The bit of a packet's first word that is set if the samples follow one by one.
const LITERAL: u8 = 0x80;

pub(super) struct Header {
    width: usize,
    height: usize,
    channels: usize,
    sample_len: usize,
    has_runs: bool,
    /// Whether two-byte samples hold 8 bits.
    is_widened: bool,
}

impl Header {
    pub(super) fn new(bytes: &[u8; HEADER_LEN]) -> Result<Self> {
        let short = |at: usize| usize::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        let long = |at: usize| u32::from_be_bytes(bytes.as_chunks().0[at / 4]);
        let (storage, sample_len, dimensions) = (bytes[2], usize::from(bytes[3]), short(4));
        if bytes[..2] != SIGNATURE
            || !matches!((storage, sample_len, dimensions), (0 | 1, 1 | 2, 1..=3))
        {
            return Err(Error::damaged("the header is not that of an SGI image"));
        }
        if (1..=3).contains(&long(104)) {
            return Err(Error::unsupported(
                "the obsolete dithered, screen and colour map modes are not supported",
            ));
        }
        Ok(Self {
            width: short(6),
            // Sizes past the number of dimensions are often left at zero.
            height: short(8).max(usize::from(dimensions < 2)),
            channels: if dimensions < 3 { 1 } else { short(10) },
            sample_len,
            has_runs: storage == 1,
            is_widened: sample_len == 2 && long(16) == u32::from(u8::MAX),
        })
    }

    pub(super) fn picture(&self) -> Picture {
        let dtype = if self.sample_len == 1 || self.is_widened { DType::U8 } else { DType::U16 };
        Picture::new(self.height, self.width, dtype, Model::of_channels(self.channels))
    }

    pub(super) fn decode(
        &self,
        source: &Source,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let mut planes_done = vec![0; self.height];
        let outcome = self.read_samples(source, pixels, &mut planes_done);
        // A row is whole once its last plane has come, and the bottom one comes first.
        let whole = planes_done.iter().rev().take_while(|&&done| done == self.channels).count();
        *intact = first_rows(whole, self.height, false);
        outcome.map(|end| remark_trailing(source, end, context))
    }

    /// Returns where the last row ends.
    fn read_samples(
        &self,
        source: &Source,
        pixels: &mut [u8],
        planes_done: &mut [usize],
    ) -> Result<u64> {
        if self.sample_len == 1 {
            return self.read_planes(source, pixels, planes_done, |[sample]| sample);
        }
        if !self.is_widened {
            let native = |sample| u16::from_be_bytes(sample).to_ne_bytes();
            return self.read_planes(source, pixels.as_chunks_mut().0, planes_done, native);
        }
        // The specification has the 8 bits in the low byte, and Pillow writes them in the high one.
        let mut used = [0; 2];
        let end = self.read_planes(source, pixels, planes_done, |[high, low]| {
            used = [used[0] | high, used[1] | low];
            high | low
        })?;
        if used.contains(&0) {
            return Ok(end);
        }
        Err(Error::damaged("the header's maximum is 255, but the samples have more than 8 bits"))
    }

    fn read_planes<const N: usize, T: Copy>(
        &self,
        source: &Source,
        pixels: &mut [T],
        planes_done: &mut [usize],
        mut convert: impl FnMut([u8; N]) -> T,
    ) -> Result<u64> {
        let mut stored = vec![[0; N]; self.width];
        let mut samples = Vec::with_capacity(self.width);
        let row_len = self.width * self.channels;
        let mut place = |number: usize, stored: &[[u8; N]]| {
            samples.clear();
            samples.extend(stored.iter().map(|&sample| convert(sample)));
            let (channel, y) = (number / self.height, self.height - 1 - number % self.height);
            interleave(&samples, channel, self.channels, &mut pixels[y * row_len..][..row_len]);
            planes_done[y] += 1;
        };
        if !self.has_runs {
            let mut stream = Stream::at(source, HEADER_LEN as u64)?;
            for number in 0..self.height * self.channels {
                stream.fill(stored.as_flattened_mut())?;
                place(number, &stored);
            }
            return Ok(stream.position());
        }
        let (mut reader, mut packets, mut end) = (source.reader(), Vec::new(), 0);
        for (offset, len, number) in self.coded_rows(source)? {
            reader.seek(SeekFrom::Start(offset.into()))?;
            // A row needs at most a packet for each sample, and the end marker.
            packets.resize((len as usize / N).min(2 * self.width + 1), [0; N]);
            reader.read_exact(packets.as_flattened_mut())?;
            expand(&packets, &mut stored)
                .ok_or_else(|| Error::damaged("the runs of a row do not add up to its width"))?;
            place(number, &stored);
            end = end.max(u64::from(offset) + u64::from(len));
        }
        Ok(end)
    }

    /// The offset, length and number of each row of each plane, in the order of the file.
    fn coded_rows(&self, source: &Source) -> Result<Vec<(u32, u32, usize)>> {
        let count = self.height * self.channels;
        let tables = source.bytes(HEADER_LEN as u64, 8 * count as u64)?;
        let (offsets, lens) = tables.as_chunks().0.split_at(count);
        let row = |n| (u32::from_be_bytes(offsets[n]), u32::from_be_bytes(lens[n]), n);
        let mut rows: Vec<_> = (0..count).map(row).collect();
        rows.sort_unstable();
        if rows.first().is_some_and(|&(offset, ..)| (offset as usize) < HEADER_LEN + tables.len()) {
            return Err(Error::damaged("a row lies within the header"));
        }
        Ok(rows)
    }
}

fn expand<const N: usize>(mut packets: &[[u8; N]], mut row: &mut [[u8; N]]) -> Option<()> {
    while !row.is_empty() {
        let code = packets.split_off_first()?[N - 1];
        let run =
            row.split_off_mut(..usize::from(code & !LITERAL)).filter(|run| !run.is_empty())?;
        if code & LITERAL == 0 {
            run.fill(*packets.split_off_first()?);
        } else {
            run.copy_from_slice(packets.split_off(..run.len())?);
        }
    }
    Some(())
}
