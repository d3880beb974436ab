//! Puts stored samples at their place in time: silence where there is a gap, and both ends trimmed.

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Integrity, Result};

use crate::stream::{Reader, Stream};

/// The samples at both ends that are not part of the recording.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trim {
    pub(crate) skip: u64,
    pub(crate) padding: u64,
    /// The most that are kept.
    pub(crate) most: Option<u64>,
}

impl Trim {
    /// The positions that are left of `len`.
    pub(crate) fn kept(self, len: u64) -> Range<u64> {
        let end = len.saturating_sub(self.padding);
        let end = self.most.map_or(end, |most| end.min(self.skip.saturating_add(most)));
        self.skip.min(end)..end
    }
}

/// Silence that comes before the stored sample `before`.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub(crate) before: u64,
    pub(crate) len: u64,
}

/// The start of stored samples that follow one another without a gap.
#[derive(Clone, Copy)]
struct Stretch {
    stored: u64,
    untrimmed: u64,
}

#[derive(Clone)]
pub(crate) struct Timeline {
    /// The last one is empty, and marks the end.
    stretches: Arc<[Stretch]>,
    kept: Range<u64>,
    /// Where the timeline starts in the entry, for messages.
    origin: u64,
}

impl Timeline {
    /// `gaps` ascend, and lie within the `stored` samples. They count as time when trimming.
    pub(crate) fn new(stored: u64, gaps: &[Gap], trim: Trim) -> Self {
        let mut stretches = vec![Stretch { stored: 0, untrimmed: 0 }];
        let mut silence = 0_u64;
        for gap in gaps {
            silence = silence.saturating_add(gap.len);
            let untrimmed = gap.before.saturating_add(silence);
            stretches.push(Stretch { stored: gap.before, untrimmed });
        }
        let untrimmed = stored.saturating_add(silence);
        stretches.push(Stretch { stored, untrimmed });
        Self { stretches: stretches.into(), kept: trim.kept(untrimmed), origin: 0 }
    }

    /// For a timeline that follows `origin` samples of others.
    pub(crate) fn after(self, origin: u64) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn len(&self) -> u64 {
        self.kept.end - self.kept.start
    }

    /// The position in the entry of a stored sample, or of the nearest one that is kept.
    pub(crate) fn position(&self, stored: u64) -> u64 {
        let after = self.stretches.partition_point(|stretch| stretch.stored <= stored);
        let stretch = self.stretches[after - 1];
        let untrimmed = stretch.untrimmed.saturating_add(stored - stretch.stored);
        self.origin.saturating_add(untrimmed.saturating_sub(self.kept.start).min(self.len()))
    }

    /// The stored sample at `position`, or none in a gap, and for how long that goes on.
    fn locate(&self, position: u64) -> (Option<u64>, u64) {
        let untrimmed = self.kept.start + position;
        let after = self.stretches.partition_point(|stretch| stretch.untrimmed <= untrimmed);
        let (stretch, next) = (self.stretches[after - 1], self.stretches[after]);
        let stored = stretch.stored.saturating_add(untrimmed - stretch.untrimmed);
        if stored < next.stored {
            (Some(stored), next.stored - stored)
        } else {
            (None, next.untrimmed - untrimmed)
        }
    }

    pub(crate) fn place(self, stored: Arc<dyn Stream>, channels: usize) -> Arc<dyn Stream> {
        Arc::new(Placed { stored, timeline: self, channels })
    }
}

struct Placed {
    stored: Arc<dyn Stream>,
    timeline: Timeline,
    channels: usize,
}

impl Stream for Placed {
    fn len(&self) -> u64 {
        self.timeline.len()
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(PlacedReader { stored: self.stored.clone().reader(), stream: self })
    }

    fn min_segment(&self) -> u64 {
        self.stored.min_segment()
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.stored.verify(verification)
    }
}

struct PlacedReader {
    stream: Arc<Placed>,
    stored: Box<dyn Reader>,
}

impl Reader for PlacedReader {
    fn read(&mut self, mut start: u64, mut output: &mut [f32]) -> Result<()> {
        let channels = self.stream.channels;
        while !output.is_empty() {
            let (stored, run) = self.stream.timeline.locate(start);
            let rows = run.min((output.len() / channels) as u64);
            let (part, rest) = output.split_at_mut(rows as usize * channels);
            match stored {
                Some(stored) => self.stored.read(stored, part)?,
                None => part.fill(0.0),
            }
            (start, output) = (start + rows, rest);
        }
        Ok(())
    }
}
