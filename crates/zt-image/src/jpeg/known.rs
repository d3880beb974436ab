//! Which bits of a component the scans so far have given.

use zt_core::{Error, Result};

use super::header::{Coding, Scan};

/// For each coefficient of a component, the lowest bit that scans have given.
#[derive(Clone)]
pub(super) struct Known([Option<u8>; 64]);

impl Known {
    pub(super) const NOTHING: Self = Self([None; 64]);

    pub(super) fn is_empty(&self) -> bool {
        self.0[0].is_none()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0 == [Some(0); 64]
    }

    /// Checks that `scan` goes on from the earlier ones (G.1.1.1), which also bounds their number.
    pub(super) fn add(&mut self, coding: Coding, scan: &Scan) -> Result<()> {
        // Some writers leave these fields zero in sequential scans, where they mean nothing.
        let (first, last, high_bit, low_bit) = match coding {
            Coding::Progressive => (scan.first, scan.last, scan.high_bit, scan.low_bit),
            _ => (0, 63, 0, 0),
        };
        // G.1.1.1.1: DC comes alone and first, and an AC band is of one component.
        let valid_band = match first {
            0 => last == 0 || coding != Coding::Progressive,
            _ => (first..64).contains(&last) && scan.components.len() == 1 && !self.is_empty(),
        };
        // G.1.1.1.2: each later scan of a band adds the one bit below those that are known.
        let earlier = (high_bit > 0).then_some(high_bit);
        if valid_band && low_bit <= 13 && earlier.is_none_or(|bit| bit == low_bit + 1) {
            let band = &mut self.0[first.into()..=last.into()];
            if band.iter().all(|known| *known == earlier) {
                band.fill(Some(low_bit));
                return Ok(());
            }
        }
        Err(Error::damaged("a scan does not follow from those before it"))
    }
}
