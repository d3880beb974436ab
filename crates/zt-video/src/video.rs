//! A video track, and the building of its index from what the container lists.

use std::ops::Range;
use std::sync::Arc;

use once_cell::race::OnceBox;
use zt_core::{Context, Error, Result, Source};

use crate::bitstream::Parser;
use crate::codec::Codec;
use crate::index::{Index, Stream, fill_gaps};
use crate::last_frame;
use crate::listing::{Ending, Listing, Packet};
use crate::options::Choice;
use crate::track::{Coding, Lister, Timeline, VideoTrack};

/// A track whose index is built when it is first needed.
pub(crate) struct Video {
    source: Source,
    checked: Source,
    coding: Arc<Coding>,
    lister: Lister,
    timeline: Timeline,
    choice: Choice,
    /// Readers that find it unset each build one. Waiting for another's would hang a child that
    /// was forked meanwhile.
    index: OnceBox<Index>,
}

impl Video {
    pub(crate) fn new(
        track: VideoTrack,
        source: &Source,
        checked: &Source,
        choice: Choice,
    ) -> Self {
        let VideoTrack { coding, lister, timeline, .. } = track;
        let (source, checked, coding) = (source.clone(), checked.clone(), Arc::new(coding));
        Self { source, checked, coding, lister, timeline, choice, index: OnceBox::new() }
    }

    /// Builds the index and counts the frames, if the headers are enough for that.
    pub(crate) fn index_from_table(
        &self,
        parser: &Parser,
        context: &Context,
    ) -> Result<Option<usize>> {
        let Lister::Table(Listing { packets, ending: Ending::Whole, .. }) = &self.lister else {
            return Ok(None);
        };
        if parser.may_hide(packets) || self.salvaged_end(packets, context).is_some() {
            return Ok(None);
        }
        let stream = self.stream(packets.clone(), None);
        let shows = vec![true; stream.packets.len()];
        let mut index = Index::new(stream, &shows, &self.timeline, context)?;
        if !index.starts_cleanly() {
            return Ok(None);
        }
        index.choose(&self.choice, context)?;
        Ok(Some(self.index.get_or_init(|| Box::new(index)).frames.len()))
    }

    pub(crate) fn index(&self, context: &Context) -> Result<&Index> {
        self.index.get_or_try_init(|| self.scan(context).map(Box::new))
    }

    /// The index, if something has needed it.
    pub(crate) fn built_index(&self) -> Option<&Index> {
        self.index.get()
    }

    fn stream(&self, packets: Vec<Packet>, own: Option<&Source>) -> Stream {
        let [source, checked] =
            [&self.source, &self.checked].map(|file| own.unwrap_or(file).clone());
        Stream::new(source, checked, self.coding.clone(), packets)
    }

    /// The first packet of a table that lies past the end of the file. Without salvage the table's
    /// count stands, and only reading such a packet fails.
    fn salvaged_end(&self, packets: &[Packet], context: &Context) -> Option<usize> {
        let is_due = context.salvages() && matches!(self.lister, Lister::Table(_));
        packets.iter().take_while(|_| is_due).position(|packet| !packet.lies_within(&self.source))
    }

    fn scan(&self, context: &Context) -> Result<Index> {
        let mut listing = match &self.lister {
            Lister::Table(listing) => listing.clone(),
            Lister::Scan(scan) => scan(context)?,
        };
        // Frames are counted across a gap by their times, which is a guess where it matters.
        for (ticks, error) in fill_gaps(&mut listing, context)? {
            let [from, to] = [ticks.start, ticks.end].map(|ticks| self.timeline.seconds(ticks));
            if from < self.choice.window.end && self.choice.window.start < to {
                context.salvage(error, "the frames there are counted from the timestamps")?;
            }
        }
        let (mut index, mut unsure) = self.survey(&listing, context)?;
        if listing.may_end_inside_packet
            && listing.ending.check().is_ok()
            && last_frame::is_cut(&index, context)?
        {
            listing.packets.pop();
            listing.ending = Ending::Stopped(Error::damaged("the stream stops inside a frame"));
            (index, unsure) = self.survey(&listing, context)?;
        }
        let mut ending = listing.ending;
        if ending.check().is_err() {
            index.drop_last_ranks(unsure)?;
        } else if let Some(end) = self.salvaged_end(&index.stream.packets, context)
            && index.end_before_packet(end)?
        {
            ending = Ending::Cut(Error::damaged("cut short: the tables list more frames"));
        }
        report_ending(ending, &index, &self.choice.window, context)?;
        index.choose(&self.choice, context)?;
        Ok(index)
    }

    /// Indexes every frame, and tells how many of the last a cut would leave in doubt.
    fn survey(&self, listing: &Listing, context: &Context) -> Result<(Index, usize)> {
        let mut stream = self.stream(listing.packets.clone(), listing.source.as_ref());
        stream.start_at_keyframe(context)?;
        let mut survey = stream.examine(context)?;
        if self.coding.codec == Codec::Mpeg4 && survey.shows.contains(&false) {
            stream.unpack_mpeg4(&survey.shows, context)?;
            survey = stream.examine(context)?;
        }
        let mut index = Index::new(stream, &survey.shows, &self.timeline, context)?;
        index.drop_leading_frames()?;
        Ok((index, survey.unsure))
    }
}

/// Says that the video ends early, unless the window is over by then.
fn report_ending(
    ending: Ending,
    index: &Index,
    window: &Range<f64>,
    context: &Context,
) -> Result<()> {
    let outcome = format!("the video ends after {} frames", index.frames.len());
    match ending {
        _ if index.frames.last().is_some_and(|last| window.end <= last.seconds) => Ok(()),
        Ending::Whole => Ok(()),
        Ending::Stopped(error) => context.warn(format_args!("{}; {outcome}", error.message())),
        Ending::Cut(error) => context.salvage(error, outcome),
    }
}
