//! The clusters of a segment, and the blocks in them (RFC 9559, section 10).

use std::ops::ControlFlow;

use zt_core::{Context, Error, Result, Source};

use super::ebml::{self, Element, Walker, variable};
use crate::track::{Packet, check_packet_count};

const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;
const BLOCK_GROUP: u32 = 0xa0;
const BLOCK: u32 = 0xa1;
const REFERENCE_BLOCK: u32 = 0xfb;
const DISCARD_PADDING: u32 = 0x75a2;

/// The body of a file's first segment.
#[derive(Clone)]
pub(super) struct Segment {
    pub(super) source: Source,
    pub(super) element: Element,
}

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
}

impl Segment {
    /// Calls `visit` on each child of the segment, and on the end of its body.
    pub(super) fn walk(
        &self,
        context: &Context,
        mut visit: impl FnMut(&mut Walker, Element, u64) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let size = self.source.size();
        let end = self.element.len.map_or(size, |len| self.element.start + len);
        let mut walker = Walker::new(&self.source);
        let mut offset = self.element.start;
        while offset < end {
            context.check_interrupt()?;
            let element = walker.element(offset)?;
            if matches!(element.id, ebml::HEADER | ebml::SEGMENT) {
                return Err(Error::unsupported("several Matroska streams are joined; remux them"));
            }
            offset = match element {
                Element { id: ebml::CLUSTER, len: None, start } => {
                    open_cluster_end(&mut walker, start, end.min(size))?
                }
                _ => element.end_within(end.min(size))?,
            };
            if visit(&mut walker, element, offset)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Lists a track's frames, up to the cluster in which there are `enough`.
    pub(super) fn blocks(
        &self,
        wanted: Wanted,
        enough: usize,
        context: &Context,
    ) -> Result<Blocks> {
        let mut blocks = Blocks::default();
        self.walk(context, |walker, element, end| {
            if element.id == ebml::CLUSTER {
                let cluster = Cluster { walker, wanted, time: 0, blocks: &mut blocks, context };
                cluster.read(element.start, end)?;
            }
            let is_done = blocks.packets.len() >= enough;
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(blocks)
    }

    /// Checks that the segment is whole and that every CRC at its top level holds, and tells
    /// whether every cluster has one.
    pub(super) fn check(&self, context: &Context) -> Result<bool> {
        let mut is_covered = true;
        self.walk(context, |walker, element, end| {
            let has_children = element.is_top_level() && element.start < end;
            let first = has_children.then(|| walker.element(element.start)).transpose()?;
            match first.filter(|first| first.id == ebml::CRC && first.len == Some(4)) {
                Some(crc) => self.check_crc(&crc, end)?,
                None => is_covered &= element.id != ebml::CLUSTER,
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(is_covered)
    }

    fn check_crc(&self, crc: &Element, end: u64) -> Result<()> {
        const PIECE: u64 = 1 << 18;
        let mut hasher = crc32fast::Hasher::new();
        for offset in (crc.end_within(end)?..end).step_by(PIECE as usize) {
            hasher.update(&self.source.bytes(offset, PIECE.min(end - offset))?);
        }
        if hasher.finalize().to_le_bytes() != self.source.array(crc.start)? {
            return Err(Error::damaged(format!("the CRC at offset {} does not match", crc.start)));
        }
        Ok(())
    }
}

/// A cluster of unknown length lasts until an element that cannot be its child.
fn open_cluster_end(walker: &mut Walker, mut offset: u64, limit: u64) -> Result<u64> {
    while offset < limit {
        let element = walker.element(offset)?;
        if element.is_top_level() {
            break;
        }
        offset = element.end_within(limit)?;
    }
    Ok(offset)
}

struct Cluster<'a> {
    walker: &'a mut Walker,
    wanted: Wanted,
    time: i64,
    blocks: &'a mut Blocks,
    context: &'a Context,
}

impl Cluster<'_> {
    fn read(mut self, mut offset: u64, end: u64) -> Result<()> {
        while offset < end {
            let element = self.walker.element(offset)?;
            offset = element.end_within(end)?;
            match element.id {
                TIMESTAMP => self.time = self.walker.uint(&element)?.cast_signed(),
                SIMPLE_BLOCK => self.read_block(offset)?,
                BLOCK_GROUP => self.read_group(element.start, offset)?,
                _ => {}
            }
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
            self.blocks.packets.push(Packet {
                offset,
                len: u32::try_from(len).map_err(|_| Error::unsupported("a block is over 4 GiB"))?,
                time: self.time.saturating_add(delay),
                is_key: flags & 0x80 != 0 && lace == 0,
            });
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
