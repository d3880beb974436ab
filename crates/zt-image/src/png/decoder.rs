//! Reads the images of a file in order, a row at a time.
//!
//! png's own `Reader` stops inflating at the last row, and so may miss a wrong Adler-32. Its
//! streaming decoder, which checks the chunks and inflates, is driven to the end instead.

use std::io::BufRead;

use png::chunk::{IDAT, IEND, fdAT};
use png::{DecodeOptions, Decoded, StreamingDecoder, UnfilterRegion};
use zt_core::codec::Reader;
use zt_core::{Context, Error, Result, Source};

use super::filter;
use super::header::Header;
use crate::scanline;

/// Holds what is inflated, after the 32 KiB that deflate may refer back to.
const WINDOW_LEN: usize = 192 << 10;

/// The window is emptied before less than this is free: a full one would end the image data.
const MIN_ROOM: usize = 32 << 10;

/// The first column and row of each pass, and the steps between them (PNG, 8.2).
const ADAM7: &[[usize; 4]] = &[
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];
const ONE_PASS: &[[usize; 4]] = &[[0, 0, 1, 1]];

pub(crate) struct Decoder {
    input: Reader,
    stream: StreamingDecoder,
    window: Vec<u8>,
    region: UnfilterRegion,
    /// How much of the window has been taken.
    taken: usize,
    in_image: bool,
}

impl Decoder {
    pub(crate) fn new(source: &Source) -> Self {
        let mut options = DecodeOptions::default();
        options.set_ignore_adler32(false);
        options.set_skip_ancillary_crc_failures(false);
        options.set_ignore_text_chunk(true);
        options.set_ignore_iccp_chunk(true);
        Self {
            input: source.reader(),
            stream: StreamingDecoder::new_with_options(options),
            window: vec![0; WINDOW_LEN],
            region: UnfilterRegion::default(),
            taken: 0,
            in_image: false,
        }
    }

    /// Decodes the next image, `width` pixels wide, into all of `pixels`.
    pub(crate) fn read_image(
        &mut self,
        header: &Header,
        width: usize,
        pixels: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        self.enter_image()?;
        let pixel_len = header.pixel_len();
        let row_len = width * pixel_len;
        let mut scratch = context.allocate(row_len.saturating_mul(3))?;
        let (rows, unpacked) = scratch.split_at_mut(2 * row_len);
        for &[left, top, across, down] in if header.interlaced { ADAM7 } else { ONE_PASS } {
            let columns = width.saturating_sub(left).div_ceil(across);
            if columns == 0 {
                continue;
            }
            let stored_len = (columns * header.color.samples() * header.depth).div_ceil(8);
            let (mut above, mut row) = rows[..2 * stored_len].split_at_mut(stored_len);
            if header.interlaced {
                above.fill(0);
            }
            for target in pixels.chunks_exact_mut(row_len).skip(top).step_by(down) {
                let mut kind = [0];
                self.read(&mut kind, context)?;
                self.read(row, context)?;
                filter::undo(kind[0], pixel_len, above, row)?;
                if across == 1 {
                    unpack(header, row, target);
                } else {
                    unpack(header, row, &mut unpacked[..columns * pixel_len]);
                    let places = target.chunks_exact_mut(pixel_len).skip(left).step_by(across);
                    places
                        .zip(unpacked.chunks(pixel_len))
                        .for_each(|(to, from)| to.copy_from_slice(from));
                }
                std::mem::swap(&mut above, &mut row);
            }
        }
        self.leave_image(context)
    }

    /// Checks the next image, and drops it.
    #[cfg(feature = "apng")]
    pub(crate) fn skip_image(&mut self, context: &Context) -> Result<()> {
        self.enter_image()?;
        self.leave_image(context)
    }

    /// Checks the rest of the chunks.
    pub(crate) fn finish(&mut self) -> Result<()> {
        while !matches!(self.step()?, Decoded::ChunkComplete(IEND)) {}
        Ok(())
    }

    fn enter_image(&mut self) -> Result<()> {
        loop {
            match self.step()? {
                Decoded::ChunkBegin(_, kind) if kind == IDAT || kind == fdAT => break,
                Decoded::ChunkBegin(_, IEND) => return Err(Error::damaged("an image is missing")),
                _ => {}
            }
        }
        (self.region, self.taken, self.in_image) = (UnfilterRegion::default(), 0, true);
        Ok(())
    }

    /// Data beyond the last row is harmless, once its checksum has shown that it was written so.
    fn leave_image(&mut self, context: &Context) -> Result<()> {
        while self.in_image {
            self.taken = self.region.filled;
            self.inflate(context)?;
        }
        Ok(())
    }

    fn read(&mut self, mut bytes: &mut [u8], context: &Context) -> Result<()> {
        loop {
            let len = bytes.len().min(self.region.filled - self.taken);
            let (now, later) = bytes.split_at_mut(len);
            now.copy_from_slice(&self.window[self.taken..][..len]);
            self.taken += len;
            if later.is_empty() {
                return Ok(());
            }
            if !self.in_image {
                return Err(Error::damaged("the image data ends before the last row"));
            }
            self.inflate(context)?;
            bytes = later;
        }
    }

    /// Goes on inflating, once all that the window holds has been taken.
    fn inflate(&mut self, context: &Context) -> Result<()> {
        let UnfilterRegion { available, filled } = self.region;
        if WINDOW_LEN - filled < MIN_ROOM {
            context.check_interrupt()?;
            self.window.copy_within(available..filled, 0);
            self.taken = filled - available;
            self.region = UnfilterRegion { available: 0, filled: self.taken };
        }
        self.in_image = !matches!(self.step()?, Decoded::ImageDataFlushed);
        Ok(())
    }

    fn step(&mut self) -> Result<Decoded> {
        let input = self.input.fill_buf()?;
        if input.is_empty() {
            return Err(Error::damaged("the file is cut short"));
        }
        let mut output = self.in_image.then(|| self.region.as_buf(&mut self.window));
        let (len, decoded) = self.stream.update(input, output.as_mut()).map_err(Error::damaged)?;
        self.input.consume(len);
        Ok(decoded)
    }
}

/// Gives each sample of a row a byte of its own, or two in native order.
fn unpack(header: &Header, row: &[u8], samples: &mut [u8]) {
    match header.depth {
        8 => samples.copy_from_slice(row),
        16 => {
            for (sample, stored) in samples.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                *sample = u16::from_be_bytes(*stored).to_ne_bytes();
            }
        }
        depth => {
            scanline::unpack(row, depth, samples);
            let gain = header.gain();
            samples.iter_mut().for_each(|sample| *sample *= gain);
        }
    }
}
