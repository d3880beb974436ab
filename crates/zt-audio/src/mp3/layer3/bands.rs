//! How a granule's lines fall into scale factor bands and subbands.

use std::ops::Range;
use std::sync::LazyLock;

use super::tables::{LONG_BANDS, RATES, SHORT_BANDS};
use super::{LINES, SLOTS, SUBBANDS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocks {
    Long,
    Short,
    /// Long in the lowest subbands, and short above.
    Mixed,
}

pub(super) struct Bands {
    /// The lines of each band as they are coded. A short band comes once for each of three windows.
    pub(super) lines: Vec<Range<usize>>,
    /// How many of them are long.
    pub(super) long: usize,
    /// The coded line for each input of each subband's transform. Short windows alternate.
    pub(super) order: [[u16; SUBBANDS]; SLOTS],
}

impl Bands {
    /// The bands at `rate`, by [`Blocks`].
    pub(super) fn at(rate: u32) -> Option<&'static [Self; 3]> {
        static ALL: LazyLock<Vec<[Bands; 3]>> = LazyLock::new(|| {
            let kinds = [Blocks::Long, Blocks::Short, Blocks::Mixed];
            (0..RATES.len()).map(|row| kinds.map(|blocks| Bands::new(row, blocks))).collect()
        });
        Some(&ALL[RATES.iter().position(|&known| known == rate)?])
    }

    fn new(row: usize, blocks: Blocks) -> Self {
        let (long, first_short) = match blocks {
            Blocks::Long => (22, 13),
            Blocks::Short => (0, 0),
            Blocks::Mixed => (if RATES[row] >= 32_000 { 8 } else { 6 }, 3),
        };
        let (mut lines, mut sources) = (Vec::new(), Vec::with_capacity(LINES));
        let long_bands = LONG_BANDS[row][..long].iter().map(|&width| (width, 1));
        let short_bands = SHORT_BANDS[row][first_short..].iter().map(|&width| (width, 3));
        for (width, windows) in long_bands.chain(short_bands) {
            let (start, width) = (sources.len(), usize::from(width));
            lines.extend((0..windows).map(|at| start + at * width..start + (at + 1) * width));
            sources
                .extend((0..width * windows).map(|at| start + at % windows * width + at / windows));
        }
        let order = std::array::from_fn(|slot| {
            std::array::from_fn(|subband| sources[subband * SLOTS + slot] as u16)
        });
        Self { lines, long, order }
    }

    /// The first line of `band`, or the end of all.
    pub(super) fn start(&self, band: usize) -> usize {
        self.lines.get(band).map_or(LINES, |lines| lines.start)
    }

    pub(super) fn long_subbands(&self) -> usize {
        self.start(self.long) / SLOTS
    }
}
