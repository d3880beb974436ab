//! The marker segments that give a codestream's size (ISO/IEC 15444-1 annex A).

use std::ops::Range;

use zt_core::{Error, Result, Source};

use crate::losses::Area;

/// The start of a codestream, and the size marker that must follow it.
pub(super) const SIGNATURE: [u8; 4] = [0xFF, 0x4F, 0xFF, 0x51];

/// The bytes of a codestream before its list of components.
const FIXED_SIZE_LEN: usize = 42;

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
    /// Across and down.
    tile_origin: [usize; 2],
    tile_size: [usize; 2],
    /// The most columns and rows in one tile.
    pub(super) tile_extent: [u64; 2],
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
            tile_origin: [tile_x0, tile_y0],
            tile_size: [tile_width, tile_height],
            tile_extent: [tile_width.min(x1 - x0) as u64, tile_height.min(y1 - y0) as u64],
            components: list.as_chunks().0.iter().map(component).collect::<Result<_>>()?,
        })
    }

    /// The pixels of tile number `index` (B.3), counted from the image's corner.
    pub(super) fn tile(&self, index: usize) -> Area {
        let [across, down] = [0, 1].map(|axis| (self.tile_origin[axis], self.tile_size[axis]));
        let in_row = (self.columns.end - across.0).div_ceil(across.1);
        let span = |image: &Range<usize>, (origin, size): (usize, usize), position: usize| {
            let edge = |at: usize| (origin + at * size).clamp(image.start, image.end) - image.start;
            edge(position)..edge(position + 1)
        };
        Area {
            rows: span(&self.rows, down, index / in_row),
            columns: span(&self.columns, across, index % in_row),
        }
    }
}
