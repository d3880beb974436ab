//! Compresses whole buffers, and segments that join into one stream.

use std::{fmt, io};

use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Strategy};
use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

use crate::{GZIP_BITS, WINDOW_BITS, Wrapper};

const MAX_LEVEL: u8 = 9;

/// Compresses whole buffers. Keep one from block to block: making it costs more than a short block.
pub struct Deflater {
    level: u8,
    #[cfg(feature = "libdeflate")]
    fast: libdeflater::Compressor,
}

impl Deflater {
    /// A deflater of zlib's `level`, from 0 (stored) to 9 (smallest).
    ///
    /// # Errors
    /// If the level is over 9.
    pub fn new(level: u8) -> Result<Self> {
        let refusal =
            || Error::invalid(format!("the compression level is from 0 to 9, not {level}"));
        if level > MAX_LEVEL {
            return Err(refusal());
        }
        Ok(Self {
            level,
            #[cfg(feature = "libdeflate")]
            fast: libdeflater::Compressor::new(
                libdeflater::CompressionLvl::new(level.into()).map_err(|_| refusal())?,
            ),
        })
    }

    /// Compresses `input` as one whole stream.
    ///
    /// # Errors
    /// If the library fails, which no input should make it do.
    #[cfg(not(feature = "libdeflate"))]
    pub fn deflate(&mut self, wrapper: Wrapper, input: &[u8]) -> Result<Vec<u8>> {
        compress(wrapper, input, (self.level.into(), Strategy::Default), DeflateFlush::Finish)
    }

    /// Compresses `input` as one whole stream.
    ///
    /// # Errors
    /// If the library fails, which no input should make it do.
    #[cfg(feature = "libdeflate")]
    pub fn deflate(&mut self, wrapper: Wrapper, input: &[u8]) -> Result<Vec<u8>> {
        // The gzip wrapper is the longest.
        let mut output = zeros(self.fast.gzip_compress_bound(input.len()))?;
        let len = match wrapper {
            Wrapper::Raw => self.fast.deflate_compress(input, &mut output),
            Wrapper::Zlib => self.fast.zlib_compress(input, &mut output),
            Wrapper::Gzip => self.fast.gzip_compress(input, &mut output),
        };
        output.truncate(len.map_err(Error::unsupported)?);
        output.shrink_to_fit();
        Ok(output)
    }
}

impl fmt::Debug for Deflater {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deflater").field("level", &self.level).finish_non_exhaustive()
    }
}

fn room_for(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(io::Error::from)?;
    Ok(bytes)
}

fn zeros(len: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| io::Error::from(io::ErrorKind::OutOfMemory).into())
}

/// zlib's level and strategy.
type Setting = (i32, Strategy);

/// zlib's default, which the cheaper ones are held to.
const USUAL: Setting = (6, Strategy::Default);

/// Fastest first. Floats and photographs have no repeats worth the search.
const CHEAPER: [Setting; 3] =
    [(1, Strategy::HuffmanOnly), (2, Strategy::Default), (5, Strategy::Default)];

/// Compresses one segment of a raw stream on its own, so that threads can share a stream. The
/// segments join into one stream, which ends with the one that `is_last`. It is always done by
/// zlib-rs, as libdeflate cannot leave a stream open.
///
/// # Errors
/// If the library fails, which no input should make it do.
pub fn deflate_segment(input: &[u8], is_last: bool) -> Result<Vec<u8>> {
    compress_segment(input, choose_setting(input)?, is_last)
}

fn compress_segment(input: &[u8], setting: Setting, is_last: bool) -> Result<Vec<u8>> {
    let flush = if is_last { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
    compress(Wrapper::Raw, input, setting, flush)
}

/// One zlib stream of `len` bytes in `count` segments, at least one, which `make` gives by number on
/// any thread. With no `level`, each is compressed as by [`deflate_segment`].
///
/// # Errors
/// If `make` fails, there is no memory for the stream, or the call is interrupted.
pub fn zlib_in_segments(
    (len, count): (usize, usize),
    level: Option<u8>,
    context: &Context,
    make: &(dyn Fn(usize) -> Result<Buffer> + Sync),
) -> Result<Vec<u8>> {
    /// RFC 1950, 2.2: deflate with the largest window.
    const HEADER: [u8; 2] = [0x78, 0x9C];
    /// How many segments a thread compresses before they are joined.
    const ROUND: usize = 8;
    let segment = |number: usize| {
        let input = make(number)?;
        let setting = match level {
            // At level 1 zlib-rs has only the fixed codes, which barely shrink a photograph.
            Some(1) => (2, Strategy::Default),
            Some(level) => (level.min(MAX_LEVEL).into(), Strategy::Default),
            None => choose_setting(&input)?,
        };
        let output = compress_segment(&input, setting, number + 1 == count)?;
        Ok((output, adler32(1, &input), input.len()))
    };
    let (mut stream, mut checksum) = (room_for(zlib_rs::compress_bound(len))?, 1);
    stream.extend(HEADER);
    let round = context.threads().saturating_mul(ROUND).min(count);
    for first in (0..count).step_by(round) {
        for (output, own_checksum, len) in context.map(first..count.min(first + round), segment)? {
            stream.extend(output);
            checksum = adler32_combine(checksum, own_checksum, len as u64);
        }
    }
    stream.extend(checksum.to_be_bytes());
    Ok(stream)
}

/// The fastest setting that makes a sample at most 2% larger than the usual one does.
fn choose_setting(input: &[u8]) -> Result<Setting> {
    const PART: usize = 16 << 10;
    if input.len() < 32 * PART {
        return Ok(USUAL);
    }
    let sample = [1, 3, 5, 7].map(|eighths| &input[input.len() / 8 * eighths..][..PART]).concat();
    let size = |setting| {
        compress(Wrapper::Raw, &sample, setting, DeflateFlush::Finish).map(|output| output.len())
    };
    let usual = size(USUAL)?;
    for setting in CHEAPER {
        if size(setting)? <= usual + usual / 50 {
            return Ok(setting);
        }
    }
    Ok(USUAL)
}

fn compress(
    wrapper: Wrapper,
    input: &[u8],
    (level, strategy): Setting,
    flush: DeflateFlush,
) -> Result<Vec<u8>> {
    /// One call takes less than 4 GiB either way.
    const MAX_STEP: usize = 1 << 30;
    const STATE_LEN: usize = 512 << 10;
    let window_bits = match wrapper {
        Wrapper::Raw => -i32::from(WINDOW_BITS),
        Wrapper::Zlib => WINDOW_BITS.into(),
        Wrapper::Gzip => (GZIP_BITS + WINDOW_BITS).into(),
    };
    let config = DeflateConfig { level, strategy, window_bits, ..Default::default() };
    let mut output = zeros(zlib_rs::compress_bound(input.len()) + 64)?;
    // zlib-rs panics if there is no memory for its tables.
    drop(std::hint::black_box(room_for(STATE_LEN)?));
    let mut stream = Deflate::new_with_config(config);
    loop {
        let (rest, written) = (&input[stream.total_in() as usize..], stream.total_out() as usize);
        let is_last = rest.len() <= MAX_STEP;
        let (step, flush) =
            if is_last { (rest, flush) } else { (&rest[..MAX_STEP], DeflateFlush::NoFlush) };
        stream
            .compress(step, &mut output[written..], flush)
            .map_err(|error| Error::unsupported(error.as_str()))?;
        if stream.total_out() as usize == output.len() {
            return Err(Error::unsupported("deflate outgrew its own bound"));
        }
        if is_last {
            output.truncate(stream.total_out() as usize);
            return Ok(output);
        }
    }
}
