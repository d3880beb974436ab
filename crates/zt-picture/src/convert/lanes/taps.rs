//! Weights in Pillow's fixed point, and the columns that they apply to.

use std::ops::Range;

/// Of 32 bits, a sample takes 8, and 2 are left for the sign and for a filter's overshoot.
pub(super) const WEIGHT_BITS: i32 = 22;
pub(super) const HALF: i32 = 1 << (WEIGHT_BITS - 1);

/// How many samples are weighed side by side.
pub(crate) const LANES: usize = 32;

/// The side of the square of bytes that vector code transposes.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) const TILE: usize = 16;

/// Where steps of `N` start so as to cover `len`, which is no less. The last goes over some again.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
pub(super) fn steps<const N: usize>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(N)).map(move |step| (step * N).min(len - N))
}

/// One sample from each row of a strip.
pub(crate) type Column = [u8; LANES];

pub(super) fn fixed_point(weight: f64) -> i32 {
    (weight * f64::from(1 << WEIGHT_BITS) + 0.5_f64.copysign(weight)) as i32
}

/// Rows of `len` samples, `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) samples: &'a [u8],
    pub(crate) stride: usize,
    pub(crate) len: usize,
}

impl<'a> Rows<'a> {
    /// Row `y`, and all that follows it.
    #[inline]
    pub(crate) fn onward(self, y: usize) -> &'a [u8] {
        &self.samples[y * self.stride..]
    }
}

/// For each resized pixel, the first pixel that goes into it, and the weights from there on.
pub(crate) struct Taps {
    pixels: Vec<(usize, Range<usize>)>,
    weights: Vec<i32>,
}

impl Taps {
    /// `pixels` has the first pixel of each, and its range of the `weights`.
    pub(crate) fn new(pixels: Vec<(usize, Range<usize>)>, weights: &[f64]) -> Self {
        Self { pixels, weights: weights.iter().copied().map(fixed_point).collect() }
    }

    pub(super) fn len(&self) -> usize {
        self.pixels.len()
    }

    /// The most taps that a pixel has.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn most(&self) -> usize {
        self.pixels.iter().map(|(_, range)| range.len()).max().unwrap_or(0)
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn weights(&self) -> &[i32] {
        &self.weights
    }

    /// Those of the resized pixels from number `start` on.
    #[inline]
    pub(super) fn onward(&self, start: usize) -> impl Iterator<Item = (usize, &[i32])> {
        self.pixels[start..].iter().map(|(first, range)| (*first, &self.weights[range.clone()]))
    }
}
