//! Raw deflate streams (RFC 1951).

use std::io::Read;

use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Strategy};
use zt_core::codec::Compressed;
use zt_core::{Error, Result, Source};

#[derive(Clone)]
pub(crate) struct Deflated(pub(crate) Source);

impl Compressed for Deflated {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(flate2::bufread::DeflateDecoder::new(self.0.reader())))
    }

    fn decompress(&self, output: &mut [u8]) -> Result<()> {
        let input = self.0.bytes(0, self.0.size())?;
        match libdeflater::Decompressor::new().deflate_decompress(&input, output) {
            Ok(len) if len == output.len() => Ok(()),
            _ => Err(Error::damaged(
                "the deflated data is corrupt, or not of the size that the directory says",
            )),
        }
    }
}

/// NumPy's setting, which the cheaper ones are held to.
const USUAL: (i32, Strategy) = (6, Strategy::Default);

/// Fastest first. Floats and photographs have no repeats worth the search.
const CHEAPER: [(i32, Strategy); 3] =
    [(1, Strategy::HuffmanOnly), (2, Strategy::Default), (5, Strategy::Default)];

/// Compresses one segment of a stream on its own. The segments join into one stream, which ends
/// with the one that `is_last`; libdeflate cannot leave a stream open like that.
pub(crate) fn compress_segment(input: &[u8], is_last: bool) -> Result<Vec<u8>> {
    let flush = if is_last { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
    compress(input, choose_setting(input)?, flush)
}

/// The fastest setting that makes a sample at most 2% larger than the usual one does.
fn choose_setting(input: &[u8]) -> Result<(i32, Strategy)> {
    const PART: usize = 16 << 10;
    if input.len() < 32 * PART {
        return Ok(USUAL);
    }
    let sample = [1, 3, 5, 7].map(|eighths| &input[input.len() / 8 * eighths..][..PART]).concat();
    let size =
        |setting| compress(&sample, setting, DeflateFlush::Finish).map(|output| output.len());
    let usual = size(USUAL)?;
    for setting in CHEAPER {
        if size(setting)? <= usual + usual / 50 {
            return Ok(setting);
        }
    }
    Ok(USUAL)
}

fn compress(
    input: &[u8],
    (level, strategy): (i32, Strategy),
    flush: DeflateFlush,
) -> Result<Vec<u8>> {
    // Negative window bits ask for no zlib header.
    let mut stream = Deflate::new_with_config(DeflateConfig {
        level,
        strategy,
        window_bits: -15,
        ..Default::default()
    });
    let mut output = vec![0; zlib_rs::compress_bound(input.len()) + 64];
    stream
        .compress(input, &mut output, flush)
        .map_err(|error| Error::unsupported(error.as_str()))?;
    if stream.total_out() as usize == output.len() {
        return Err(Error::unsupported("deflate outgrew its own bound"));
    }
    output.truncate(stream.total_out() as usize);
    Ok(output)
}
