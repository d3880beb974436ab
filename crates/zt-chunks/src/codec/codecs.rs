//! Decompresses a chunk by the name of its codec.

use std::fmt;

use zt_deflate::Wrapper;

use super::blosc;
use super::fault::Fault;
use super::stream::{Streams, lz4};

/// A way of compressing bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// RFC 1950.
    Zlib,
    /// RFC 1952.
    Gzip,
    /// RFC 8878: one frame or several.
    Zstd,
    /// One LZ4 block, with no frame.
    Lz4,
    /// A Blosc 1 chunk, which names its own compressor and shuffle.
    Blosc,
}

/// One thread's decompressors.
#[derive(Default)]
pub struct Codecs {
    streams: Streams,
    /// One of Blosc's blocks, still shuffled.
    block: Vec<u8>,
}

impl Codecs {
    /// Decompresses all of `input` to the start of `output`, and returns the length.
    ///
    /// # Errors
    /// If it is invalid, or `output` is too short.
    pub fn decompress(
        &mut self,
        codec: Codec,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize, Fault> {
        match codec {
            Codec::Zlib => self.streams.inflate(Wrapper::Zlib, "zlib", input, output),
            Codec::Gzip => self.streams.inflate(Wrapper::Gzip, "gzip", input, output),
            Codec::Zstd => self.streams.zstd(input, output),
            Codec::Lz4 => lz4(input, output),
            Codec::Blosc => blosc::decompress(&mut self.streams, &mut self.block, input, output),
        }
    }

    /// As [`decompress`](Self::decompress), for input that must fill `output`.
    ///
    /// # Errors
    /// If it is invalid, or gives another length.
    pub fn fill(&mut self, codec: Codec, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
        let len = self.decompress(codec, input, output)?;
        if len == output.len() { Ok(()) } else { Err(Fault::Size) }
    }
}

impl fmt::Debug for Codecs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codecs").finish_non_exhaustive()
    }
}
