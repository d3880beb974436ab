//! Which pixels of one axis go into each resized one, and with what weights: Pillow's rules.

use std::f64::consts::PI;
use std::ops::Range;

use crate::transform::Filter;

/// The longest axis along which nearest positions are found by adding the step up.
const MAX_ADDED_STEPS: usize = 1 << 24;

/// The resizing of one axis. Positions are edges: pixel `i` spans `i` to `i + 1`.
#[derive(Clone, Debug)]
pub(super) struct Kernel {
    pub(super) filter: Filter,
    /// How many pixels there are to draw on.
    pub(super) from: usize,
    pub(super) to: usize,
    /// The resized pixels that are wanted.
    pub(super) kept: Range<usize>,
}

/// The resizing of the height or of the width.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    Down(&'a Kernel),
    Across(&'a Kernel),
}

impl Kernel {
    pub(super) fn new(filter: Filter, from: usize, to: usize, kept: Range<usize>) -> Self {
        Self { filter, from, to, kept }
    }

    fn is_identity(&self) -> bool {
        self.from == self.to
    }

    fn scale(&self) -> f64 {
        self.from as f64 / self.to as f64
    }

    /// The pixels that the kept ones draw on. A resize is given only these.
    pub(super) fn reach(&self) -> Range<usize> {
        if self.is_identity() {
            return self.kept.clone();
        }
        self.taps(self.kept.start).start..self.taps(self.kept.end - 1).end
    }

    /// For each kept pixel, the nearest one, counted from the start of the reach.
    pub(super) fn nearest(&self) -> Vec<usize> {
        let (step, reach) = (self.scale(), self.reach());
        // Pillow adds the step up from the first pixel, and its rounding errors decide the ties.
        let first = if self.kept.start < MAX_ADDED_STEPS { 0 } else { self.kept.start };
        std::iter::successors(Some(self.centre(first)), |position| Some(position + step))
            .skip(self.kept.start - first)
            .take(self.kept.len())
            .map(|position| (position as usize).clamp(reach.start, reach.end - 1) - reach.start)
            .collect()
    }

    /// For each kept pixel, the first pixel that goes into it, counted from the start of the reach,
    /// and where its weights lie among those of all.
    pub(super) fn weights(&self) -> (Vec<(usize, Range<usize>)>, Vec<f64>) {
        if self.is_identity() {
            return ((0..self.kept.len()).map(|first| (first, 0..1)).collect(), vec![1.0]);
        }
        let (origin, mut end) = (self.reach().start, 0);
        let place = |position| {
            let taps = self.taps(position);
            end += taps.len();
            (taps.start - origin, end - taps.len()..end)
        };
        let pixels: Vec<_> = self.kept.clone().map(place).collect();
        let (mut all, narrowing) = (vec![0.0; end], 1.0 / self.widening());
        for (position, (first, range)) in self.kept.clone().zip(&pixels) {
            let (weights, centre) = (&mut all[range.clone()], self.centre(position));
            let (mut tap, mut total) = ((origin + first) as f64, 0.0);
            for weight in weights.iter_mut() {
                *weight = height(self.filter, (tap - centre + 0.5) * narrowing);
                (tap, total) = (tap + 1.0, total + *weight);
            }
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        (pixels, all)
    }

    fn centre(&self, position: usize) -> f64 {
        (position as f64 + 0.5) * self.scale()
    }

    /// The filter widens as the picture shrinks, which is what antialiases it.
    fn widening(&self) -> f64 {
        self.scale().max(1.0)
    }

    #[inline]
    fn taps(&self, position: usize) -> Range<usize> {
        let support = match self.filter {
            Filter::Bilinear | Filter::Nearest => 1.0,
            Filter::Bicubic => 2.0,
            Filter::Lanczos => 3.0,
        };
        let (centre, radius) = (self.centre(position), support * self.widening());
        (centre - radius + 0.5) as usize..((centre + radius + 0.5) as usize).min(self.from)
    }
}

#[inline]
fn height(filter: Filter, distance: f64) -> f64 {
    let x = distance.abs();
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    match filter {
        Filter::Bilinear if x < 1.0 => 1.0 - x,
        // Keys's cubic convolution with a = -1/2.
        Filter::Bicubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        Filter::Bicubic if x < 2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
        Filter::Lanczos if x < 3.0 => sinc(x) * sinc(x / 3.0),
        _ => 0.0,
    }
}
