//! The frame index: which frames a track shows, when, and how to reach each.

mod order;
mod stream;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use zt_core::{Context, Result};

use self::order::Order;
pub(crate) use self::stream::Stream;
use crate::track::{Timeline, check_packet_count};

/// One position on axis 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// Its place among the frames of a full decode. Edits may skip, repeat and swap ranks.
    pub(crate) rank: u32,
    pub(crate) seconds: f64,
}

pub(crate) struct Index {
    pub(crate) stream: Stream,
    pub(crate) frames: Vec<Frame>,
    order: Mutex<Order>,
}

impl Index {
    /// Indexes the frames shown within `window`, reading no packet. `shows` says whether each
    /// packet makes a frame.
    pub(crate) fn new(
        stream: Stream,
        shows: &[bool],
        timeline: &Timeline,
        window: &Range<f64>,
        context: &Context,
    ) -> Result<Self> {
        let order = Order::by_time(&stream, shows);
        let times = order.packets().iter().map(|&packet| stream.packets[packet as usize].time);
        let timed = apply_edits(times.zip(0..).collect(), timeline, context)?;
        let frames =
            timed.into_iter().map(|(time, rank)| Frame { rank, seconds: timeline.seconds(time) });
        let frames = frames.filter(|frame| window.contains(&frame.seconds)).collect();
        Ok(Self { stream, frames, order: Mutex::new(order) })
    }

    fn order(&self) -> MutexGuard<'_, Order> {
        self.order.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every frame comes after a first packet that is a keyframe. If not, only the packets
    /// can tell which frames there are.
    pub(crate) fn starts_cleanly(&self) -> bool {
        let first_rank = self.order().packets().iter().position(|&packet| packet == 0);
        self.stream.packets.first().is_none_or(|packet| packet.is_key)
            && self.frames.iter().all(|frame| frame.rank as usize >= first_rank.unwrap_or(0))
    }

    /// Drops the leading frames of an open first group: what they refer to is not in the file.
    pub(crate) fn drop_leading_frames(&mut self) -> Result<()> {
        if !self.frames.is_empty() {
            let floor = stream::unless_damaged(self.floor(0))?.unwrap_or(0);
            self.frames.retain(|frame| frame.rank >= floor);
        }
        Ok(())
    }

    /// Whether a packet makes no frame.
    pub(crate) fn is_hidden(&self, packet: usize) -> bool {
        self.order().is_hidden(packet)
    }

    /// The rank of a packet's frame, if it makes one.
    pub(crate) fn rank(&self, packet: usize) -> Result<Option<u32>> {
        self.order().rank(&self.stream, packet)
    }

    /// The lowest rank that can be decoded when starting at `keyframe`.
    pub(crate) fn floor(&self, keyframe: usize) -> Result<u32> {
        self.order().floor(&self.stream, keyframe)
    }

    /// The packet of a rank, and the keyframe to decode it from.
    pub(crate) fn locate(&self, rank: u32) -> Result<(usize, usize)> {
        self.order().locate(&self.stream, rank)
    }
}

/// Turns the times and ranks of a track into those of its presentation.
fn apply_edits(
    mut timed: Vec<(i64, u32)>,
    timeline: &Timeline,
    context: &Context,
) -> Result<Vec<(i64, u32)>> {
    if timeline.edits.is_empty() {
        return Ok(timed);
    }
    timed.sort_unstable();
    let mut shown = Vec::new();
    for edit in &timeline.edits {
        let before = |bound| timed.partition_point(|&(time, _)| time < bound);
        let kept = &timed[before(edit.start)..before(edit.end)];
        check_packet_count(shown.len() + kept.len(), context)?;
        let shift = |time: i64| (time - edit.start).saturating_add(edit.shown_at);
        shown.extend(kept.iter().map(|&(time, rank)| (shift(time), rank)));
    }
    Ok(shown)
}
