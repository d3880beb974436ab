//! Random crops and flips that depend on a seed and a position alone.

use std::ops::RangeInclusive;

/// torchvision's range of width over height, and how often it tries to fit one.
const ASPECTS: RangeInclusive<f64> = 0.75..=4.0 / 3.0;
const MAX_TRIES: usize = 10;

/// SplitMix64. It is ours because a library may change its stream between versions, and a seed
/// must give the same batch in every release.
pub(super) struct Dice(u64);

impl Dice {
    pub(super) fn new(seed: u64, position: usize) -> Self {
        // Mixed twice, or seed 8 would give the rows of seed 7 moved by one.
        Self(Self(Self(seed).next() ^ position as u64).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn up_to(&mut self, most: usize) -> usize {
        ((u128::from(self.next()) * (most as u128 + 1)) >> 64) as usize
    }

    pub(super) fn flip(&mut self) -> bool {
        self.next() >> 63 == 1
    }

    /// Top, left, height and width, distributed as in torchvision's `RandomResizedCrop`.
    pub(super) fn crop(&mut self, [height, width]: [usize; 2], areas: (f64, f64)) -> [usize; 4] {
        let (narrowest, widest) = ASPECTS.into_inner();
        let round = |side: f64| side.round_ties_even() as usize;
        for _ in 0..MAX_TRIES {
            let area = height as f64 * width as f64 * self.between(areas.0, areas.1);
            let aspect = self.between(narrowest.ln(), widest.ln()).exp();
            let (rows, columns) = (round((area / aspect).sqrt()), round((area * aspect).sqrt()));
            if (1..=height).contains(&rows) && (1..=width).contains(&columns) {
                return [self.up_to(height - rows), self.up_to(width - columns), rows, columns];
            }
        }
        let rows = height.min(round(width as f64 / narrowest));
        let columns = width.min(round(height as f64 * widest));
        [(height - rows) / 2, (width - columns) / 2, rows, columns]
    }
}
