//! The order in which frames are shown, and the keyframe that each is decoded from.
//!
//! A frame's *rank* is its place among all that a full decode gives. Timestamps suggest the ranks,
//! and the codec's headers settle them one group of pictures at a time, when it is first read.

use std::collections::HashMap;
use std::ops::Range;

use zt_core::{Error, Result};

use super::stream::{Stream, unless_damaged};
use crate::bitstream::Access;

#[derive(Clone, Copy)]
struct Place {
    /// `None` for a packet that makes no frame.
    rank: Option<u32>,
    /// The first packet of its group, once that is settled.
    group: Option<u32>,
}

pub(super) struct Order {
    /// The packet of each rank.
    packets: Vec<u32>,
    places: Vec<Place>,
    access: HashMap<usize, Access>,
    /// Whether timestamps tell of any reordering. If not, the container may just not know of it.
    is_reordered: bool,
}

impl Order {
    pub(super) fn by_time(stream: &Stream, shows: &[bool]) -> Self {
        let listed = &stream.packets;
        let mut packets: Vec<u32> =
            (0..).zip(shows).filter(|(_, shows)| **shows).map(|(n, _)| n).collect();
        // Times may jump back at a keyframe, unless the container calls every packet one.
        let are_all_keys = listed.iter().all(|packet| packet.is_key);
        for group in packets.chunk_by_mut(|_, &next| are_all_keys || !listed[next as usize].is_key)
        {
            group.sort_by_key(|&packet| listed[packet as usize].time);
        }
        let mut places = vec![Place { rank: None, group: None }; listed.len()];
        (0..).zip(&packets).for_each(|(rank, &packet)| places[packet as usize].rank = Some(rank));
        Self { is_reordered: !packets.is_sorted(), packets, places, access: HashMap::new() }
    }

    /// The packet of each rank, as far as it is known without reading any.
    pub(super) fn packets(&self) -> &[u32] {
        &self.packets
    }

    pub(super) fn is_hidden(&self, packet: usize) -> bool {
        self.places[packet].rank.is_none()
    }

    pub(super) fn rank(&mut self, stream: &Stream, packet: usize) -> Result<Option<u32>> {
        self.settle(stream, packet)?;
        Ok(self.places[packet].rank)
    }

    /// The lowest rank that can be decoded when starting at `keyframe`.
    pub(super) fn floor(&mut self, stream: &Stream, keyframe: usize) -> Result<u32> {
        let is_closed = self.access(stream, keyframe)? == Access::Closed;
        Ok(self.rank(stream, keyframe)?.filter(|_| !is_closed).unwrap_or(0))
    }

    /// The packet of a rank, and the keyframe to decode it from.
    pub(super) fn locate(&mut self, stream: &Stream, rank: u32) -> Result<(usize, usize)> {
        let mut keyframe = self.settle(stream, self.packets[rank as usize] as usize)?;
        while keyframe > 0 && rank < self.floor(stream, keyframe)? {
            keyframe = self.settle(stream, keyframe - 1)?;
        }
        Ok((self.packets[rank as usize] as usize, keyframe))
    }

    fn access(&mut self, stream: &Stream, packet: usize) -> Result<Access> {
        if let Some(&access) = self.access.get(&packet) {
            return Ok(access);
        }
        let access = stream.access(packet)?;
        self.access.insert(packet, access);
        Ok(access)
    }

    fn starts_group(&mut self, stream: &Stream, packet: usize) -> Result<bool> {
        Ok(stream.packets[packet].is_key
            && matches!(self.access(stream, packet)?, Access::Open | Access::Closed))
    }

    /// Settles the group around `packet`, and returns its first packet.
    fn settle(&mut self, stream: &Stream, packet: usize) -> Result<usize> {
        if let Some(start) = self.places[packet].group {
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
            let sorted = self.sort_by_headers(stream, group.clone());
            // Timestamps that know of reordering keep the frames before any damage readable.
            if self.is_reordered { unless_damaged(sorted).map(drop) } else { sorted }?;
        }
        self.places[group.clone()]
            .iter_mut()
            .for_each(|place| place.group = Some(group.start as u32));
        Ok(group.start)
    }

    fn sort_by_headers(&mut self, stream: &Stream, group: Range<usize>) -> Result<()> {
        let mut parser = stream.parser()?.clone();
        let (mut ranks, mut shown) = (Vec::new(), Vec::new());
        for packet in group {
            let header = stream.header(&mut parser, packet)?;
            if let Some(rank) = self.places[packet].rank {
                if !header.shows {
                    return Err(Error::damaged(format!("packet {packet} holds no picture")));
                }
                ranks.push(rank);
                shown.push((header.order, packet));
            }
        }
        ranks.sort_unstable();
        shown.sort_unstable();
        for (rank, (_, packet)) in ranks.into_iter().zip(shown) {
            self.packets[rank as usize] = packet as u32;
            self.places[packet].rank = Some(rank);
        }
        Ok(())
    }
}
