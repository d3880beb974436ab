//! The frame index: which frames a track shows, when, and how to reach each.

mod gaps;
mod order;
mod presentation;
mod stream;

use zt_core::{Context, Result};

pub(crate) use self::gaps::{fill_gaps, missing_times};
use self::order::Order;
use self::presentation::Frame;
pub(crate) use self::stream::{Stream, unless_damaged};
use crate::options::Choice;
use crate::track::Timeline;

pub(crate) struct Index {
    pub(crate) stream: Stream,
    pub(crate) frames: Vec<Frame>,
    order: Order,
}

impl Index {
    /// Indexes every frame that is shown, reading no packet. `shows` says whether each packet
    /// makes a frame.
    pub(crate) fn new(
        stream: Stream,
        shows: &[bool],
        timeline: &Timeline,
        context: &Context,
    ) -> Result<Self> {
        let order = Order::by_time(&stream, shows);
        let times = order.packets().iter().map(|&packet| stream.packets[packet as usize].time);
        let frames = presentation::frames(times.zip(0..).collect(), timeline, context)?;
        Ok(Self { stream, frames, order })
    }

    /// Keeps the frames that the caller chose.
    pub(crate) fn choose(&mut self, choice: &Choice, context: &Context) -> Result<()> {
        self.frames = presentation::choose(std::mem::take(&mut self.frames), choice, context)?;
        Ok(())
    }

    /// Whether every frame comes after a first packet that is a keyframe. If not, only the packets
    /// can tell which frames there are.
    pub(crate) fn starts_cleanly(&self) -> bool {
        let first_rank = self.order.packets().iter().position(|&packet| packet == 0);
        self.stream.packets.first().is_none_or(|packet| packet.is_key)
            && self.frames.iter().all(|frame| frame.rank as usize >= first_rank.unwrap_or(0))
    }

    /// Drops the leading frames of an open first group: what they refer to is not in the file.
    pub(crate) fn drop_leading_frames(&mut self) -> Result<()> {
        if !self.frames.is_empty() {
            let floor = unless_damaged(self.floor(0))?.unwrap_or(0);
            self.frames.retain(|frame| frame.rank >= floor);
        }
        Ok(())
    }

    /// Ends a stream that was cut before its last `count` frames, ahead of which others may be
    /// missing.
    pub(crate) fn drop_last_ranks(&mut self, count: usize) -> Result<()> {
        // Where only the timestamps tell of reordering, it is by one frame: B pictures of MPEG's kind.
        let is_unparsed = self.order.is_reordered() && !self.stream.parser()?.may_reorder();
        let end = self.order.packets().len().saturating_sub(count.max(is_unparsed.into()));
        let kept = self.frames.iter().take_while(|frame| (frame.rank as usize) < end).count();
        self.frames.truncate(kept);
        Ok(())
    }

    /// Ends the frames before the first that needs packet `end`, and tells whether any does.
    pub(crate) fn end_before_packet(&mut self, end: usize) -> Result<bool> {
        for row in 0..self.frames.len() {
            let place = unless_damaged(self.locate(self.frames[row].rank))?;
            if place.is_none_or(|(packet, _)| packet >= end) {
                self.frames.truncate(row);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a packet makes no frame.
    pub(crate) fn is_hidden(&self, packet: usize) -> bool {
        self.order.is_hidden(packet)
    }

    /// The rank of a packet's frame, if it makes one.
    pub(crate) fn rank(&self, packet: usize) -> Result<Option<u32>> {
        self.order.rank(&self.stream, packet)
    }

    /// The lowest rank that can be decoded when starting at `keyframe`.
    pub(crate) fn floor(&self, keyframe: usize) -> Result<u32> {
        self.order.floor(&self.stream, keyframe)
    }

    /// The packet of a rank, and the keyframe to decode it from.
    pub(crate) fn locate(&self, rank: u32) -> Result<(usize, usize)> {
        self.order.locate(&self.stream, rank)
    }
}
