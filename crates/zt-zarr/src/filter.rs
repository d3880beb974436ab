//! The codecs that turn bytes into bytes: those of version 3's specification, and numcodecs'.

use zt_chunks::{Codec, Codecs, Fault, copy, strip_fletcher32, swap_words, unshuffle};
use zt_core::{ByteOrder, Error, Result, Value};

use crate::json::{self, member};

/// The bit of a zstd frame's descriptor that says that a checksum ends it (RFC 8878, 3.1.1.1.1).
const ZSTD_HAS_CHECKSUM: u8 = 0x04;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Filter {
    Compressed(Codec),
    /// An LZ4 block after its decoded length.
    Lz4,
    Shuffle(usize),
    /// Each number is stored as its difference from the one before.
    Delta {
        size: usize,
        is_float: bool,
        order: ByteOrder,
    },
    Crc {
        is_castagnoli: bool,
        is_first: bool,
    },
    Fletcher32,
}

impl Filter {
    pub(crate) fn parse(name: &str, settings: &Value) -> Result<Self> {
        let name = name.strip_prefix("numcodecs.").unwrap_or(name);
        let location = member(settings, "location").as_str();
        Ok(match name {
            "blosc" => Self::Compressed(Codec::Blosc),
            "gzip" => Self::Compressed(Codec::Gzip),
            "zlib" => Self::Compressed(Codec::Zlib),
            "zstd" => Self::Compressed(Codec::Zstd),
            "lz4" => Self::Lz4,
            "shuffle" => match member(settings, "elementsize") {
                Value::Null => Self::Shuffle(4),
                _ => Self::Shuffle(json::size(settings, "elementsize")?.max(1)),
            },
            "crc32c" => Self::Crc { is_castagnoli: true, is_first: location == Some("start") },
            "crc32" => Self::Crc { is_castagnoli: false, is_first: location != Some("end") },
            "fletcher32" => Self::Fletcher32,
            _ => return Err(unsupported(name)),
        })
    }

    /// How many bytes it adds to any input, if that is all that it does to the length.
    pub(crate) fn overhead(self) -> Option<usize> {
        match self {
            Self::Compressed(_) | Self::Lz4 => None,
            Self::Shuffle(_) | Self::Delta { .. } => Some(0),
            Self::Crc { .. } | Self::Fletcher32 => Some(4),
        }
    }

    /// Whether undoing it on `input` checks a checksum.
    pub(crate) fn checks(self, input: &[u8]) -> bool {
        match self {
            Self::Compressed(Codec::Zstd) => {
                input.get(4).is_some_and(|descriptor| descriptor & ZSTD_HAS_CHECKSUM != 0)
            }
            Self::Compressed(codec) => matches!(codec, Codec::Gzip | Codec::Zlib),
            Self::Crc { .. } | Self::Fletcher32 => true,
            Self::Lz4 | Self::Shuffle(_) | Self::Delta { .. } => false,
        }
    }

    /// Returns the length of the output.
    pub(crate) fn undo(
        self,
        input: &[u8],
        output: &mut [u8],
        codecs: &mut Codecs,
    ) -> Result<usize, Fault> {
        match self {
            Self::Compressed(codec) => codecs.decompress(codec, input, output),
            Self::Lz4 => {
                let (len, block) = input.split_first_chunk().ok_or(Fault::Invalid("LZ4"))?;
                let len = u32::from_le_bytes(*len) as usize;
                let output = output.get_mut(..len).ok_or(Fault::Size)?;
                codecs.fill(Codec::Lz4, block, output).map_err(|_| Fault::Invalid("LZ4"))?;
                Ok(len)
            }
            Self::Shuffle(size) => unshuffle(input, output, size),
            Self::Delta { size, is_float, order } => {
                let len = copy(input, output)?;
                let width = if order == ByteOrder::Big { size } else { 1 };
                swap_words(&mut output[..len], width);
                accumulate(&mut output[..len], size, is_float);
                swap_words(&mut output[..len], width);
                Ok(len)
            }
            Self::Crc { is_castagnoli, is_first } => {
                let parts = match is_first {
                    true => input.split_first_chunk().map(|(stored, data)| (data, stored)),
                    false => input.split_last_chunk(),
                };
                let sum = if is_castagnoli { crc32c::crc32c } else { crc32fast::hash };
                let parts = parts.filter(|(data, stored)| sum(data).to_le_bytes() == **stored);
                copy(parts.ok_or(Fault::Checksum)?.0, output)
            }
            Self::Fletcher32 => copy(strip_fletcher32(input)?, output),
        }
    }
}

pub(crate) fn unsupported(name: &str) -> Error {
    Error::unsupported(format!(
        "the codec {name:?} is not supported; rewrite the array with zstd, Blosc or gzip"
    ))
}

/// Replaces little-endian numbers by their running sums, as `numpy.cumsum` in their own type.
fn accumulate(bytes: &mut [u8], size: usize, is_float: bool) {
    fn sum<const N: usize>(bytes: &mut [u8], add: impl Fn([u8; N], [u8; N]) -> [u8; N]) {
        let words = bytes.as_chunks_mut().0;
        (1..words.len()).for_each(|at| words[at] = add(words[at - 1], words[at]));
    }
    macro_rules! sum_as {
        ($type:ty, $add:expr) => {
            sum(bytes, |a, b| {
                $add(<$type>::from_le_bytes(a), <$type>::from_le_bytes(b)).to_le_bytes()
            })
        };
    }
    match (size, is_float) {
        (4, true) => sum_as!(f32, <f32 as std::ops::Add>::add),
        (_, true) => sum_as!(f64, <f64 as std::ops::Add>::add),
        (1, _) => sum_as!(u8, u8::wrapping_add),
        (2, _) => sum_as!(u16, u16::wrapping_add),
        (4, _) => sum_as!(u32, u32::wrapping_add),
        _ => sum_as!(u64, u64::wrapping_add),
    }
}
