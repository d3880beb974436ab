//! What each chunk gives to a selection.

use std::ops::Range;

use zt_core::codec::Indices;

use crate::grid::Grid;

/// The elements wanted of a grid, and where they go in the output.
#[derive(Debug)]
pub struct Window<'a> {
    grid: &'a Grid,
    wanted: &'a [Indices],
    /// The distance in bytes between neighbours in the output.
    strides: Vec<usize>,
    /// From this axis on, a chunk and the output have the same rows.
    first_whole: usize,
}

/// What one chunk gives on one axis.
struct Part {
    slots: Range<usize>,
    /// The position of the chunk's first element.
    origin: usize,
}

impl<'a> Window<'a> {
    /// The positions `wanted` on each axis, as a decoder is given them.
    pub fn new(grid: &'a Grid, wanted: &'a [Indices]) -> Self {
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
    pub fn numbers(&self) -> Range<usize> {
        let (mut first, mut last) = (0, 0);
        for (axis, wanted) in self.grid.axes.iter().zip(self.wanted) {
            first += wanted.bounds().start / axis.step * axis.number_stride;
            last += (wanted.bounds().end - 1) / axis.step * axis.number_stride;
        }
        first..last + 1
    }

    /// At most how many chunks are touched.
    pub fn max_touched(&self) -> usize {
        let counts = self.grid.axes.iter().zip(self.wanted).map(|(axis, wanted)| {
            let Range { start, end } = wanted.bounds();
            wanted.len().min(end.div_ceil(axis.step) - start / axis.step)
        });
        counts.product()
    }

    /// The numbers of the chunks that are touched within the positions `span(axis)`, ascending.
    pub fn touched_within(&self, span: &dyn Fn(usize) -> Range<usize>) -> Vec<usize> {
        let mut numbers = vec![0];
        for (index, (axis, wanted)) in self.grid.axes.iter().zip(self.wanted).enumerate() {
            let (mut slots, mut offsets) = (wanted.slots(span(index)), Vec::new());
            while !slots.is_empty() {
                let coordinate = wanted.get(slots.start) / axis.step;
                offsets.push(coordinate * axis.number_stride);
                slots.start = wanted.slots(0..(coordinate + 1).saturating_mul(axis.step)).end;
            }
            numbers = numbers.iter().flat_map(|at| offsets.iter().map(move |by| at + by)).collect();
        }
        numbers
    }

    fn slots(&self, number: usize, axis: usize) -> Range<usize> {
        self.wanted[axis].slots(self.grid.axes[axis].span(number))
    }

    /// How many bytes of the output a chunk gives.
    pub fn share(&self, number: usize) -> usize {
        let lens = (0..self.strides.len()).map(|axis| self.slots(number, axis).len());
        lens.product::<usize>() * self.grid.element_len
    }

    /// The bytes of the output that hold a chunk's rows. Two chunks have the same band, or bands
    /// with nothing in common.
    pub(crate) fn band(&self, number: usize) -> Range<usize> {
        let rows = self.slots(number, 0);
        rows.start * self.strides[0]..rows.end * self.strides[0]
    }

    /// Whether a chunk has rows after the last one wanted.
    pub(crate) fn ends_within(&self, number: usize) -> bool {
        let rows = &self.grid.axes[0];
        self.wanted[0].bounds().end < rows.span(number).end.min(rows.len)
    }

    /// Calls `write` on each stretch of its band that a chunk gives, with where that starts in the
    /// chunk.
    pub(crate) fn each_run(
        &self,
        number: usize,
        band: &mut [u8],
        write: impl Fn(usize, &mut [u8]),
    ) {
        let part = |axis: usize| Part {
            slots: self.slots(number, axis),
            origin: self.grid.axes[axis].span(number).start,
        };
        let parts: Vec<Part> = (0..self.first_whole).map(part).collect();
        self.runs_from(0, &parts, 0, band, &write);
    }

    /// `output` starts at the first slot of `axis` that the chunk gives.
    fn runs_from(
        &self,
        axis: usize,
        parts: &[Part],
        start: usize,
        output: &mut [u8],
        write: &impl Fn(usize, &mut [u8]),
    ) {
        let (part, wanted) = (&parts[axis], &self.wanted[axis]);
        let (from_stride, to_stride) = (self.grid.axes[axis].byte_stride, self.strides[axis]);
        let from = |slot: usize| start + (wanted.get(slot) - part.origin) * from_stride;
        let rows = part.slots.clone().map(from).zip((0..).step_by(to_stride));
        if let Some(inner) = parts.get(axis + 1) {
            let skipped = inner.slots.start * self.strides[axis + 1];
            for (row, to) in rows {
                self.runs_from(axis + 1, parts, row, &mut output[to + skipped..], write);
            }
        } else if wanted.as_range().is_some() {
            write(from(part.slots.start), &mut output[..part.slots.len() * to_stride]);
        } else {
            for (row, to) in rows {
                write(row, &mut output[to..][..to_stride]);
            }
        }
    }
}
