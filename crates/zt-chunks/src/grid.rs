//! How chunks tile an array.

use std::ops::Range;

use zt_core::{Error, Result};

/// Chunks of one shape, numbered in C order over an array that is not empty.
#[derive(Debug)]
pub struct Grid {
    /// The array's axes, of which there may be none.
    pub axes: Vec<Axis>,
    /// The bytes of an element.
    pub element_len: usize,
    /// The bytes of a decoded chunk. One at the edge is as large as any other.
    pub chunk_len: usize,
}

/// One axis of a [`Grid`].
#[derive(Debug)]
pub struct Axis {
    pub(crate) len: usize,
    /// The length of a chunk.
    pub step: usize,
    /// How many chunks the axis has.
    pub count: usize,
    /// The difference between the numbers of neighbouring chunks.
    pub number_stride: usize,
    /// The distance in bytes between neighbouring elements of a chunk.
    pub(crate) byte_stride: usize,
}

impl Axis {
    /// How many chunks lie before chunk `number` on this axis.
    pub fn coordinate(&self, number: usize) -> usize {
        number / self.number_stride % self.count
    }

    /// The positions that chunk `number` covers, which may reach past the end.
    pub fn span(&self, number: usize) -> Range<usize> {
        let start = self.coordinate(number) * self.step;
        start..start.saturating_add(self.step)
    }
}

impl Grid {
    /// The grid of chunks of shape `steps`.
    ///
    /// # Errors
    /// If the ranks differ, a length is zero, or a size overflows.
    pub fn new(shape: &[usize], steps: &[usize], element_len: usize) -> Result<Self> {
        let misfit = || Error::damaged(format!("chunks of shape {steps:?} do not fit {shape:?}"));
        if steps.len() != shape.len() || steps.contains(&0) || element_len == 0 {
            return Err(misfit());
        }
        let (mut axes, mut number_stride, mut byte_stride) = (Vec::new(), 1_usize, element_len);
        for (&len, &step) in shape.iter().zip(steps).rev() {
            let count = len.div_ceil(step);
            axes.push(Axis { len, step, count, number_stride, byte_stride });
            number_stride = number_stride.checked_mul(count).ok_or_else(misfit)?;
            byte_stride = byte_stride.checked_mul(step).ok_or_else(misfit)?;
        }
        axes.reverse();
        Ok(Self { axes, element_len, chunk_len: byte_stride })
    }

    /// How many chunks there are, stored or not.
    pub fn chunk_count(&self) -> usize {
        self.axes.first().map_or(1, |axis| axis.count * axis.number_stride)
    }

    /// Whether a chunk reaches past the array's shape.
    pub fn is_edge(&self, number: usize) -> bool {
        self.axes.iter().any(|axis| axis.span(number).end > axis.len)
    }
}
