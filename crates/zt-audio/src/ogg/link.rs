//! Counts the audio packets of one stream, and trims both ends as the granule positions say
//! (Vorbis I, section A.2; RFC 7845, section 4). The packets alone decide every position in
//! between, unless pages are lost.

use std::sync::Arc;

use zt_core::{Context, Error, Integrity, Result, Source};

use super::packets::{End, Packets, Place, Step};
use super::page::{self, Page};
use crate::coder::Coder;
use crate::index::Index;
use crate::indexed::Indexed;
use crate::spans::Spans;
use crate::stream::{Stream, silent};
use crate::timeline::{Gap, Timeline, Trim};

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

/// The marks that tell how a stream is trimmed, and how long its holes are.
#[derive(Default)]
struct Marks {
    first: Option<Mark>,
    previous: Mark,
    last: Mark,
    holes: Vec<(Gap, Error)>,
    /// Whether no page has ended since the last hole, whose length is then not known yet.
    is_in_hole: bool,
}

impl Marks {
    fn add(&mut self, mark: Mark, is_last_page: bool) {
        (self.previous, self.last) = (self.last, mark);
        if std::mem::take(&mut self.is_in_hole)
            && let Some((gap, _)) = self.holes.last_mut()
        {
            gap.len = at_least_zero(self.previous.excess() - mark.excess());
        }
        if self.first.is_none() && !is_last_page && self.holes.is_empty() {
            self.first = Some(mark);
        }
    }

    fn trim(&self, delay: u64) -> Trim {
        let Self { first, previous, last, .. } = *self;
        let first = first.filter(|first| first.granule >= 0);
        let has_end = last.granule >= 0 && previous.granule >= 0;
        let padding = at_least_zero(last.excess() - previous.excess());
        Trim {
            skip: delay + first.map_or(0, |first| at_least_zero(first.excess())),
            padding: if has_end { padding.min(last.counted - previous.counted) } else { 0 },
            most: None,
        }
    }
}

/// The stream whose packets start at `audio`, and which follows `origin` samples of a chain.
pub(super) fn open(
    coder: &Arc<dyn Coder>,
    audio: Place,
    origin: u64,
    source: &Source,
    context: &Context,
) -> Result<(Arc<dyn Stream>, End)> {
    let mut packets = Packets::new(source, audio, context);
    let (mut index, mut spans, mut carried) = (Index::new(), Spans::default(), 0);
    let mut marks = Marks::default();
    let end = loop {
        match packets.advance()? {
            Step::Packet => {}
            Step::End(end) => break end,
            Step::Hole(error) if context.salvages() => {
                if !std::mem::replace(&mut marks.is_in_hole, true) {
                    marks.holes.push((Gap { before: index.samples(), len: 0 }, error));
                }
                continue;
            }
            Step::Hole(error) => break End { next_link: None, damage: Some(error) },
        }
        if !packets.bytes.is_empty() {
            packets.spans.iter().for_each(|&(offset, len)| spans.push(offset, len));
            let samples = coder.packet_len(&packets.bytes, &mut carried)?;
            index.push(packets.bytes.len() as u64, samples, context)?;
        }
        if packets.ends_page() && index.samples() > 0 {
            let Page { granule, is_last, .. } = *packets.page();
            marks.add(Mark { granule, counted: index.samples() }, is_last);
        }
    };
    let (trim, gaps): (_, Vec<Gap>) =
        (marks.trim(coder.delay()), marks.holes.iter().map(|hole| hole.0).collect());
    let timeline = Timeline::new(index.samples(), &gaps, trim).after(origin);
    for (gap, error) in marks.holes {
        let end = timeline.position(gap.before);
        let lost = silent(end.saturating_sub(gap.len)..end);
        context.salvage(error, format_args!("{lost}, and those just after may be distorted"))?;
    }
    if end.damage.is_none() && !packets.page().is_last {
        // Only a last page ends within its packets.
        if trim.padding > 0 {
            context.remark("the last page is not flagged as the last");
        } else if origin == 0 && timeline.len() == 0 && end.next_link.is_none() {
            return Err(Error::damaged("cut short before the first samples"));
        } else {
            let present = origin.saturating_add(timeline.len());
            context
                .warn(format_args!("the stream's last page is missing, after {present} samples"))?;
        }
    }
    let (coder, data, context) = (coder.clone(), spans.join(source)?, context.clone());
    let integrity = Integrity::Checksummed;
    Ok((Indexed { coder, data, index, timeline, integrity, context }.into_stream(), end))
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
        packets.advance().ok().filter(|step| matches!(step, Step::Packet))?;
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
