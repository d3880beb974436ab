//! Lengths of time.

/// A length of time, in a container's own unit.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    ticks: u64,
    per_second: u64,
}

impl Time {
    /// `ticks`, of which `per_second` make a second. It is rounded to the nearest sample.
    pub const fn new(ticks: u64, per_second: u64) -> Self {
        Self { ticks, per_second }
    }

    pub(crate) fn samples(self, rate: u32) -> u64 {
        self.times(1, rate)
    }

    /// The samples in `count` times this time.
    pub(super) fn times(self, count: u64, rate: u32) -> u64 {
        let per_second = u128::from(self.per_second.max(1));
        let scaled = (u128::from(self.ticks) * u128::from(count)).saturating_mul(rate.into());
        u64::try_from(scaled.saturating_add(per_second / 2) / per_second).unwrap_or(u64::MAX)
    }
}
