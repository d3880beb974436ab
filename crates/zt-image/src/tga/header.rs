//! The header, the colour map and the footer of version 2.

use zt_core::{DType, Error, Result, Source};

use crate::scanline::BLACK;
use zt_picture::{Model, Picture};

const HEADER_LEN: usize = 18;
/// The signature that ends the footer, after two offsets.
pub(super) const FOOTER_SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";
const FOOTER_LEN: usize = 8 + FOOTER_SIGNATURE.len();
/// Where the extension area says what the alpha bits hold.
const ATTRIBUTES_TYPE_AT: u64 = 494;

pub(super) const MAPPED: u8 = 1;
pub(super) const TRUE_COLOR: u8 = 2;
pub(super) const GRAY: u8 = 3;
const RUNS: u8 = 8;

const RIGHT_TO_LEFT: u8 = 0x10;
pub(super) const TOP_DOWN: u8 = 0x20;
const INTERLEAVED: u8 = 0xc0;

struct ColorMap {
    first: usize,
    len: usize,
    bits: usize,
}

pub(super) struct Header {
    pub(super) kind: u8,
    pub(super) has_runs: bool,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) bits: usize,
    descriptor: u8,
    map: Option<ColorMap>,
    map_at: u64,
    /// Whether the fields that mean nothing here are zero.
    is_tidy: bool,
}

impl Header {
    pub(super) fn new(bytes: &[u8; HEADER_LEN]) -> Result<Self> {
        let word = |at: usize| usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        let (kind, bits) = (bytes[2] & !RUNS, usize::from(bytes[16]));
        let map = match (bytes[1], bytes[7].into()) {
            (0, _) if kind != MAPPED => None,
            (1, bits @ (15 | 16 | 24 | 32)) => {
                Some(ColorMap { first: word(3), len: word(5), bits })
            }
            _ => return Err(Error::damaged("the header does not describe a colour map")),
        };
        let has_runs = bytes[2] & RUNS != 0;
        match (kind, bits) {
            (MAPPED | GRAY, 8 | 16) | (TRUE_COLOR, 15 | 16 | 24 | 32) => {}
            (GRAY, 1) if !has_runs => {}
            _ => {
                let kind = bytes[2];
                return Err(Error::damaged(format!("no image of type {kind} has {bits} bits")));
            }
        }
        Ok(Self {
            kind,
            has_runs,
            width: word(12),
            height: word(14),
            bits,
            descriptor: bytes[17],
            is_tidy: (map.is_some() || word(3) + word(5) == 0) && word(8) == 0,
            map,
            map_at: (HEADER_LEN + usize::from(bytes[0])) as u64,
        })
    }

    /// Whether a file of `size` bytes is what writers make of this header, for want of a signature.
    pub(super) fn is_typical(&self, size: u64) -> bool {
        let verbatim = (self.stride() * self.height) as u64;
        // One packet covers at most 128 pixels.
        let least = if self.has_runs { verbatim.div_ceil(128) } else { verbatim };
        let fits = verbatim > 0 && self.pixels_at() + least <= size;
        self.is_tidy && self.descriptor & INTERLEAVED == 0 && fits
    }

    pub(super) fn top_down(&self) -> bool {
        self.descriptor & TOP_DOWN != 0
    }

    pub(super) fn right_to_left(&self) -> bool {
        self.descriptor & RIGHT_TO_LEFT != 0
    }

    /// The length of a row that is not run-length coded.
    pub(super) fn stride(&self) -> usize {
        if self.bits == 1 { self.width.div_ceil(8) } else { self.width * self.bits.div_ceil(8) }
    }

    pub(super) fn pixels_at(&self) -> u64 {
        self.map_at + self.map.as_ref().map_or(0, |map| map.len * map.bits.div_ceil(8)) as u64
    }

    pub(super) fn picture(&self, source: &Source) -> Result<Picture> {
        if self.descriptor & INTERLEAVED != 0 {
            return Err(Error::unsupported("interleaved rows are not supported"));
        }
        let (dtype, model) = match (self.kind, self.bits, &self.map) {
            (MAPPED, bits, Some(map)) => {
                let table = source.bytes(self.map_at, self.pixels_at() - self.map_at)?;
                let dtype = if bits == 8 { DType::U8 } else { DType::U16 };
                (dtype, Model::Palette(map.colors(&table).take(1 << bits).collect()))
            }
            (GRAY, 1, _) => (DType::BOOL, Model::Gray),
            (GRAY, bits, _) => (DType::U8, Model::of_channels(bits / 8)),
            (_, 15 | 24, _) => (DType::U8, Model::Rgb),
            _ => (DType::U8, Model::Rgba),
        };
        Ok(Picture::new(self.height, self.width, dtype, model))
    }
}

impl ColorMap {
    fn colors(&self, table: &[u8]) -> impl Iterator<Item = [u8; 4]> {
        let stored = table.chunks_exact(self.bits.div_ceil(8)).map(|color| match self.bits {
            15 => from_16_bits([color[0], color[1] & 0x7f]),
            16 => from_16_bits([color[0], color[1]]),
            _ => [color[2], color[1], color[0], color.get(3).copied().unwrap_or(u8::MAX)],
        });
        std::iter::repeat_n(BLACK, self.first).chain(stored)
    }
}

/// What the footer gives as the offset of the extension area, if there is a footer.
pub(super) fn extension_offset(source: &Source) -> Result<Option<u64>> {
    let Some(start) = source.size().checked_sub(FOOTER_LEN as u64) else { return Ok(None) };
    let footer @ [a, b, c, d, ..] = source.array::<FOOTER_LEN>(start)?;
    Ok(footer.ends_with(FOOTER_SIGNATURE).then(|| u32::from_le_bytes([a, b, c, d]).into()))
}

/// Whether the extension area says that the alpha bits hold nothing.
pub(super) fn disowns_alpha(source: &Source) -> Result<bool> {
    match extension_offset(source)? {
        Some(offset) if offset > 0 && offset + ATTRIBUTES_TYPE_AT < source.size() => {
            Ok(source.array(offset + ATTRIBUTES_TYPE_AT)? == [0])
        }
        _ => Ok(false),
    }
}

/// Five bits a colour, under a bit that marks the pixel as transparent.
pub(super) fn from_16_bits(word: [u8; 2]) -> [u8; 4] {
    let word = u16::from_le_bytes(word);
    let level = |shift: u16| ((word >> shift & 31) * 255 / 31) as u8;
    [level(10), level(5), level(0), if word >> 15 == 1 { 0 } else { u8::MAX }]
}
