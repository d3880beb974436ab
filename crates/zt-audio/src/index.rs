//! The positions of a stream's packets.

use std::ops::Range;

use zt_core::{Context, Result};

/// Where each packet starts, in bytes and in samples. Both lists end with the totals.
///
/// A packet of no bytes stands in for one that is lost.
pub(crate) struct Index {
    offsets: Vec<u64>,
    positions: Vec<u64>,
}

impl Index {
    pub(crate) fn new() -> Self {
        Self { offsets: vec![0], positions: vec![0] }
    }

    /// Adds the packet that follows the last.
    pub(crate) fn push(&mut self, bytes: u64, samples: u64, context: &Context) -> Result<()> {
        let packets = self.packets();
        if packets.is_multiple_of(1 << 12) {
            context.check_interrupt()?;
            context.limits().check_header_bytes(packets as u64 * 16)?;
        }
        self.offsets.push(self.offsets[packets] + bytes);
        self.positions.push(self.positions[packets] + samples);
        Ok(())
    }

    /// Makes the last packet longer by `bytes`.
    pub(crate) fn extend_last(&mut self, bytes: u64) {
        let packets = self.packets();
        self.offsets[packets] += bytes;
    }

    pub(crate) fn truncate(&mut self, packets: usize) {
        self.offsets.truncate(packets + 1);
        self.positions.truncate(packets + 1);
    }

    pub(crate) fn packets(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn samples(&self) -> u64 {
        self.positions[self.packets()]
    }

    pub(crate) fn bytes_of(&self, packet: usize) -> Range<u64> {
        self.offsets[packet]..self.offsets[packet + 1]
    }

    pub(crate) fn samples_of(&self, packet: usize) -> Range<u64> {
        self.positions[packet]..self.positions[packet + 1]
    }

    /// The packet that holds `position`.
    pub(crate) fn find(&self, position: u64) -> usize {
        self.positions.partition_point(|&start| start <= position) - 1
    }

    /// The first packet that starts at `position` or later.
    pub(crate) fn first_from(&self, position: u64) -> usize {
        self.positions.partition_point(|&start| start < position)
    }

    /// The position of the first packet that starts at byte `offset` or later, if there is one.
    pub(crate) fn position_from_byte(&self, offset: u64) -> Option<u64> {
        let mut packet = self.offsets.partition_point(|&start| start < offset);
        while packet < self.packets() && self.bytes_of(packet).is_empty() {
            packet += 1;
        }
        (packet < self.packets()).then(|| self.positions[packet])
    }
}
