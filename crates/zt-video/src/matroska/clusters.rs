//! The blocks of a cluster (RFC 9559, section 10).

use zt_core::{Context, Error, Result};

use super::ebml::{self, Element, Walker, variable};
use crate::listing::{Packet, check_packet_count};

pub(super) const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;
const BLOCK_GROUP: u32 = 0xa0;
const BLOCK: u32 = 0xa1;
const REFERENCE_BLOCK: u32 = 0xfb;
const DISCARD_PADDING: u32 = 0x75a2;

/// The other children that a cluster may have: `Position`, `PrevSize`, `SilentTracks` and
/// `EncryptedBlock`. Anything else is a block whose ID was damaged, or no element at all.
const UNUSED: [u32; 6] = [0xa7, 0xab, 0x5854, 0xaf, ebml::CRC, ebml::VOID];

/// The frames of one track.
#[derive(Default)]
pub(super) struct Blocks {
    pub(super) packets: Vec<Packet>,
    /// The nanoseconds to drop from the end of the last block.
    pub(super) padding: u64,
}

/// The track that a scan looks for.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) track: u64,
    /// The ticks between the frames that share a block.
    pub(super) frame_ticks: f64,
    /// How many of its frames are enough.
    pub(super) count: usize,
}

pub(super) struct Cluster<'a> {
    walker: &'a mut Walker,
    wanted: Wanted,
    time: i64,
    blocks: &'a mut Blocks,
    context: &'a Context,
}

impl<'a> Cluster<'a> {
    pub(super) fn new(
        walker: &'a mut Walker,
        wanted: Wanted,
        blocks: &'a mut Blocks,
        context: &'a Context,
    ) -> Self {
        Self { walker, wanted, time: 0, blocks, context }
    }

    /// Adds the blocks of `cluster` that end by `limit`, and leaves `offset` after the last child
    /// that was whole.
    pub(super) fn read(mut self, cluster: &Element, limit: u64, offset: &mut u64) -> Result<()> {
        let end = cluster.len.map_or(limit, |len| limit.min(cluster.start + len));
        *offset = cluster.start;
        while *offset < end && self.blocks.packets.len() < self.wanted.count {
            let element = self.walker.element(*offset)?;
            // A cluster of unknown length lasts until an element that cannot be its child.
            if cluster.len.is_none() && element.is_top_level() {
                break;
            }
            let next = element.end_within(end)?;
            match element.id {
                TIMESTAMP => self.time = self.walker.uint(&element)?.cast_signed(),
                SIMPLE_BLOCK => self.read_block(next)?,
                BLOCK_GROUP => self.read_group(element.start, next)?,
                id if UNUSED.contains(&id) => {}
                _ => return Err(Error::damaged(format!("no block starts at offset {offset}"))),
            }
            *offset = next;
        }
        Ok(())
    }

    fn read_group(&mut self, mut offset: u64, end: u64) -> Result<()> {
        let first = self.blocks.packets.len();
        let (mut is_key, mut padding) = (true, 0);
        while offset < end {
            let element = self.walker.element(offset)?;
            offset = element.end_within(end)?;
            match element.id {
                BLOCK => self.read_block(offset)?,
                REFERENCE_BLOCK => is_key = false,
                DISCARD_PADDING => {
                    let bits = 8 * element.len.unwrap_or(0).clamp(1, 8);
                    let value = self.walker.uint(&element)?;
                    // A negative padding is at the start of the block, not its end.
                    padding = if value >> (bits - 1) == 0 { value } else { 0 };
                }
                _ => {}
            }
        }
        if let Some(packet) = self.blocks.packets.get_mut(first) {
            packet.is_key = is_key;
            self.blocks.padding = padding;
        }
        Ok(())
    }

    fn read_block(&mut self, end: u64) -> Result<()> {
        if variable(|| self.walker.byte())?.0 != self.wanted.track {
            return Ok(());
        }
        let delay = i16::from_be_bytes([self.walker.byte()?, self.walker.byte()?]);
        let flags = self.walker.byte()?;
        let lens = self.laces(flags, end)?;
        check_packet_count(self.blocks.packets.len() + lens.len(), self.context)?;
        let mut offset = self.walker.position();
        for (lace, len) in lens.into_iter().enumerate() {
            let delay =
                i64::from(delay).saturating_add((lace as f64 * self.wanted.frame_ticks) as i64);
            self.blocks.packets.push(Packet::new(
                offset,
                u32::try_from(len).map_err(|_| Error::unsupported("a block is over 4 GiB"))?,
                self.time.saturating_add(delay),
                flags & 0x80 != 0 && lace == 0,
            ));
            offset += len;
        }
        self.blocks.padding = 0;
        Ok(())
    }

    /// The lengths of the frames in a block (section 10.3).
    fn laces(&mut self, flags: u8, end: u64) -> Result<Vec<u64>> {
        const XIPH: u8 = 1;
        const FIXED: u8 = 2;
        let misfit = || Error::damaged("the frames of a block do not fit it");
        let lacing = flags >> 1 & 3;
        let stated = if lacing == 0 { 0 } else { self.walker.byte()? };
        let mut lens: Vec<u64> = Vec::new();
        for _ in 0..stated {
            let len = match (lacing, lens.last()) {
                (XIPH, _) => self.xiph_len()?,
                (FIXED, _) => end.saturating_sub(self.walker.position()) / (u64::from(stated) + 1),
                (_, None) => variable(|| self.walker.byte())?.0,
                (_, Some(last)) => {
                    let (biased, width) = variable(|| self.walker.byte())?;
                    let len = last.saturating_add(biased).checked_sub((1 << (7 * width - 1)) - 1);
                    len.ok_or_else(misfit)?
                }
            };
            lens.push(len);
        }
        let taken = lens.iter().fold(self.walker.position(), |sum, &len| sum.saturating_add(len));
        let last = end.checked_sub(taken).ok_or_else(misfit)?;
        if lacing == FIXED && lens.first().is_some_and(|&len| len != last) {
            return Err(misfit());
        }
        lens.push(last);
        Ok(lens)
    }

    fn xiph_len(&mut self) -> Result<u64> {
        let mut len = 0;
        loop {
            let byte = self.walker.byte()?;
            len += u64::from(byte);
            if byte != 0xff {
                return Ok(len);
            }
        }
    }
}
