//! The header, the two places for a palette, and the run-length coded planes.

use std::ops::Range;

use zt_core::{Context, DType, Error, Result, Source};

use super::constants::{HEADER_LEN, PALETTE_MARKER, RUN, SIGNATURE};
use crate::scanline::{fill_rows, interleave, is_gray_ramp, rgb_palette, unpack};
use crate::stream::Stream;
use crate::trailing::remark_trailing;
use zt_picture::{Model, Picture};

const TRAILER_LEN: u64 = 1 + 3 * 256;
const GRAYSCALE: usize = 2;

pub(super) struct Header {
    width: usize,
    height: usize,
    bits: usize,
    planes: usize,
    /// The length of a row in one plane.
    stride: usize,
    has_runs: bool,
    says_gray: bool,
    small_palette: Vec<[u8; 4]>,
}

impl Header {
    pub(super) fn new(bytes: &[u8; HEADER_LEN]) -> Result<Self> {
        let word = |at: usize| usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        if bytes[0] != SIGNATURE {
            return Err(Error::damaged("the PCX signature is missing"));
        }
        let header = Self {
            width: (word(8) + 1).saturating_sub(word(4)),
            height: (word(10) + 1).saturating_sub(word(6)),
            bits: bytes[3].into(),
            planes: bytes[65].into(),
            stride: word(66),
            has_runs: bytes[2] != 0,
            says_gray: word(68) == GRAYSCALE,
            small_palette: rgb_palette(&bytes[16..64]),
        };
        let Self { width, bits, planes, stride, .. } = header;
        if !matches!((bits, planes), (1, 1..=4) | (2 | 4, 1) | (8, 1 | 3 | 4)) {
            return Err(Error::unsupported(format!(
                "{planes} planes of {bits} bits are not supported"
            )));
        }
        if 8 * stride < width * bits {
            return Err(Error::damaged(format!("{stride} bytes cannot hold {width} pixels")));
        }
        Ok(header)
    }

    /// What [`decode`](Self::decode) gives, and the part of `source` that it takes.
    pub(super) fn describe(
        &self,
        source: &Source,
        wants_indices: bool,
    ) -> Result<(Picture, Source)> {
        let mut len = source.size() - HEADER_LEN as u64;
        let (dtype, model) = match (self.bits, self.planes) {
            (1, 1) => (DType::BOOL, Model::Gray),
            (8, 1) => match trailing_palette(source)? {
                Some(colors) => {
                    len -= TRAILER_LEN;
                    let is_gray = is_gray_ramp(&colors) && !wants_indices;
                    (DType::U8, if is_gray { Model::Gray } else { Model::Palette(colors.into()) })
                }
                None if self.says_gray => (DType::U8, Model::Gray),
                None => return Err(Error::damaged("the palette at the end is missing")),
            },
            (8, planes) => (DType::U8, Model::of_channels(planes)),
            (bits, planes) => {
                (DType::U8, Model::Palette(self.small_palette[..1 << (bits * planes)].into()))
            }
        };
        let picture = Picture::new(self.height, self.width, dtype, model);
        Ok((picture, source.slice(HEADER_LEN as u64, len)?))
    }

    pub(super) fn decode(
        &self,
        rows: &Source,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let mut runs = Runs { stream: Stream::at(rows, 0)?, value: 0, left: 0 };
        let mut stored = vec![0; self.planes * self.stride];
        let mut bits = vec![0; self.width];
        fill_rows(pixels, self.height, true, intact, |row| {
            if self.has_runs { runs.fill(&mut stored) } else { runs.stream.fill(&mut stored) }?;
            for (number, plane) in stored.chunks_exact(self.stride).enumerate() {
                if self.bits == 8 && self.planes > 1 {
                    interleave(plane, number, self.planes, row);
                } else if number == 0 {
                    unpack(plane, self.bits, row);
                } else {
                    unpack(plane, 1, &mut bits);
                    row.iter_mut().zip(&bits).for_each(|(index, bit)| *index |= bit << number);
                }
            }
            Ok(())
        })?;
        remark_trailing(rows, runs.stream.position(), context);
        Ok(())
    }
}

fn trailing_palette(source: &Source) -> Result<Option<Vec<[u8; 4]>>> {
    if source.size() < HEADER_LEN as u64 + TRAILER_LEN {
        return Ok(None);
    }
    let trailer = source.bytes(source.size() - TRAILER_LEN, TRAILER_LEN)?;
    Ok(trailer.strip_prefix(&[PALETTE_MARKER]).map(rgb_palette))
}

/// Expands runs, which some writers continue from one row to the next.
struct Runs {
    stream: Stream,
    value: u8,
    left: u8,
}

impl Runs {
    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        for byte in bytes {
            while self.left == 0 {
                (self.left, self.value) = match self.stream.byte()? {
                    code @ RUN.. => (code - RUN, self.stream.byte()?),
                    value => (1, value),
                };
            }
            self.left -= 1;
            *byte = self.value;
        }
        Ok(())
    }
}
