//! Weights in Pillow's fixed point, and the columns that they apply to.

use std::ops::Range;

/// Of 32 bits, a sample takes 8, and 2 are left for the sign and for a filter's overshoot.
pub(super) const WEIGHT_BITS: i32 = 22;
pub(super) const HALF: i32 = 1 << (WEIGHT_BITS - 1);

/// How many samples are weighed side by side.
pub(crate) const LANES: usize = 32;

/// One sample from each row of a strip.
pub(crate) type Column = [u8; LANES];

pub(crate) fn fixed_point(weight: f64) -> i32 {
    (weight * f64::from(1 << WEIGHT_BITS) + 0.5_f64.copysign(weight)) as i32
}

/// For each resized pixel, the first pixel that goes into it, and the weights from there on.
#[derive(Default)]
pub(crate) struct Taps {
    pixels: Vec<(usize, Range<usize>)>,
    weights: Vec<i32>,
}

impl Taps {
    pub(crate) fn push(&mut self, first: usize, weights: impl Iterator<Item = i32>) {
        let start = self.weights.len();
        self.weights.extend(weights);
        self.pixels.push((first, start..self.weights.len()));
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &[i32])> {
        self.pixels.iter().map(|(first, range)| (*first, &self.weights[range.clone()]))
    }
}
