//! Counts the audio packets, and trims both ends as the granule positions say (Vorbis I,
//! section A.2; RFC 7845, section 4). The packets alone decide every position in between.

use std::sync::Arc;

use zt_core::{Context, Error, Result, Source};

use super::packets::{Packets, Place};
use super::page::{self, Page};
use crate::index::{Coder, Index, Indexed};
use crate::spans::Spans;
use crate::stream::Trim;

/// The end of a page: its granule position, and the samples counted up to it.
#[derive(Clone, Copy, Default)]
struct Mark {
    granule: i64,
    counted: u64,
}

impl Mark {
    /// How many more samples were counted than the granule position says.
    fn excess(self) -> i128 {
        i128::from(self.counted) - i128::from(self.granule)
    }
}

fn at_least_zero(samples: i128) -> u64 {
    u64::try_from(samples).unwrap_or(0)
}

pub(super) fn index(
    coder: &Arc<dyn Coder>,
    audio: Place,
    source: &Source,
    context: &Context,
) -> Result<Indexed> {
    let mut packets = Packets::new(source, audio, context);
    let (mut index, mut spans, mut carried) = (Index::new(), Spans::default(), 0);
    let (mut first, mut previous, mut last) = (None, Mark::default(), Mark::default());
    while packets.advance()? {
        if !packets.bytes.is_empty() {
            packets.spans.iter().for_each(|&(offset, len)| spans.push(offset, len));
            let samples = coder.packet_len(&packets.bytes, &mut carried)?;
            index.push(packets.bytes.len() as u64, samples, context)?;
        }
        if packets.ends_page() && index.samples() > 0 {
            let mark = Mark { granule: packets.page().granule, counted: index.samples() };
            (previous, last) = (last, mark);
            first = first.or((!packets.page().is_last).then_some(mark));
        }
    }
    if packets.is_chained()? {
        return Err(Error::unsupported(
            "a chain of Ogg streams, one after another, is not supported; split the file first",
        ));
    }
    let has_end = last.granule >= 0 && previous.granule >= 0;
    let trim = Trim {
        skip: coder.delay()
            + first
                .filter(|first| first.granule >= 0)
                .map_or(0, |first| at_least_zero(first.excess())),
        padding: if has_end {
            at_least_zero(last.excess() - previous.excess()).min(last.counted - previous.counted)
        } else {
            0
        },
        most: None,
    };
    Ok(Indexed::new(coder.clone(), spans.join(source)?, index, trim).checksummed())
}

/// The length by the first and last pages. Damage is left for the index to report.
pub(super) fn stated_len(
    coder: &dyn Coder,
    audio: Place,
    source: &Source,
    context: &Context,
) -> Option<u64> {
    let mut packets = Packets::new(source, audio, context);
    let (mut counted, mut carried) = (0, 0);
    while counted == 0 || !packets.ends_page() {
        packets.advance().ok().filter(|&is_packet| is_packet)?;
        counted += coder.packet_len(&packets.bytes, &mut carried).ok()?;
    }
    let start = at_least_zero(-Mark { granule: packets.page().granule, counted }.excess());

    let tail_len = source.size().min(page::LONGEST);
    let tail = source.bytes(source.size() - tail_len, tail_len).ok()?;
    let last_start =
        tail.windows(page::SIGNATURE.len()).rposition(|bytes| bytes == page::SIGNATURE)?;
    let last = Page::parse(&tail[last_start..])
        .filter(|page| page.is_last && page.serial == packets.page().serial)?;
    u64::try_from(last.granule).ok()?.checked_sub(start)?.checked_sub(coder.delay())
}
