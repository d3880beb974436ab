//! Inflates as it is read, in bounded memory.

use std::io::{self, BufRead, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use zt_core::codec::Compressed;
use zt_core::{Result, Source};

use crate::{Inflater, Wrapper};

/// The inflated bytes of a reader. Pass its errors to [`zt_core::Error::from_codec`].
///
/// A stream that is cut gives all that it holds and then [`io::ErrorKind::UnexpectedEof`]. The
/// checksum is checked by the read that reaches the end.
#[derive(Debug)]
pub struct Stream<R>(Decoder<R>);

#[derive(Debug)]
enum Decoder<R> {
    Raw(DeflateDecoder<R>),
    Zlib(ZlibDecoder<R>),
    Gzip(Box<MultiGzDecoder<R>>),
}

impl<R: BufRead> Stream<R> {
    /// Inflates from where `input` stands.
    pub fn new(wrapper: Wrapper, input: R) -> Self {
        Self(match wrapper {
            Wrapper::Raw => Decoder::Raw(DeflateDecoder::new(input)),
            Wrapper::Zlib => Decoder::Zlib(ZlibDecoder::new(input)),
            Wrapper::Gzip => Decoder::Gzip(Box::new(MultiGzDecoder::new(input))),
        })
    }

    /// The input, which stands just after the stream once that has ended.
    pub fn into_inner(self) -> R {
        match self.0 {
            Decoder::Raw(decoder) => decoder.into_inner(),
            Decoder::Zlib(decoder) => decoder.into_inner(),
            Decoder::Gzip(decoder) => decoder.into_inner(),
        }
    }
}

impl<R: BufRead> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.0 {
            Decoder::Raw(decoder) => decoder.read(buffer),
            Decoder::Zlib(decoder) => decoder.read(buffer),
            Decoder::Gzip(decoder) => decoder.read(buffer),
        }
    }
}

/// A source that is one stream, for [`Layout::compressed`](zt_core::codec::Layout::compressed).
#[derive(Clone, Debug)]
pub struct Deflated {
    wrapper: Wrapper,
    source: Source,
}

impl Deflated {
    /// The most that deflate can expand: 258 bytes from two bits.
    pub const MAX_EXPANSION: u64 = 1032;

    /// The stream that `source` holds.
    pub fn new(wrapper: Wrapper, source: Source) -> Self {
        Self { wrapper, source }
    }
}

impl Compressed for Deflated {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(Stream::new(self.wrapper, self.source.reader())))
    }

    fn decompress(&self, output: &mut [u8]) -> Result<()> {
        let input = self.source.bytes(0, self.source.size())?;
        Inflater::new().inflate_exact(self.wrapper, &input, output)
    }
}
