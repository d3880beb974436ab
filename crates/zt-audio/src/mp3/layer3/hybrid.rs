//! From lines to subband samples: alias reduction and the inverse MDCT (section 2.4.3.4.10).
//!
//! Every step works on all subbands at once, so each is a loop over a [`Row`].

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::bands::Bands;
use super::side::{Granule, SHORT_BLOCK};
use super::{LINES, Row, SLOTS, SUBBANDS};

/// Table B.9.
const ALIAS: [f64; 8] = [-0.6, -0.535, -0.33, -0.185, -0.095, -0.041, -0.0142, -0.0037];

const SHORT: usize = 6;

/// Two granules of time, of which the second overlaps the next transform.
pub(super) type Span = [Row; 2 * SLOTS];

pub(super) struct Hybrid {
    butterflies: [[f32; 2]; 8],
    long_cosines: [[f32; SLOTS]; SLOTS],
    short_cosines: [[f32; SHORT]; SHORT],
    /// By block type, with the signs of [`unfold`]. That of a short block has twelve values.
    windows: [[f32; 2 * SLOTS]; 4],
}

impl Hybrid {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Hybrid> = LazyLock::new(|| Hybrid {
            butterflies: ALIAS.map(|c| [1.0, c].map(|part| (part / (1.0 + c * c).sqrt()) as f32)),
            long_cosines: cosines(),
            short_cosines: cosines(),
            windows: from_fn(|block_type| {
                let positive = if block_type == SHORT_BLOCK { SHORT / 2 } else { SLOTS / 2 };
                from_fn(|at| window(block_type, at) as f32 * if at < positive { 1.0 } else { -1.0 })
            }),
        });
        &SHARED
    }

    /// Moves `span` on by a granule. `mixed` is how many subbands a mixed block keeps long.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        lines: &[f32; LINES],
        (granule, bands, mixed): (&Granule, &Bands, usize),
        span: &mut Span,
    ) {
        let mut inputs = [Row::ZERO; SLOTS];
        for (row, order) in inputs.iter_mut().zip(&bands.order) {
            for (value, &line) in row.0.iter_mut().zip(order) {
                *value = lines[usize::from(line)];
            }
        }
        match bands.long_subbands() {
            0 => {}
            // With a constant count the loop is unrolled.
            SUBBANDS => self.reduce_aliases(&mut inputs, SUBBANDS),
            subbands => self.reduce_aliases(&mut inputs, subbands),
        }
        span.copy_within(SLOTS.., 0);
        span[SLOTS..].fill(Row::ZERO);
        if granule.is_mixed {
            let mut lowest = [Row::ZERO; SLOTS];
            for (row, lowest) in inputs.iter_mut().zip(&mut lowest) {
                row.0[..mixed].swap_with_slice(&mut lowest.0[..mixed]);
            }
            self.long(&lowest, 0, span);
        }
        match granule.block_type {
            SHORT_BLOCK => self.short(&inputs, span),
            block_type => self.long(&inputs, block_type, span),
        }
        // This undoes the filter bank's mirroring of odd subbands.
        for [_, odd_slot] in span[..SLOTS].as_chunks_mut().0 {
            for [_, odd_subband] in odd_slot.0.as_chunks_mut().0 {
                *odd_subband = -*odd_subband;
            }
        }
    }

    #[inline(always)]
    fn reduce_aliases(&self, rows: &mut [Row; SLOTS], subbands: usize) {
        let (starts, ends) = rows.split_at_mut(SLOTS / 2);
        for ((start, end), [cs, ca]) in
            starts.iter_mut().zip(ends.iter_mut().rev()).zip(self.butterflies)
        {
            for (above, below) in start.0[1..subbands].iter_mut().zip(&mut end.0) {
                (*above, *below) = (*above * cs + *below * ca, *below * cs - *above * ca);
            }
        }
    }

    #[inline(always)]
    fn long(&self, inputs: &[Row; SLOTS], block_type: usize, span: &mut Span) {
        let folded = transform(&self.long_cosines, inputs);
        for (at, (row, &weight)) in span.iter_mut().zip(&self.windows[block_type]).enumerate() {
            row.add_scaled(&folded[unfold(at, SLOTS)], weight);
        }
    }

    #[inline(always)]
    fn short(&self, inputs: &[Row; SLOTS], span: &mut Span) {
        for window in 0..3 {
            let folded = transform(&self.short_cosines, &from_fn(|at| inputs[3 * at + window]));
            let rows = &mut span[SHORT * (window + 1)..][..2 * SHORT];
            for (at, (row, &weight)) in rows.iter_mut().zip(&self.windows[SHORT_BLOCK]).enumerate()
            {
                row.add_scaled(&folded[unfold(at, SHORT)], weight);
            }
        }
    }
}

/// The matrix of a DCT-IV.
fn cosines<const N: usize>() -> [[f32; N]; N] {
    from_fn(|m| {
        from_fn(|k| (PI * ((2 * m + 1) * (2 * k + 1)) as f64 / (4 * N) as f64).cos() as f32)
    })
}

/// Makes two outputs at a time, so that no addition waits for the one before.
#[inline(always)]
fn transform<const N: usize>(cosines: &[[f32; N]; N], inputs: &[Row; N]) -> [Row; N] {
    let mut outputs = [Row::ZERO; N];
    for (pair, [first, second]) in outputs.as_chunks_mut().0.iter_mut().zip(cosines.as_chunks().0) {
        let (mut a, mut b) = (Row::ZERO, Row::ZERO);
        for (k, input) in inputs.iter().enumerate() {
            a.add_scaled(input, first[k]);
            b.add_scaled(input, second[k]);
        }
        *pair = [a, b];
    }
    outputs
}

/// The output of a DCT-IV of `len` that is output `at` of the inverse MDCT. All but the first
/// quarter of those are negated.
#[inline(always)]
fn unfold(at: usize, len: usize) -> usize {
    match at + len / 2 {
        at if at < len => at,
        at if at < 2 * len => 2 * len - 1 - at,
        at => at - 2 * len,
    }
}

fn window(block_type: usize, at: usize) -> f64 {
    let sine = |at: usize, len: f64| (PI / len * (at as f64 + 0.5)).sin();
    match (block_type, at) {
        (0, _) | (1, ..18) => sine(at, 36.0),
        (1, 18..24) => 1.0,
        (1, 24..30) => sine(at - 18, 12.0),
        (SHORT_BLOCK, ..12) => sine(at, 12.0),
        (3, _) => window(1, 35 - at),
        _ => 0.0,
    }
}
