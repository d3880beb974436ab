//! The polyphase filter bank (figure A.2).
//!
//! Its matrix is applied by plain products: a fast transform has fewer, but fills no vector.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::tables::WINDOW;
use super::{Row, SLOTS, SUBBANDS};

const HALF: usize = SUBBANDS / 2;

/// How many slots one sample depends on.
const TAPS: usize = 16;

/// The two halves of the standard's vector `V` for the slots of a granule and those before it.
/// Their signs are left to the window.
pub(super) type History = [[Row; 2]; TAPS - 1 + SLOTS];

pub(super) const SILENCE: History = [[Row::ZERO; 2]; TAPS - 1 + SLOTS];

pub(super) struct Synthesis {
    /// For each pair of mirrored subbands, its weight in each output of a DCT-II. Even outputs take
    /// the pair's sum, and odd ones its difference.
    cosines: [Row; HALF],
    window: [Row; TAPS],
}

impl Synthesis {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Synthesis> = LazyLock::new(|| {
            let cosine = |n: usize, k: usize| (PI * (n * (2 * k + 1)) as f64 / 64.0).cos() as f32;
            let weight = |at: usize| {
                let is_mirrored = at > 256 && !at.is_multiple_of(64);
                let sign = if (at % 64 > HALF) == is_mirrored { 1.0 } else { -1.0 };
                sign * WINDOW[at.min(512 - at)] as f32 / 65_536.0
            };
            Synthesis {
                cosines: from_fn(|k| Row(from_fn(|n| cosine(n, k)))),
                window: from_fn(|tap| Row(from_fn(|at| weight(tap * SUBBANDS + at)))),
            }
        });
        &SHARED
    }

    /// Replaces the subband samples in `rows` with the granule's output.
    #[inline(always)]
    pub(super) fn apply(&self, history: &mut History, rows: &mut [Row]) {
        history.copy_within(SLOTS.., 0);
        for row in &mut *rows {
            let input = row.0;
            for (k, pair) in row.0.as_chunks_mut().0.iter_mut().enumerate() {
                *pair = [input[k] + input[SUBBANDS - 1 - k], input[k] - input[SUBBANDS - 1 - k]];
            }
        }
        for pair in rows.as_chunks_mut::<2>().0 {
            let (mut first, mut second) = (Row::ZERO, Row::ZERO);
            for (k, cosines) in self.cosines.iter().enumerate() {
                add_alternately(&mut first, cosines, pair[0].0.as_chunks().0[k]);
                add_alternately(&mut second, cosines, pair[1].0.as_chunks().0[k]);
            }
            *pair = [first, second];
        }
        for (&Row(outputs), [front, back]) in rows.iter().zip(&mut history[TAPS - 1..]) {
            // `V[i]` is output `16 + i` of the DCT, which is odd about 32 and even about 64.
            // `V[16]` is never written, and stays zero.
            front.0[..HALF].copy_from_slice(&outputs[HALF..]);
            back.0[HALF..].copy_from_slice(&outputs[..HALF]);
            for at in 1..HALF {
                front.0[HALF + at] = outputs[SUBBANDS - at];
            }
            for at in 0..HALF {
                back.0[at] = outputs[HALF - at];
            }
        }
        for (pair, outputs) in rows.as_chunks_mut().0.iter_mut().enumerate() {
            let (mut first, mut second) = (Row::ZERO, Row::ZERO);
            let slots = &history[2 * pair..][..=TAPS];
            for (tap, weights) in self.window.iter().enumerate() {
                first.add_products(&slots[TAPS - 1 - tap][tap % 2], weights);
                second.add_products(&slots[TAPS - tap][tap % 2], weights);
            }
            *outputs = [first, second];
        }
    }
}

#[inline(always)]
fn add_alternately(sums: &mut Row, values: &Row, [even, odd]: [f32; 2]) {
    for ([a, b], [x, y]) in sums.0.as_chunks_mut().0.iter_mut().zip(values.0.as_chunks().0) {
        (*a, *b) = (*a + x * even, *b + y * odd);
    }
}
