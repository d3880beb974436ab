//! The compression schemes of strips and tiles.

use std::io::{self, Read};

use libdeflater::{DecompressionError, Decompressor};
use weezl::{BitOrder, LzwStatus};
use zt_core::{Error, Result};

use super::directory::Directory;
use super::fax::{self, Coding};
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
    lzw: Option<weezl::decode::Decoder>,
    deflate: Option<Decompressor>,
}

impl Expander {
    /// Decompresses until `output` is full or the data ends, and returns the bytes written.
    pub(super) fn expand(
        &mut self,
        scheme: Scheme,
        input: &[u8],
        width: usize,
        output: &mut [u8],
    ) -> Result<usize> {
        match scheme {
            Scheme::PackBits => Ok(expand_packbits(input, output)),
            Scheme::Lzw => self.lzw(input, output),
            Scheme::Deflate => {
                match self
                    .deflate
                    .get_or_insert_with(Decompressor::new)
                    .zlib_decompress(input, output)
                {
                    // Some writers pad the last strip to the height of the others.
                    Err(DecompressionError::InsufficientSpace) => {
                        let mut stream = flate2::bufread::ZlibDecoder::new(input);
                        let len = fill(&mut stream, output)?;
                        io::copy(&mut stream, &mut io::sink()).map_err(Error::from_codec)?;
                        Ok(len)
                    }
                    outcome => outcome.map_err(|_| Error::damaged("the deflate data is corrupt")),
                }
            }
            Scheme::Lzma => {
                fill(lzma_rust2::XzReader::new_mem_limit(input, false, LZMA_MEMORY_KIB), output)
            }
            Scheme::Zstd => {
                let stream = zstd::Decoder::with_buffer(input).map_err(Error::from_codec)?;
                fill(stream.single_frame(), output)
            }
            Scheme::Fax(coding) => fax::decode(coding, input, width, output).map(|()| output.len()),
        }
    }

    fn lzw(&mut self, mut input: &[u8], output: &mut [u8]) -> Result<usize> {
        use weezl::decode::Configuration;
        let build =
            |configuration: Configuration| configuration.with_yield_on_full_buffer(true).build();
        let mut reversed;
        // Before TIFF 5.0 codes were packed from the low bit, which shows in the opening clear code.
        let decoder = if matches!(input, [0, second, ..] if second & 1 == 1) {
            reversed = build(Configuration::new(BitOrder::Lsb, 8));
            &mut reversed
        } else {
            self.lzw.get_or_insert_with(|| {
                build(Configuration::with_tiff_size_switch(BitOrder::Msb, 8))
            })
        };
        decoder.reset();
        let mut filled = 0;
        while filled < output.len() {
            let step = decoder.decode_bytes(input, &mut output[filled..]);
            input = &input[step.consumed_in..];
            filled += step.consumed_out;
            match step.status {
                Ok(LzwStatus::Ok) => {}
                Err(_) if filled < output.len() => {
                    return Err(Error::damaged("the LZW data is corrupt"));
                }
                _ => break,
            }
        }
        Ok(filled)
    }
}

/// Reads until `output` is full, then once more, so that a stream which ends there checks its sum.
fn fill(mut stream: impl Read, mut output: &mut [u8]) -> Result<usize> {
    let len = output.len();
    while !output.is_empty() {
        match stream.read(output).map_err(Error::from_codec)? {
            0 => return Ok(len - output.len()),
            read => output = &mut output[read..],
        }
    }
    stream.read(&mut [0]).map(|_| len).map_err(Error::from_codec)
}
