//! How chunks tile a dataset, and what each gives to a selection.

use std::ops::Range;

use zt_core::codec::Indices;
use zt_core::{Error, Result};

use crate::dataspace::Dataspace;

/// Chunks are numbered in C order over the dataset's present shape, which is not empty.
pub(super) struct Grid {
    pub(super) axes: Vec<Axis>,
    pub(super) element_len: usize,
    /// The bytes of a chunk before it is filtered.
    pub(super) chunk_len: usize,
}

pub(super) struct Axis {
    len: usize,
    /// The length of a chunk.
    pub(super) step: usize,
    /// How many chunks the axis has, and may come to have.
    pub(super) count: usize,
    pub(super) most: Option<u64>,
    /// The difference between the numbers of neighbouring chunks.
    pub(super) number_stride: usize,
    /// The distance in bytes between neighbouring elements of a chunk.
    byte_stride: usize,
}

impl Axis {
    /// The positions that chunk `number` covers, which may reach past the end.
    fn span(&self, number: usize) -> Range<usize> {
        let start = number / self.number_stride % self.count * self.step;
        start..start.saturating_add(self.step)
    }
}

impl Grid {
    /// `lengths` is the shape of a chunk, followed by the size of an element.
    pub(super) fn new(space: &Dataspace, lengths: &[usize], element_len: usize) -> Result<Self> {
        let misfit =
            || Error::damaged(format!("chunks of shape {lengths:?} do not fit the dataset"));
        let rank = space.shape.len();
        if rank == 0 || lengths.get(rank..) != Some(&[element_len]) || lengths.contains(&0) {
            return Err(misfit());
        }
        let (mut axes, mut number_stride, mut byte_stride) = (Vec::new(), 1, element_len);
        for axis in (0..rank).rev() {
            let (len, step) = (space.shape[axis], lengths[axis]);
            let most = space.maximum[axis].map(|most| most.div_ceil(step as u64));
            let count = len.div_ceil(step);
            axes.push(Axis { len, step, count, most, number_stride, byte_stride });
            number_stride *= count;
            byte_stride = byte_stride.checked_mul(step).ok_or_else(misfit)?;
        }
        axes.reverse();
        Ok(Self { axes, element_len, chunk_len: byte_stride })
    }

    pub(super) fn chunk_count(&self) -> usize {
        self.axes[0].count * self.axes[0].number_stride
    }

    /// Whether a chunk reaches past the dataset's shape.
    pub(super) fn is_edge(&self, number: usize) -> bool {
        self.axes.iter().any(|axis| axis.span(number).end > axis.len)
    }
}

/// The elements wanted of a grid, and where they go in the output.
pub(super) struct Window<'a> {
    grid: &'a Grid,
    wanted: &'a [Indices],
    /// The distance in bytes between neighbours in the output.
    strides: Vec<usize>,
    /// From this axis on, a chunk and the output have the same rows.
    first_whole: usize,
}

impl<'a> Window<'a> {
    pub(super) fn new(grid: &'a Grid, wanted: &'a [Indices]) -> Self {
        let rank = grid.axes.len();
        let mut strides = vec![grid.element_len; rank];
        for axis in (1..rank).rev() {
            strides[axis - 1] = strides[axis] * wanted[axis].len();
        }
        let is_whole = |&axis: &usize| wanted[axis].as_range() == Some(0..grid.axes[axis].step);
        let first_whole = (1..rank).rev().take_while(is_whole).last().unwrap_or(rank);
        Self { grid, wanted, strides, first_whole }
    }

    /// The numbers outside which no chunk is touched.
    pub(super) fn numbers(&self) -> Range<usize> {
        let (mut first, mut last) = (0, 0);
        for (axis, wanted) in self.grid.axes.iter().zip(self.wanted) {
            first += wanted.bounds().start / axis.step * axis.number_stride;
            last += (wanted.bounds().end - 1) / axis.step * axis.number_stride;
        }
        first..last + 1
    }

    fn slots(&self, number: usize, axis: usize) -> Range<usize> {
        self.wanted[axis].slots(self.grid.axes[axis].span(number))
    }

    /// How many bytes of the output a chunk gives.
    pub(super) fn share(&self, number: usize) -> usize {
        let lens = (0..self.strides.len()).map(|axis| self.slots(number, axis).len());
        lens.product::<usize>() * self.grid.element_len
    }

    /// The bytes of the output that hold a chunk's rows. Two chunks have the same band, or bands
    /// with nothing in common.
    pub(super) fn band(&self, number: usize) -> Range<usize> {
        let rows = self.slots(number, 0);
        rows.start * self.strides[0]..rows.end * self.strides[0]
    }

    /// Whether a chunk has rows after the last one wanted.
    pub(super) fn ends_within(&self, number: usize) -> bool {
        let rows = &self.grid.axes[0];
        self.wanted[0].bounds().end < rows.span(number).end.min(rows.len)
    }

    /// Copies the wanted elements of a chunk to its band.
    pub(super) fn copy(&self, number: usize, chunk: &[u8], band: &mut [u8]) {
        let part = |axis: usize| Part {
            slots: self.slots(number, axis),
            origin: self.grid.axes[axis].span(number).start,
        };
        let parts: Vec<Part> = (0..self.first_whole).map(part).collect();
        self.copy_axis(0, &parts, chunk, band);
    }

    /// `output` starts at the first slot of `axis` that the chunk gives.
    fn copy_axis(&self, axis: usize, parts: &[Part], input: &[u8], output: &mut [u8]) {
        let (part, wanted) = (&parts[axis], &self.wanted[axis]);
        let (from_stride, to_stride) = (self.grid.axes[axis].byte_stride, self.strides[axis]);
        let from = |slot: usize| &input[(wanted.get(slot) - part.origin) * from_stride..];
        let rows = part.slots.clone().map(from).zip((0..).step_by(to_stride));
        if let Some(inner) = parts.get(axis + 1) {
            let skipped = inner.slots.start * self.strides[axis + 1];
            for (row, to) in rows {
                self.copy_axis(axis + 1, parts, row, &mut output[to + skipped..]);
            }
        } else if wanted.as_range().is_some() {
            let len = part.slots.len() * to_stride;
            output[..len].copy_from_slice(&from(part.slots.start)[..len]);
        } else {
            for (row, to) in rows {
                output[to..][..to_stride].copy_from_slice(&row[..to_stride]);
            }
        }
    }
}

/// What one chunk gives on one axis.
struct Part {
    slots: Range<usize>,
    /// The position of the chunk's first element.
    origin: usize,
}
