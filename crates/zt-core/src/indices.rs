//! Positions on one axis, resolved against its length.

use std::ops::Range;
use std::sync::Arc;

/// The positions wanted on one axis. Those that a [`Decoder`](crate::codec::Decoder) sees are in
/// bounds, ascending, without repeats and never empty.
#[derive(Clone, Debug)]
pub struct Indices(pub(crate) Repr);

#[derive(Clone, Debug)]
pub(crate) enum Repr {
    Stepped { start: usize, step: isize, len: usize },
    Listed(Arc<[usize]>),
}

impl Indices {
    pub(crate) fn stepped(start: usize, step: isize, len: usize) -> Self {
        Self(Repr::Stepped { start, step: if len > 1 { step } else { 1 }, len })
    }

    pub(crate) fn span(range: Range<usize>) -> Self {
        Self::stepped(range.start, 1, range.len())
    }

    pub(crate) fn listed(positions: impl IntoIterator<Item = usize>) -> Self {
        let positions: Arc<[usize]> = positions.into_iter().collect();
        match positions.first() {
            Some(&first) if positions.iter().copied().eq(first..first + positions.len()) => {
                Self::stepped(first, 1, positions.len())
            }
            _ => Self(Repr::Listed(positions)),
        }
    }

    /// How many positions there are.
    pub fn len(&self) -> usize {
        match &self.0 {
            Repr::Stepped { len, .. } => *len,
            Repr::Listed(positions) => positions.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position that goes to `slot` of the output, which must be below [`len`](Self::len).
    pub fn get(&self, slot: usize) -> usize {
        match &self.0 {
            Repr::Stepped { start, step, .. } => {
                start.wrapping_add_signed(step.wrapping_mul(slot as isize))
            }
            Repr::Listed(positions) => positions[slot],
        }
    }

    /// Every position, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone + '_ {
        (0..self.len()).map(|slot| self.get(slot))
    }

    /// From the first position to just past the last.
    pub fn bounds(&self) -> Range<usize> {
        if self.is_empty() { 0..0 } else { self.get(0)..self.get(self.len() - 1) + 1 }
    }

    /// The positions as one range, if they are neighbours.
    pub fn as_range(&self) -> Option<Range<usize>> {
        match self.0 {
            Repr::Stepped { start, step: 1, len } => Some(start..start + len),
            _ => None,
        }
    }

    /// The slots of the output that the positions within `range` go to.
    pub fn slots(&self, range: Range<usize>) -> Range<usize> {
        let below = |bound: usize| match &self.0 {
            Repr::Stepped { start, step, len } => {
                bound.saturating_sub(*start).div_ceil(step.unsigned_abs()).min(*len)
            }
            Repr::Listed(positions) => positions.partition_point(|&position| position < bound),
        };
        below(range.start)..below(range.end.max(range.start))
    }

    /// The positions at the slots that `slots` names.
    pub(crate) fn pick(&self, slots: &Self) -> Self {
        match (&self.0, &slots.0) {
            _ if slots.is_empty() => Self::span(0..0),
            (Repr::Stepped { step: outer, .. }, &Repr::Stepped { start, step, len }) => {
                Self::stepped(self.get(start), outer * step, len)
            }
            _ => Self::listed(slots.iter().map(|slot| self.get(slot))),
        }
    }

    /// The blocks of `block_len` neighbours that the positions are, if they are whole blocks.
    pub(crate) fn as_blocks(&self, block_len: usize) -> Option<Self> {
        if !self.len().is_multiple_of(block_len) {
            return None;
        }
        if let Some(Range { start, end }) = self.as_range() {
            let blocks = Self::span(start / block_len..end / block_len);
            return start.is_multiple_of(block_len).then_some(blocks);
        }
        let block_of = |slot: usize| self.get(slot - slot % block_len) / block_len;
        (0..self.len())
            .all(|slot| self.get(slot) == block_of(slot) * block_len + slot % block_len)
            .then(|| Self::listed((0..self.len()).step_by(block_len).map(block_of)))
    }

    pub(crate) fn is_ascending(&self) -> bool {
        match &self.0 {
            Repr::Stepped { step, .. } => *step > 0,
            Repr::Listed(positions) => positions.is_sorted_by(|a, b| a < b),
        }
    }

    /// The distinct positions in ascending order, and where each of `self` is among them.
    pub(crate) fn sorted(&self) -> (Self, Self) {
        match &self.0 {
            _ if self.is_ascending() => (self.clone(), Self::span(0..self.len())),
            &Repr::Stepped { step, len, .. } => {
                (Self::stepped(self.get(len - 1), -step, len), Self::stepped(len - 1, -1, len))
            }
            Repr::Listed(positions) => {
                let mut distinct = positions.to_vec();
                distinct.sort_unstable();
                distinct.dedup();
                let slots = Self::listed(
                    positions.iter().map(|wanted| distinct.partition_point(|p| p < wanted)),
                );
                (Self::listed(distinct), slots)
            }
        }
    }
}
