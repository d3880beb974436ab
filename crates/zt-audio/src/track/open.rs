//! Turns a list of packets into a stream.

use std::sync::Arc;

use zt_core::{ByteOrder, Context, Error, Integrity, Result, Source};

use super::count::count;
use super::gaps::{self, Stamp};
use super::packets::Packets;
use super::time::Time;
use crate::codec::pcm::{Pcm, PcmStream};
use crate::coder::{Coder, Counting, Packing};
use crate::frames::Frames;
use crate::index::Index;
use crate::indexed::Indexed;
use crate::stream::{Cut, Opened, Spec, Stream, cut_short, warn_of_cut_frame};
use crate::timeline::{Timeline, Trim};

/// A track's packets, as far as they are there.
pub(super) struct Listing<'a> {
    packets: Packets,
    /// Their bytes, end to end.
    data: Source,
    /// How many bytes are listed, and whether the source ends before they do.
    listed_len: u64,
    is_short: bool,
    rate: u32,
    context: &'a Context,
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        mut packets: Packets,
        source: &Source,
        spec: &Spec,
        context: &'a Context,
    ) -> Result<Self> {
        let held = std::mem::take(&mut packets.held);
        let source = if held.is_empty() { source.clone() } else { Source::from_bytes(held) };
        let mut spans = std::mem::take(&mut packets.spans);
        let (listed_len, is_short) = (spans.len(), spans.cut_to(source.size()));
        Ok(Self {
            packets,
            data: spans.join(&source)?,
            listed_len,
            is_short,
            rate: spec.rate,
            context,
        })
    }

    fn samples(&self, time: Option<Time>) -> Option<u64> {
        time.map(|time| time.samples(self.rate))
    }

    pub(super) fn open_pcm(
        self,
        pcm: Pcm,
        order: ByteOrder,
        channels: usize,
        skip: Option<Time>,
    ) -> Result<Opened> {
        let stream = PcmStream { data: self.data.clone(), pcm, order, channels };
        let (row_len, len) = (stream.row_len(), stream.len());
        let position = |offset: u64| Some(offset.div_ceil(row_len)).filter(|&at| at < len);
        let (skip, padding) = (self.samples(skip), self.samples(self.packets.padding));
        let (timeline, cut) =
            self.place(len, position, 0, skip.unwrap_or(0), padding.unwrap_or(0))?;
        Ok(Opened { stream: timeline.place(Arc::new(stream), channels), cut })
    }

    pub(super) fn open(mut self, coder: &Arc<dyn Coder>, skip: Option<Time>) -> Result<Opened> {
        let index = self.index(&**coder)?;
        let inspected_delay = coder.inspect(&self.data, &index)?;
        let skip = match self.samples(skip).unwrap_or(coder.delay()) {
            0 => inspected_delay,
            skip => skip.saturating_sub(coder.counted_ahead()),
        };
        // The last packet that a container lists may hold several frames, or be part of one.
        let last =
            index.packets().checked_sub(1).filter(|_| index.packets() == self.packets.lens.len());
        let last = last.map_or(0..0, |last| index.samples_of(last));
        let used = self.samples(self.packets.last_duration);
        let unused = used.map(|used| (last.end - last.start).saturating_sub(used));
        let padding = self.samples(self.packets.padding).or(unused).unwrap_or(0);
        let position = |offset| index.position_from_byte(offset);
        let (timeline, cut) =
            self.place(index.samples(), position, coder.timing_slack(), skip, padding)?;
        let has_checksums = matches!(coder.spec().codec, "flac" | "ac3" | "eac3");
        let integrity = if has_checksums { Integrity::Checksummed } else { Integrity::Decoded };
        let (coder, data, context) = (coder.clone(), self.data, self.context.clone());
        let stream = Indexed { coder, data, index, timeline, integrity, context }.into_stream();
        Ok(Opened { stream, cut })
    }

    fn index(&mut self, coder: &dyn Coder) -> Result<Index> {
        let (size, context) = (self.data.size(), self.context);
        let is_cut = self.is_short || self.packets.cut.is_some();
        let (index, damage) = match coder.packing() {
            Packing::Frames(framing) => {
                let Frames { spans, index, stops_short, cut } =
                    framing.scan(&self.data, None, context)?;
                // Muxers cut these streams at any byte, so in a container part of a frame is no damage.
                self.is_short |= stops_short && self.packets.is_open_ended;
                for (offset, _) in &mut self.packets.times {
                    *offset = spans.joined_offset(*offset);
                }
                self.data = spans.join(&self.data)?;
                (index, cut)
            }
            Packing::Blocks(len) => {
                let len = u64::from(len);
                // Only a codec that tells what part of a block holds can be given one.
                let drops_part = is_cut && coder.counting() == Counting::Decoding;
                let size = if drops_part { size - size % len } else { size };
                let blocks = 0..size.div_ceil(len) as usize;
                let lens = blocks.map(|block| len.min(size - block as u64 * len));
                let counted = count(coder, coder.counting(), &self.data, lens, is_cut, context)?;
                if let Some(frame_size) = coder.spec().frame_size {
                    self.settle_duration(len, frame_size as u64, counted.0.samples());
                }
                counted
            }
            Packing::Listed => {
                let mut end = 0;
                let fits = |&&len: &&u32| {
                    end += u64::from(len);
                    end <= size
                };
                let whole = self.packets.lens.iter().take_while(fits).count();
                let lens = self.packets.lens[..whole].iter().copied().map(u64::from);
                // Only ALAC's packets, of all that differ in length, last as long as the table says.
                let is_regular = self.packets.is_regular && coder.spec().codec == "alac";
                let counting = if is_regular { Counting::Regular } else { coder.counting() };
                count(coder, counting, &self.data, lens, is_cut, context)?
            }
        };
        self.packets.cut = damage.or(self.packets.cut.take());
        Ok(index)
    }

    /// A stated duration that ends within the last block tells its padding. Writers of ADPCM
    /// often state another, and then the number of blocks decides.
    fn settle_duration(&mut self, block_len: u64, frame_size: u64, counted: u64) {
        let time = |samples| Some(Time::new(samples, self.rate.into()));
        let listed = self.listed_len.div_ceil(block_len).saturating_mul(frame_size);
        let stated = self.samples(self.packets.duration);
        match stated.filter(|&stated| stated <= listed && listed - stated < frame_size) {
            Some(stated) => self.packets.padding = time(counted.saturating_sub(stated)),
            None => self.packets.duration = time(listed),
        }
    }

    /// Lays out the `stored` samples in time, and says whether wanted ones are lost. `position`
    /// gives that of the packet at an offset in the data.
    fn place(
        &self,
        stored: u64,
        position: impl Fn(u64) -> Option<u64>,
        slack: u64,
        skip: u64,
        padding: u64,
    ) -> Result<(Timeline, Option<Cut>)> {
        let Self { packets, context, .. } = self;
        let stamp = |&(offset, ticks)| Some(Stamp { position: position(offset)?, ticks });
        let stamps: Vec<Stamp> = packets.times.iter().map_while(stamp).collect();
        let gaps = packets.tick.map(|tick| gaps::find(&stamps, tick, self.rate, slack, context));

        let is_cut = self.is_short || packets.cut.is_some();
        let most = self.samples(packets.length);
        let trim = Trim { skip, padding: if is_cut { 0 } else { padding }, most };
        let timeline = Timeline::new(stored, &gaps.unwrap_or_default(), trim);
        let present = timeline.len();
        if !is_cut {
            return Ok((timeline, None));
        }
        let declared = self.samples(packets.duration).map(|len| len.saturating_sub(skip));
        let declared = declared.into_iter().chain(most).min();
        let error = match (&packets.cut, declared) {
            (Some(error), _) => error.clone(),
            (None, _) if packets.is_open_ended && present > 0 => {
                return warn_of_cut_frame(present, context).map(|()| (timeline, None));
            }
            (None, Some(declared)) if declared > present => cut_short(declared, present),
            (None, _) => Error::damaged(format!("cut short after {present} samples")),
        };
        // An edit may end before the damage begins.
        if most == Some(present) {
            return context.warn(error.message()).map(|()| (timeline, None));
        }
        let declared = declared.filter(|&declared| declared > present);
        Ok((timeline, Some(Cut { error, declared })))
    }
}
