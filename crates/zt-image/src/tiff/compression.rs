//! The compression schemes of strips and tiles.

use std::io::{self, Read};

use zt_core::{Error, Result};
use zt_deflate::{End, Inflater, Stream, Wrapper};

use super::directory::Directory;
use super::fax::{self, Coding};
use super::lzw::Lzw;
use super::tag;
use crate::packbits::expand_packbits;

pub(super) const NONE: u64 = 1;
pub(super) const DEFLATE: u64 = 8;

/// Enough for the dictionary of xz's highest preset.
const LZMA_MEMORY_KIB: u32 = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Compression {
    None,
    /// A scheme that gives back the bytes of an uncompressed block.
    Bytes(Scheme),
    /// A codec that gives back samples.
    Image(Codec),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Scheme {
    PackBits,
    Lzw,
    Deflate,
    Lzma,
    Zstd,
    Fax(Coding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Codec {
    Jpeg,
    /// TIFF 6.0 section 22, which Technical Note 2 withdrew.
    OldJpeg,
    Jpeg2000,
    /// Aperio's code for JPEG 2000 of luma and chroma, on a page that says RGB.
    Jpeg2000Ycbcr,
    Webp,
    Other(u64),
}

impl Compression {
    pub(super) fn read(directory: &Directory) -> Result<Self> {
        Ok(match directory.integer(tag::COMPRESSION)?.unwrap_or(NONE) {
            NONE => Self::None,
            2 => Self::Bytes(Scheme::Fax(Coding::Huffman { alignment: 8 })),
            3 => {
                let two_dimensional = directory.integer(tag::T4_OPTIONS)?.unwrap_or(0) & 1 == 1;
                Self::Bytes(Scheme::Fax(Coding::Group3 { two_dimensional }))
            }
            4 => Self::Bytes(Scheme::Fax(Coding::Group4)),
            5 => Self::Bytes(Scheme::Lzw),
            6 => Self::Image(Codec::OldJpeg),
            7 => Self::Image(Codec::Jpeg),
            DEFLATE | 32946 => Self::Bytes(Scheme::Deflate),
            32771 => Self::Bytes(Scheme::Fax(Coding::Huffman { alignment: 16 })),
            32773 => Self::Bytes(Scheme::PackBits),
            33003 => Self::Image(Codec::Jpeg2000Ycbcr),
            33004 | 33005 | 34712 => Self::Image(Codec::Jpeg2000),
            34925 => Self::Bytes(Scheme::Lzma),
            34926 | 50000 => Self::Bytes(Scheme::Zstd),
            34927 | 50001 => Self::Image(Codec::Webp),
            other => Self::Image(Codec::Other(other)),
        })
    }

    /// The value of the `compression` attribute.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Bytes(Scheme::PackBits) => "packbits",
            Self::Bytes(Scheme::Lzw) => "lzw",
            Self::Bytes(Scheme::Deflate) => "deflate",
            Self::Bytes(Scheme::Lzma) => "lzma",
            Self::Bytes(Scheme::Zstd) => "zstd",
            Self::Bytes(Scheme::Fax(_)) => "fax",
            Self::Image(Codec::Jpeg | Codec::OldJpeg) => "jpeg",
            Self::Image(Codec::Jpeg2000 | Codec::Jpeg2000Ycbcr) => "jpeg2000",
            Self::Image(Codec::Webp) => "webp",
            Self::Image(Codec::Other(code)) => match code {
                32809 => "thunderscan",
                34676 | 34677 => "sgilog",
                34887 => "lerc",
                34933 => "png",
                50002 | 52546 => "jpegxl",
                _ => "unknown",
            },
        }
    }
}

/// Decompressors, kept from block to block because making one costs more than a short strip.
#[derive(Default)]
pub(super) struct Expander {
    lzw: Option<Box<Lzw>>,
    deflate: Inflater,
}

impl Expander {
    /// Decompresses until `output` is full or the data ends. `filled` counts the bytes written,
    /// which are right even after an error if `input` was merely cut.
    pub(super) fn expand(
        &mut self,
        scheme: Scheme,
        input: &[u8],
        width: usize,
        output: &mut [u8],
        filled: &mut usize,
    ) -> Result<()> {
        match scheme {
            Scheme::PackBits => *filled = expand_packbits(input, output),
            Scheme::Lzw => *filled = self.lzw.get_or_insert_with(Lzw::new).expand(input, output)?,
            Scheme::Deflate => {
                let inflated = self.deflate.inflate(Wrapper::Zlib, input, output);
                *filled = if inflated.end == End::Corrupt { 0 } else { inflated.len };
                // Some writers pad the last strip to the height of the others.
                if inflated.end == End::Longer {
                    let mut stream = Stream::new(Wrapper::Zlib, input);
                    io::copy(&mut stream, &mut io::sink()).map_err(Error::from_codec)?;
                } else {
                    inflated.whole()?;
                }
            }
            Scheme::Lzma => {
                let stream = lzma_rust2::XzReader::new_mem_limit(input, false, LZMA_MEMORY_KIB);
                fill(stream, output, filled)?;
            }
            Scheme::Zstd => {
                let stream = zstd::Decoder::with_buffer(input).map_err(Error::from_codec)?;
                fill(stream.single_frame(), output, filled)?;
            }
            Scheme::Fax(coding) => fax::decode(coding, input, width, output, filled)?,
        }
        Ok(())
    }
}

/// Reads until `output` is full, then once more, so that a stream which ends there checks its sum.
fn fill(mut stream: impl Read, output: &mut [u8], filled: &mut usize) -> Result<()> {
    while *filled < output.len() {
        match stream.read(&mut output[*filled..]).map_err(Error::from_codec)? {
            0 => return Ok(()),
            read => *filled += read,
        }
    }
    stream.read(&mut [0]).map(drop).map_err(Error::from_codec)
}
