//! Copies a selection out of strided bytes.
//!
//! A selection is halved along its widest axis until a part is worth one read, and on until it
//! fits the cache. That keeps reads ascending and bounded, and makes transposes fast.

use std::ops::Range;
use std::sync::Arc;

use super::fetch::Fetcher;
use super::transpose::Plane;
use crate::buffer::Buffer;
use crate::indices::{Indices, Repr};
use crate::{Context, Result};

/// The most that is read at once in order to pick from it, except by a large transpose.
const WINDOW: u64 = 2 << 20;

/// A transpose may read this part of its output at once. With a fixed window, the runs that it
/// writes would grow ever shorter than a cache line.
const TRANSPOSED_SHARE: u64 = 16;

/// Unwanted bytes that cost no more to read than another call does.
const CHEAP_GAP: u64 = 4 << 10;

/// The runs in a part that is copied without further halving.
const TILE: usize = 1 << 10;

/// Below this, setting up a tile costs more than it saves.
const MIN_PLANE_SIDE: usize = 4;

/// The steps along one axis, in ascending order of their offset in the input.
#[derive(Clone)]
struct Walk {
    steps: Steps,
    range: Range<usize>,
}

#[derive(Clone)]
enum Steps {
    Even { input: u64, output: isize },
    Listed(Arc<[(u64, isize)]>),
}

impl Walk {
    fn at(&self, step: usize) -> (u64, isize) {
        match &self.steps {
            Steps::Even { input, output } => (input * step as u64, output * step as isize),
            Steps::Listed(offsets) => offsets[step],
        }
    }

    /// Where to halve the walk: not between repeats of one offset, which one read serves.
    fn middle(&self) -> usize {
        let middle = self.range.start.midpoint(self.range.end);
        let Steps::Listed(offsets) = &self.steps else { return middle };
        let (steps, offset) = (&offsets[self.range.clone()], offsets[middle].0);
        let edges = [
            steps.partition_point(|step| step.0 < offset),
            steps.partition_point(|step| step.0 <= offset),
        ];
        edges
            .into_iter()
            .find(|edge| (1..steps.len()).contains(edge))
            .map_or(middle, |edge| self.range.start + edge)
    }

    fn width(&self) -> u64 {
        self.at(self.range.end - 1).0 - self.at(self.range.start).0
    }
}

/// A selection as runs of `run` bytes, at the offsets that the walks add to the bases.
pub(super) struct Gather {
    walks: Vec<Walk>,
    run: usize,
    input: u64,
    output: isize,
}

impl Gather {
    /// No axis may be empty.
    pub(super) fn new(axes: &[Indices], strides: &[u64], offset: u64, item_size: usize) -> Self {
        let mut gather = Self { walks: Vec::new(), run: item_size, input: offset, output: 0 };
        let mut output = item_size as isize;
        for (axis, &stride) in axes.iter().zip(strides).rev() {
            let len = axis.len();
            match axis.0 {
                Repr::Stepped { step, .. } => {
                    let (lowest, direction) = if step < 0 { (len - 1, -1) } else { (0, 1) };
                    gather.input += axis.get(lowest) as u64 * stride;
                    gather.output += lowest as isize * output;
                    if len > 1 {
                        gather.add_even(
                            step.unsigned_abs() as u64 * stride,
                            direction * output,
                            len,
                        );
                    }
                }
                Repr::Listed(_) => {
                    let offsets = axis
                        .iter()
                        .zip(0..)
                        .map(|(position, slot)| (position as u64 * stride, slot * output));
                    let mut offsets: Vec<_> = offsets.collect();
                    offsets.sort_unstable();
                    gather.walks.push(Walk { steps: Steps::Listed(offsets.into()), range: 0..len });
                }
            }
            output *= len as isize;
        }
        gather.walks.reverse();
        gather
    }

    fn add_even(&mut self, input: u64, output: isize, len: usize) {
        if self.walks.is_empty() && input == self.run as u64 && output == self.run as isize {
            self.run *= len;
        } else {
            self.walks.push(Walk { steps: Steps::Even { input, output }, range: 0..len });
        }
    }

    /// The offset of the selection, if it is one run.
    pub(super) fn contiguous(&self) -> Option<u64> {
        self.walks.is_empty().then_some(self.input)
    }

    fn runs(&self) -> usize {
        self.walks.iter().map(|walk| walk.range.len()).product()
    }

    /// The offsets of the first run in the input and the output.
    fn first(&self) -> (u64, isize) {
        let steps = self.walks.iter().map(|walk| walk.at(walk.range.start));
        steps.fold((self.input, self.output), |sum, step| (sum.0 + step.0, sum.1 + step.1))
    }

    fn halve(&mut self, axis: usize, mut visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let whole = self.walks[axis].range.clone();
        let middle = self.walks[axis].middle();
        for half in [whole.start..middle, middle..whole.end] {
            self.walks[axis].range = half;
            visit(self)?;
        }
        self.walks[axis].range = whole;
        Ok(())
    }

