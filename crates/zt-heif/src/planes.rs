//! Decoded samples, before they are turned into pixels.

use std::borrow::Cow;

use zt_avcodec::{Frame, Model};
use zt_core::{Error, Result};
use zt_picture::Region;

use crate::coding::{Codec, Coding};
use crate::properties::Signal;

/// Deeper chroma would overflow the 16 bits in which it is interpolated.
const MAX_DEPTH: u32 = 12;

/// What all the tiles of a picture must have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sampling {
    pub(crate) depth: u32,
    /// By how many bits chroma's rows and columns are shifted, unless there is only luma.
    pub(crate) chroma: Option<(u32, u32)>,
}

impl Sampling {
    pub(crate) fn sample_len(self) -> usize {
        if self.depth > 8 { 2 } else { 1 }
    }

    /// The shifts of each plane.
    pub(crate) fn shifts(self) -> impl Iterator<Item = (u32, u32)> {
        [Some((0, 0)), self.chroma, self.chroma].into_iter().flatten()
    }
}

pub(crate) struct Plane<'a> {
    /// Deep samples are little-endian.
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) stride: usize,
}

/// Y, Cb and Cr, or Y alone. RGB is held as G, B and R, as H.273's matrix 0 has it.
pub(crate) struct Planes<'a> {
    pub(crate) planes: Vec<Plane<'a>>,
    pub(crate) sampling: Sampling,
    /// What the codec's own headers say.
    pub(crate) signal: Signal,
    /// The part of the picture that they hold.
    pub(crate) region: Region,
}

impl<'a> Planes<'a> {
    /// The samples of a frame that was announced as `coding` at this size.
    pub(crate) fn of(
        frame: &'a Frame,
        coding: &Coding,
        (height, width): (usize, usize),
    ) -> Result<Self> {
        let (format, color) = (frame.format()?, frame.color());
        if format.depth > MAX_DEPTH {
            return Err(Error::unsupported(format!(
                "samples of {} bits are not supported",
                format.depth
            )));
        }
        // HEVC cannot code an odd size with subsampled chroma, so writers pad it. In AV1 another
        // size is one to scale from.
        let found = (frame.height(), frame.width());
        let is_padded = coding.codec == Codec::Hevc && found.0 >= height && found.1 >= width;
        if found != (height, width) && !is_padded {
            let sizes = format!(
                "{}x{} pixels are coded for a picture of {height}x{width}",
                found.0, found.1
            );
            return Err(match coding.codec {
                Codec::Av1 => Error::unsupported(format!("{sizes}, and scaling is not supported")),
                Codec::Hevc => Error::damaged(sizes),
            });
        }
        let (x_shift, y_shift) = format.subsampling;
        let (components, chroma, matrix): (&[usize], _, _) = match format.model {
            Model::Gray => (&[0], None, color.matrix),
            Model::Yuv => (&[0, 1, 2], Some((y_shift, x_shift)), color.matrix),
            Model::Rgb => (&[1, 2, 0], Some((0, 0)), 0),
        };
        let is_deeper = format.depth > 8 && coding.depth == 8;
        if is_deeper || (coding.is_gray && chroma.is_some()) {
            return Err(Error::damaged(
                "the coded picture is not of the kind that its header states",
            ));
        }
        let plane = |&component: &usize| {
            frame.plane(component).map(|plane| Plane { bytes: plane.bytes, stride: plane.stride })
        };
        Ok(Self {
            planes: components.iter().map(plane).collect::<Result<_>>()?,
            sampling: Sampling { depth: format.depth, chroma },
            signal: Signal {
                primaries: color.primaries.into(),
                transfer: color.transfer.into(),
                matrix: matrix.into(),
                is_full_range: color.is_full_range.unwrap_or(false),
            },
            region: Region { top: 0, left: 0, height, width },
        })
    }

    /// The bytes of a plane from one of its rows on.
    pub(crate) fn row(&self, plane: usize, row: usize) -> &[u8] {
        let Plane { bytes, stride } = &self.planes[plane];
        &bytes[row * stride..]
    }

    /// Fills `samples` from a column of a row on.
    pub(crate) fn load(&self, plane: usize, row: usize, column: usize, samples: &mut [u16]) {
        let bytes = &self.row(plane, row)[column * self.sampling.sample_len()..];
        if self.sampling.depth > 8 {
            let pairs = samples.iter_mut().zip(bytes.as_chunks().0);
            pairs.for_each(|(sample, bytes)| *sample = u16::from_le_bytes(*bytes));
        } else {
            samples.iter_mut().zip(bytes).for_each(|(sample, &byte)| *sample = byte.into());
        }
    }
}
