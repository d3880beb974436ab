//! The inverse MDCT, by way of a complex FFT of a quarter of its length.

use std::f64::consts::PI;

/// Complex numbers with their parts apart, so that loops over them fill vectors.
#[repr(align(32))]
struct Split<const N: usize> {
    re: [f32; N],
    im: [f32; N],
}

impl<const N: usize> Split<N> {
    const ZERO: Self = Self { re: [0.0; N], im: [0.0; N] };

    /// Numbers of size `gain`, each turned clockwise by `half_turns` of its index.
    fn turns(gain: f64, half_turns: impl Fn(usize) -> f64) -> Self {
        let mut turns = Self::ZERO;
        for at in 0..N {
            let (sin, cos) = (-PI * half_turns(at)).sin_cos();
            (turns.re[at], turns.im[at]) = ((gain * cos) as f32, (gain * sin) as f32);
        }
        turns
    }

    #[inline(always)]
    fn times(&self, at: usize, re: f32, im: f32) -> (f32, f32) {
        (re * self.re[at] - im * self.im[at], re * self.im[at] + im * self.re[at])
    }
}

/// From `2 * N` lines to `4 * N` samples.
pub(super) struct Transform<const N: usize> {
    before: Split<N>,
    stages: Vec<Split<N>>,
    after: Split<N>,
    /// Where the FFT leaves each output: at its index with the bits reversed.
    places: [u16; N],
}

impl<const N: usize> Transform<N> {
    pub(super) fn new(gain: f64) -> Self {
        let reversed = |at: usize| at.reverse_bits() >> (usize::BITS - N.ilog2());
        let stage = |stage| Split::turns(1.0, |at| (at >> stage << stage) as f64 * 2.0 / N as f64);
        Self {
            before: Split::turns(gain, |at| (at as f64 + 0.25) / (2 * N) as f64),
            stages: (0..N.ilog2()).map(stage).collect(),
            after: Split::turns(1.0, |at| reversed(at) as f64 / (2 * N) as f64),
            places: std::array::from_fn(|at| reversed(at) as u16),
        }
    }

    #[inline(always)]
    pub(super) fn apply(&self, lines: &[f32], samples: &mut [f32]) {
        let (mut first, mut second) = (Split::<N>::ZERO, Split::<N>::ZERO);
        let (mut from, mut to) = (&mut first, &mut second);
        let pairs = &lines.as_chunks::<2>().0[..N];
        for (at, &[even, odd]) in pairs.iter().enumerate() {
            (to.re[at], to.im[at]) = (even, odd);
        }
        for at in 0..N {
            (from.re[at], from.im[at]) = self.before.times(at, to.re[at], to.im[N - 1 - at]);
        }
        for turns in &self.stages {
            butterflies(turns, from, to);
            (from, to) = (to, from);
        }
        for at in 0..N {
            (to.re[at], to.im[at]) = self.after.times(at, from.re[at], from.im[at]);
        }
        // The middle half is a DCT-IV, reversed and negated. The outer quarters mirror it.
        let (head, rest) = samples[..4 * N].split_at_mut(N);
        let (middle, tail) = rest.split_at_mut(2 * N);
        for (pair, &place) in middle.as_chunks_mut().0.iter_mut().zip(&self.places) {
            let place = usize::from(place) % N;
            *pair = [to.im[place], -to.re[N - 1 - place]];
        }
        for at in 0..N {
            head[at] = -middle[N - 1 - at];
        }
        for at in 0..N {
            tail[at] = middle[2 * N - 1 - at];
        }
    }
}

/// A stage of Pease's FFT, in which all stages read and write in the same pattern.
#[inline(always)]
fn butterflies<const N: usize>(turns: &Split<N>, from: &Split<N>, to: &mut Split<N>) {
    for at in 0..N / 2 {
        let (a, b) = (at, at + N / 2);
        let sum = (from.re[a] + from.re[b], from.im[a] + from.im[b]);
        let turned = turns.times(at, from.re[a] - from.re[b], from.im[a] - from.im[b]);
        (to.re[2 * at], to.re[2 * at + 1]) = (sum.0, turned.0);
        (to.im[2 * at], to.im[2 * at + 1]) = (sum.1, turned.1);
    }
}
