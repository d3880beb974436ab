//! The samples that follow the header.

use std::ops::Range;

use zt_core::{Context, DType, Error, Result, Source};

use super::header::{Coding, Header};
use super::text;
use crate::scanline::{fill_rows, unpack};
use crate::stream::Stream;
use crate::trailing::remark_trailing;

/// How much space and comment is looked through for something that follows the picture.
const MAX_BLANK_LEN: u64 = 4 << 10;

pub(super) fn decode(
    header: &Header,
    source: &Source,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
    context: &Context,
) -> Result<()> {
    let end = read_samples(header, source, pixels, intact)?;
    let rest = source.size() - end;
    if rest > MAX_BLANK_LEN || !text::is_blank(&source.bytes(end, rest)?) {
        remark_trailing(source, end, context);
    }
    Ok(())
}

/// Returns where they end.
fn read_samples(
    Header { picture, coding, pixels_at }: &Header,
    source: &Source,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
) -> Result<u64> {
    let height = picture.height;
    if let Coding::Binary { max } = *coding {
        let row_len = pixels.len() / height;
        let held = ((source.size() - pixels_at) / row_len as u64).min(height as u64) as usize;
        let pixels = &mut pixels[..held * row_len];
        source.read_at(*pixels_at, pixels)?;
        match max {
            0xff => {}
            0xffff => pixels.as_chunks_mut().0.iter_mut().for_each(from_big_endian),
            _ if held == 0 => {}
            _ => {
                let levels = Levels::new(max, &picture.dtype);
                fill_rows(pixels, held, true, intact, |row| levels.map(row, Ok))?;
            }
        }
        *intact = 0..held;
        if held < height {
            return Err(Error::damaged("the file is cut short"));
        }
        return Ok(pixels_at + pixels.len() as u64);
    }
    let mut stream = Stream::at(source, *pixels_at)?;
    match *coding {
        Coding::Plain { max } => {
            let levels = Levels::new(max, &picture.dtype);
            fill_rows(pixels, height, true, intact, |row| {
                levels.map(row, |_| text::sample(&mut stream, max))
            })
        }
        Coding::Float { big_endian } => fill_rows(pixels, height, false, intact, |row| {
            stream.fill(row)?;
            if big_endian != cfg!(target_endian = "big") {
                row.as_chunks_mut::<4>().0.iter_mut().for_each(|float| float.reverse());
            }
            Ok(())
        }),
        Coding::PackedBits => {
            let mut stored = vec![0; picture.width.div_ceil(8)];
            fill_rows(pixels, height, true, intact, |row| {
                stream.fill(&mut stored)?;
                stored.iter_mut().for_each(|byte| *byte = !*byte);
                unpack(&stored, 1, row);
                Ok(())
            })
        }
        _ => fill_rows(pixels, height, true, intact, |row| read_plain_bits(&mut stream, row)),
    }?;
    Ok(stream.position())
}

fn from_big_endian(sample: &mut [u8; 2]) {
    *sample = u16::from_be_bytes(*sample).to_ne_bytes();
}

fn read_plain_bits(stream: &mut Stream, pixels: &mut [u8]) -> Result<()> {
    for pixel in pixels {
        *pixel = match text::mark(stream)? {
            b'0' => 1,
            b'1' => 0,
            _ => return Err(Error::damaged("a pixel is neither 0 nor 1")),
        };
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
