//! The marker segments that give a codestream's size and extent (ISO/IEC 15444-1 annex A).

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use zt_core::{Error, Result, Source};

/// The start of a codestream, and the size marker that must follow it.
pub(super) const SIGNATURE: [u8; 4] = [0xFF, 0x4F, 0xFF, 0x51];

const START_OF_TILE: [u8; 2] = [0xFF, 0x90];
const END_OF_CODESTREAM: [u8; 2] = [0xFF, 0xD9];

/// The bytes of a codestream before its list of components.
const FIXED_SIZE_LEN: usize = 42;
const TILE_HEADER_LEN: u64 = 12;

/// How far from the end of its container a codestream of unstated length may end.
const MAX_PADDING: u64 = 16;

/// OpenJPEG holds samples in 32 signed bits.
const MAX_BITS: u32 = 31;

#[derive(Clone, Copy, Debug)]
pub(super) struct Component {
    pub(super) bits: u32,
    pub(super) signed: bool,
    /// The distance between samples on the reference grid, across and down.
    pub(super) step: [usize; 2],
}

impl Component {
    /// The fewest of one, two or four bytes that hold a sample.
    pub(super) fn sample_size(&self) -> usize {
        self.bits.div_ceil(8).next_power_of_two() as usize
    }
}

/// The image and tile size marker (A.5.1).
#[derive(Clone, Debug)]
pub(super) struct Size {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) tiles: u64,
    /// The most pixels in one tile.
    pub(super) tile_area: u64,
    pub(super) components: Vec<Component>,
}

impl Size {
    pub(super) fn read(codestream: &Source) -> Result<Self> {
        let malformed = || Error::damaged("the JPEG 2000 size marker is malformed");
        let head: [u8; FIXED_SIZE_LEN] = codestream.array(0)?;
        let (words, _) = head[8..].as_chunks::<4>();
        let [x1, y1, x0, y0, tile_width, tile_height, tile_x0, tile_y0] =
            std::array::from_fn(|i| u32::from_be_bytes(words[i]) as usize);
        let count = usize::from(u16::from_be_bytes([head[40], head[41]]));
        let len = usize::from(u16::from_be_bytes([head[4], head[5]]));
        let ordered = tile_x0 <= x0 && x0 < x1 && tile_y0 <= y0 && y0 < y1;
        if !head.starts_with(&SIGNATURE)
            || !ordered
            || [tile_width, tile_height, count].contains(&0)
            || 4 + len != FIXED_SIZE_LEN + 3 * count
        {
            return Err(malformed());
        }
        let list = codestream.bytes(FIXED_SIZE_LEN as u64, 3 * count as u64)?;
        let component = |&[depth, across, down]: &[u8; 3]| match u32::from(depth & 0x7F) + 1 {
            _ if across == 0 || down == 0 => Err(malformed()),
            bits @ ..=MAX_BITS => {
                Ok(Component { bits, signed: depth >= 0x80, step: [across.into(), down.into()] })
            }
            bits => {
                Err(Error::unsupported(format!("JPEG 2000 of {bits} bits a sample is not read")))
            }
        };
        Ok(Self {
            columns: x0..x1,
            rows: y0..y1,
            tiles: (x1 - tile_x0).div_ceil(tile_width) as u64
                * (y1 - tile_y0).div_ceil(tile_height) as u64,
            tile_area: tile_width.min(x1 - x0) as u64 * tile_height.min(y1 - y0) as u64,
            components: list.as_chunks().0.iter().map(component).collect::<Result<_>>()?,
        })
    }
}

/// Follows the tile-parts to the end marker, and returns the codestream up to there.
///
/// Even in strict mode OpenJPEG accepts a codestream that stops between two tile-parts, and it
/// allocates for every tile that the header claims.
pub(super) fn complete(codestream: &Source, tiles: u64) -> Result<Source> {
    let mut reader = codestream.reader();
    let mut position = 2;
    let mut parts = 0;
    while parts == 0 || codestream.array(position)? != END_OF_CODESTREAM {
        let mut head = [0; TILE_HEADER_LEN as usize];
        reader.seek(SeekFrom::Start(position))?;
        reader.read_exact(&mut head)?;
        let [first, second, len0, len1, _, _, part_len @ .., _, _] = head;
        if [first, second] == START_OF_TILE {
            parts += 1;
            position = match u32::from_be_bytes(part_len) {
                0 => end_marker(codestream, position + TILE_HEADER_LEN)?,
                len => position + u64::from(len),
            };
        } else if parts == 0 && first == 0xFF {
            // Markers FF30 to FF3F have no segment (table A.1).
            let len = if second >> 4 == 3 { 0 } else { u16::from_be_bytes([len0, len1]) };
            position += 2 + u64::from(len);
        } else {
            return Err(Error::damaged("a JPEG 2000 marker is missing"));
        }
    }
    if parts < tiles {
        return Err(missing_tiles());
    }
    codestream.slice(0, position + 2)
}

/// Where the last tile-part ends if it does not say.
fn end_marker(codestream: &Source, earliest: u64) -> Result<u64> {
    let start = codestream.size().saturating_sub(MAX_PADDING).max(earliest);
    let tail = codestream.bytes(start, codestream.size().saturating_sub(start))?;
    let found = tail.windows(2).rposition(|pair| pair == END_OF_CODESTREAM);
    let found = found.ok_or_else(|| Error::damaged("the JPEG 2000 codestream is cut short"))?;
    Ok(start + found as u64)
}

pub(super) fn missing_tiles() -> Error {
    Error::damaged("the JPEG 2000 codestream lacks some of its tiles")
}
