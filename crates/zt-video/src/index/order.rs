//! The order in which frames are shown, and the keyframe that each is decoded from.
//!
//! A frame's *rank* is its place among all that a full decode gives. Timestamps suggest the ranks,
//! and the codec's headers settle them one group of pictures at a time, when it is first read.
//!
//! Threads that settle the same group store the same numbers, so atomics are enough, and there is
//! no lock that a forked child could find taken.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use zt_core::{Error, ErrorKind, Result};

use super::stream::{Stream, unless_damaged};
use crate::bitstream::Access;

/// Stands for no packet and for no rank.
const NONE: u32 = u32::MAX;

/// What is known of one packet.
struct Place {
    /// Its rank by the timestamps, and once its group is settled.
    timed_rank: u32,
    rank: AtomicU32,
    /// The first packet of its group. Storing it publishes the rest.
    group: AtomicU32,
    /// One more than a position in [`ACCESSES`], once its header has been read.
    access: AtomicU8,
    /// Whether damage nearby leaves its rank in doubt.
    is_doubtful: AtomicBool,
}

const ACCESSES: [Access; 4] = [Access::No, Access::FirstOnly, Access::Open, Access::Closed];

pub(super) struct Order {
    /// The packet of each rank by the timestamps, and once its group is settled.
    timed: Vec<u32>,
    settled: Vec<AtomicU32>,
    places: Vec<Place>,
    /// Whether timestamps tell of any reordering. If not, the container may just not know of it.
    is_reordered: bool,
}

impl Order {
    pub(super) fn by_time(stream: &Stream, shows: &[bool]) -> Self {
        let listed = &stream.packets;
        let mut timed: Vec<u32> =
            (0..).zip(shows).filter(|(_, shows)| **shows).map(|(n, _)| n).collect();
        // Times may jump back at a keyframe, unless the container calls every packet one.
        let are_all_keys = listed.iter().all(|packet| packet.is_key);
        for group in timed.chunk_by_mut(|_, &next| are_all_keys || !listed[next as usize].is_key) {
            group.sort_by_key(|&packet| listed[packet as usize].time);
        }
        let mut ranks = vec![NONE; listed.len()];
        (0..).zip(&timed).for_each(|(rank, &packet)| ranks[packet as usize] = rank);
        let place = |rank: u32| Place {
            timed_rank: rank,
            rank: rank.into(),
            group: NONE.into(),
            access: 0.into(),
            is_doubtful: false.into(),
        };
        Self {
            is_reordered: !timed.is_sorted(),
            settled: timed.iter().map(|&packet| packet.into()).collect(),
            places: ranks.into_iter().map(place).collect(),
            timed,
        }
    }

    /// The packet of each rank, as far as it is known without reading any.
    pub(super) fn packets(&self) -> &[u32] {
        &self.timed
    }

    pub(super) fn is_reordered(&self) -> bool {
        self.is_reordered
    }

    pub(super) fn is_hidden(&self, packet: usize) -> bool {
        self.places[packet].timed_rank == NONE
    }

    pub(super) fn rank(&self, stream: &Stream, packet: usize) -> Result<Option<u32>> {
        self.settle(stream, packet)?;
        Ok(Some(self.places[packet].rank.load(Relaxed)).filter(|&rank| rank != NONE))
    }

    /// The lowest rank that can be decoded when starting at `keyframe`.
    pub(super) fn floor(&self, stream: &Stream, keyframe: usize) -> Result<u32> {
        let is_closed = self.access(stream, keyframe)? == Access::Closed;
        Ok(self.rank(stream, keyframe)?.filter(|_| !is_closed).unwrap_or(0))
    }

    /// The packet of a rank, and the keyframe to decode it from.
    pub(super) fn locate(&self, stream: &Stream, rank: u32) -> Result<(usize, usize)> {
        // Settling moves ranks only within a group, so the timestamps find the right one.
        let mut keyframe = self.settle(stream, self.timed[rank as usize] as usize)?;
        let packet = self.settled[rank as usize].load(Relaxed) as usize;
        if self.places[packet].is_doubtful.load(Relaxed) {
            return Err(Error::damaged(format!(
                "damage after packet {keyframe} hides the order of the frames"
            )));
        }
        // The leading frames of an open group refer to the group before.
        while keyframe > 0 && rank < self.floor(stream, keyframe)? {
            keyframe = self.settle(stream, keyframe - 1)?;
        }
        Ok((packet, keyframe))
    }

    fn access(&self, stream: &Stream, packet: usize) -> Result<Access> {
        let known = &self.places[packet].access;
        if let Some(position) = known.load(Relaxed).checked_sub(1) {
            return Ok(ACCESSES[usize::from(position)]);
        }
        let access = stream.access(packet)?;
        let position = ACCESSES.iter().position(|&listed| listed == access);
        known.store(position.map_or(0, |position| position as u8 + 1), Relaxed);
        Ok(access)
    }

    fn starts_group(&self, stream: &Stream, packet: usize) -> Result<bool> {
        Ok(stream.packets[packet].is_key
            && matches!(self.access(stream, packet)?, Access::Open | Access::Closed))
    }

    /// Settles the group around `packet`, and returns its first packet.
    fn settle(&self, stream: &Stream, packet: usize) -> Result<usize> {
        let start = self.places[packet].group.load(Acquire);
        if start != NONE {
            return Ok(start as usize);
        }
        let mut group = packet..packet + 1;
        while group.start > 0 && !self.starts_group(stream, group.start)? {
            group.start -= 1;
        }
        while group.end < self.places.len() && !self.starts_group(stream, group.end)? {
            group.end += 1;
        }
        if group.len() > 1 && stream.parser()?.may_reorder() {
            self.sort_by_headers(stream, group.clone())?;
        }
        for place in &self.places[group.clone()] {
            place.group.store(group.start as u32, Release);
        }
        Ok(group.start)
    }

    /// Deals the group's ranks out again, in the order that the codec's headers give.
    fn sort_by_headers(&self, stream: &Stream, group: Range<usize>) -> Result<()> {
        let mut parser = stream.parser()?.clone();
        let (mut parsed, mut is_intact) = (Vec::new(), true);
        for packet in group.clone() {
            // Timestamps that know of reordering stand in for any headers that cannot be read.
            let header = match stream.header(&mut parser, packet) {
                Err(error) if !self.is_reordered && error.kind() != ErrorKind::Damaged => {
                    return Err(error);
                }
                header => unless_damaged(header)?,
            };
            match header {
                Some(_) if self.is_hidden(packet) => {}
                Some(header) if header.shows => parsed.push((header.order, packet)),
                _ if self.is_reordered => return Ok(()),
                _ => {
                    is_intact = false;
                    break;
                }
            }
        }
        parsed.sort_unstable();
        let (orders, mut packets): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
        let sure = orders.len() - if is_intact { 0 } else { parser.unsure(&orders) };
        let shown = group.filter(|&packet| !self.is_hidden(packet));
        packets.extend(shown.clone().skip(orders.len()));
        let mut ranks: Vec<u32> = shown.map(|packet| self.places[packet].timed_rank).collect();
        ranks.sort_unstable();
        for (position, (rank, packet)) in ranks.into_iter().zip(packets).enumerate() {
            self.settled[rank as usize].store(packet as u32, Relaxed);
            self.places[packet].rank.store(rank, Relaxed);
            self.places[packet].is_doubtful.store(position >= sure, Relaxed);
        }
        Ok(())
    }
}
