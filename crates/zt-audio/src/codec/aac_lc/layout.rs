//! How a channel's frame is split into windows, groups and bands (`ics_info`, section 4.5.2.3).

use std::ops::Range;

use super::bands::Bands;
use super::{Fault, LINES, SHORT_LINES, ensure};
use crate::entropy::Reader;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequence {
    Long,
    Start,
    Short,
    Stop,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) sequence: Sequence,
    /// 0 for a sine window, and 1 for a Kaiser-Bessel one.
    pub(super) shape: usize,
    pub(super) bands: Bands,
    /// How many bands are coded.
    pub(super) coded: usize,
    pub(super) groups: usize,
    /// The first window of each group, and the end of the last.
    group_edges: [u8; 9],
}

impl Layout {
    pub(super) fn read(reader: &mut Reader<'_>, [long, short]: [Bands; 2]) -> Result<Self, Fault> {
        ensure(reader.take(1) == 0)?;
        let sequence =
            [Sequence::Long, Sequence::Start, Sequence::Short, Sequence::Stop][reader.take(2)];
        let (shape, is_short) = (reader.take(1), sequence == Sequence::Short);
        let (bands, coded) =
            if is_short { (short, reader.take(4)) } else { (long, reader.take(6)) };
        let (mut groups, mut group_edges) = (1, [0, 1, 0, 0, 0, 0, 0, 0, 0]);
        if is_short {
            for end in 2..=(LINES / SHORT_LINES) as u8 {
                groups += 1 - reader.take(1);
                group_edges[groups] = end;
            }
        } else if reader.take(1) == 1 {
            // Prediction belongs to other profiles.
            return Err(Fault::OtherTool);
        }
        ensure(coded < bands.edges.len())?;
        Ok(Self { sequence, shape, bands, coded, groups, group_edges })
    }

    pub(super) fn is_short(&self) -> bool {
        self.sequence == Sequence::Short
    }

    #[inline(always)]
    pub(super) fn windows(&self, group: usize) -> Range<usize> {
        self.group_edges[group].into()..self.group_edges[group + 1].into()
    }

    /// The lines that `bands` have in `window`.
    #[inline(always)]
    pub(super) fn lines(&self, window: usize, bands: Range<usize>) -> Range<usize> {
        let edge = |band: usize| window * SHORT_LINES + usize::from(self.bands.edges[band]);
        edge(bands.start)..edge(bands.end)
    }
}
