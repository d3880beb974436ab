//! Raw deflate streams (RFC 1951).

use std::io::Read;

use flate2::{Compress, Compression, FlushCompress};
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

/// Compresses one segment of a stream on its own. The segments join into one stream, which ends
/// with the one that `is_last`.
pub(crate) fn compress_segment(input: &[u8], is_last: bool) -> Result<Vec<u8>> {
    let mut output = Vec::with_capacity(input.len() + input.len() / 8 + 256);
    let flush = if is_last { FlushCompress::Finish } else { FlushCompress::Sync };
    Compress::new(Compression::default(), false)
        .compress_vec(input, &mut output, flush)
        .map_err(Error::unsupported)?;
    Ok(output)
}