    fn divisible_axis(&self, key: impl Fn(&Walk) -> u64) -> Option<usize> {
        (0..self.walks.len())
            .filter(|&axis| self.walks[axis].range.len() > 1)
            .max_by_key(|&axis| key(&self.walks[axis]))
    }

    pub(super) fn fetch(
        &mut self,
        fetcher: &mut Fetcher,
        output: &mut [u8],
        window: &mut Buffer,
        context: &Context,
    ) -> Result<()> {
        let (start, slot) = self.first();
        let Some(widest) = self.divisible_axis(Walk::width) else {
            return fetcher.read(start, &mut output[slot as usize..][..self.run], context);
        };
        let span = self.walks.iter().map(Walk::width).sum::<u64>() + self.run as u64;
        if let Some(shared) = fetcher.share(start, span)? {
            return self.copy(&shared, start, output);
        }
        let is_dense = span / self.runs() as u64 <= self.run as u64 + CHEAP_GAP;
        let cuts_output_runs = widest > 0 && widest + 1 == self.walks.len();
        let share = if cuts_output_runs { output.len() as u64 / TRANSPOSED_SHARE } else { 0 };
        if span <= WINDOW.max(share) && is_dense || span == self.run as u64 {
            if window.len() < span as usize {
                *window = Buffer::zeroed(span as usize)?;
            }
            let window = &mut window[..span as usize];
            fetcher.read(start, window, context)?;
            return self.copy(window, start, output);
        }
        self.halve(widest, |half| half.fetch(fetcher, output, window, context))
    }

    /// Copies from `input`, which holds the bytes from offset `start` on.
    pub(super) fn copy(&mut self, input: &[u8], start: u64, output: &mut [u8]) -> Result<()> {
        if self.copy_planes(input, start, output) {
            return Ok(());
        }
        let transposes =
            self.walks.len() > 1 && !self.walks.is_sorted_by(|a, b| a.width() >= b.width());
        match self.divisible_axis(|walk| walk.range.len() as u64) {
            Some(longest) if transposes && self.runs() > TILE => {
                self.halve(longest, |half| half.copy(input, start, output))
            }
            _ => {
                self.copy_axis(0, input, (self.input.wrapping_sub(start), self.output), output);
                Ok(())
            }
        }
    }

    /// Copies a plane at a time, if one axis is contiguous in the input and the last in the
    /// output, as in Fortran order. Returns whether it did.
    fn copy_planes(&self, input: &[u8], start: u64, output: &mut [u8]) -> bool {
        let even = |walk: &Walk| match walk.steps {
            Steps::Even { input, output } if walk.range.len() >= MIN_PLANE_SIDE => {
                Some((input as usize, usize::try_from(output).ok()?))
            }
            _ => None,
        };
        let Some((across, others)) = self.walks.split_last() else { return false };
        let down = others.iter().enumerate().find_map(|(axis, walk)| {
            even(walk).filter(|&(input, _)| input == self.run).map(|(_, output)| (axis, output))
        });
        let (Some((down, row_stride)), Some((column_stride, step)), Some(transpose)) =
            (down, even(across), Plane::kernel(self.run))
        else {
            return false;
        };
        if step != self.run {
            return false;
        }
        let (rows, columns) = (others[down].range.len(), across.range.len());
        let plane = Plane { rows, columns, column_stride, row_stride };
        let outer =
            || others.iter().enumerate().filter(|(axis, _)| *axis != down).map(|(_, walk)| walk);
        for mut index in 0..outer().map(|walk| walk.range.len()).product() {
            let (mut from, mut to) = self.first();
            for walk in outer().rev() {
                let (first, here) = (
                    walk.at(walk.range.start),
                    walk.at(walk.range.start + index % walk.range.len()),
                );
                (from, to) = (from + (here.0 - first.0), to + (here.1 - first.1));
                index /= walk.range.len();
            }
            transpose(&plane, &input[(from - start) as usize..], &mut output[to as usize..]);
        }
        true
    }

    fn copy_axis(&self, axis: usize, input: &[u8], base: (u64, isize), output: &mut [u8]) {
        let Some(walk) = self.walks.get(axis) else {
            return output[base.1 as usize..][..self.run]
                .copy_from_slice(&input[base.0 as usize..][..self.run]);
        };
        let offsets = walk.range.clone().map(|step| walk.at(step));
        let offsets = offsets.map(|(from, to)| (base.0.wrapping_add(from), base.1 + to));
        if axis + 1 < self.walks.len() {
            return offsets.for_each(|base| self.copy_axis(axis + 1, input, base, output));
        }
        // With a constant length the copy is one move instead of a call.
        match self.run {
            1 => copy_runs(1, offsets, input, output),
            2 => copy_runs(2, offsets, input, output),
            4 => copy_runs(4, offsets, input, output),
            8 => copy_runs(8, offsets, input, output),
            run => copy_runs(run, offsets, input, output),
        }
    }
}

#[inline(always)]
fn copy_runs(
    run: usize,
    offsets: impl Iterator<Item = (u64, isize)>,
    input: &[u8],
    output: &mut [u8],
) {
    for (from, to) in offsets {
        output[to as usize..][..run].copy_from_slice(&input[from as usize..][..run]);
    }
}
