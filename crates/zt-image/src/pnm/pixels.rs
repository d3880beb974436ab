//! The samples that follow the header.

use zt_core::{DType, Error, Result, Source};

use super::header::{Coding, Header};
use super::text;
use crate::scanline::{rows_mut, unpack};
use crate::stream::Stream;

pub(super) fn decode(header: &Header, source: &Source, pixels: &mut [u8]) -> Result<()> {
    let Header { picture, coding, pixels_at } = header;
    let row_len = pixels.len() / picture.height;
    let stream = || Stream::at(source, *pixels_at);
    match *coding {
        Coding::PlainBits => read_plain_bits(stream()?, pixels),
        Coding::PackedBits => read_packed_bits(source, *pixels_at, row_len, pixels),
        Coding::Plain { max } => {
            let (mut stream, levels) = (stream()?, Levels::new(max, &picture.dtype));
            levels.map(pixels, |_| text::sample(&mut stream, max))
        }
        Coding::Binary { max } => {
            source.read_at(*pixels_at, pixels)?;
            match max {
                0xff => {}
                0xffff => pixels.as_chunks_mut().0.iter_mut().for_each(from_big_endian),
                _ => Levels::new(max, &picture.dtype).map(pixels, Ok)?,
            }
            Ok(())
        }
        Coding::Float { big_endian } => {
            let mut stream = stream()?;
            for row in rows_mut(pixels, row_len, false) {
                stream.fill(row)?;
                if big_endian != cfg!(target_endian = "big") {
                    row.as_chunks_mut::<4>().0.iter_mut().for_each(|float| float.reverse());
                }
            }
            Ok(())
        }
    }
}

fn from_big_endian(sample: &mut [u8; 2]) {
    *sample = u16::from_be_bytes(*sample).to_ne_bytes();
}

fn read_plain_bits(mut stream: Stream, pixels: &mut [u8]) -> Result<()> {
    for pixel in pixels {
        *pixel = match text::mark(&mut stream)? {
            b'0' => 1,
            b'1' => 0,
            _ => return Err(Error::damaged("a pixel is neither 0 nor 1")),
        };
    }
    Ok(())
}

fn read_packed_bits(source: &Source, start: u64, width: usize, pixels: &mut [u8]) -> Result<()> {
    let stride = width.div_ceil(8);
    let mut stream = Stream::at(&source.slice(start, (pixels.len() / width * stride) as u64)?, 0)?;
    let mut stored = vec![0; stride];
    for row in pixels.chunks_exact_mut(width) {
        stream.fill(&mut stored)?;
        stored.iter_mut().for_each(|byte| *byte = !*byte);
        unpack(&stored, 1, row);
    }
    Ok(())
}

/// What each stored value, from zero to the file's maximum, scales to.
struct Levels(Vec<u16>);

impl Levels {
    fn new(max: u16, dtype: &DType) -> Self {
        let white = match dtype.size() {
            _ if *dtype == DType::BOOL => 1.0,
            1 => f64::from(u8::MAX),
            _ => f64::from(u16::MAX),
        };
        // The order of operations and the rounding are Pillow's, so that ties fall alike.
        let level = |value| (f64::from(value) / f64::from(max) * white).round_ties_even() as u16;
        Self((0..=max).map(level).collect())
    }

    /// Replaces each big-endian sample by the level of the value that `stored` gives for it.
    fn map(&self, pixels: &mut [u8], mut stored: impl FnMut(u16) -> Result<u16>) -> Result<()> {
        let mut level = |sample| {
            let level = self.0.get(usize::from(stored(sample)?)).copied();
            level.ok_or_else(|| Error::damaged("a sample is above the header's maximum"))
        };
        if self.0.len() <= 256 {
            for sample in pixels {
                *sample = level((*sample).into())? as u8;
            }
        } else {
            for sample in pixels.as_chunks_mut().0 {
                *sample = level(u16::from_be_bytes(*sample))?.to_ne_bytes();
            }
        }
        Ok(())
    }
}
