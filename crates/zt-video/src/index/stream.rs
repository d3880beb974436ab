//! The packets of a track, with the means to read and parse them.

use std::collections::VecDeque;
use std::sync::Arc;

use once_cell::race::OnceBox;
use zt_core::{Context, Error, ErrorKind, Result, Source};

use crate::bitstream::mpeg::plane_offsets;
use crate::bitstream::{Access, Extent, Header, Parser};
use crate::listing::{Packet, check_packet_count};
use crate::track::Coding;

/// Enough for the first slice header of nearly every packet.
const HEAD_LEN: u32 = 256;

/// More than a container puts between two packets that follow one another.
const MAX_HEADER_LEN: u64 = 16;

/// More than the frames that reordering can put after one that is still to come.
const TAIL_LEN: usize = 40;

/// `None` if the bytes are at fault, so that only the frames that need them fail, when decoded.
pub(crate) fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_panic() => Err(error),
        Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// What the headers of all packets tell.
pub(crate) struct Survey {
    /// Whether each makes a frame.
    pub(crate) shows: Vec<bool>,
    /// How many of the last frames would have others before them, had the stream gone on.
    pub(crate) unsure: usize,
}

pub(crate) struct Stream {
    source: Source,
    /// The same bytes, behind the container's checksums.
    checked: Source,
    pub(crate) coding: Arc<Coding>,
    /// In decoding order.
    pub(crate) packets: Vec<Packet>,
    parser: OnceBox<Parser>,
}

impl Stream {
    /// Drops empty packets: they only say that the frame before lasts longer.
    pub(crate) fn new(
        source: Source,
        checked: Source,
        coding: Arc<Coding>,
        mut packets: Vec<Packet>,
    ) -> Self {
        packets.retain(|packet| packet.len > 0 || packet.is_lost || !coding.stripped.is_empty());
        Self { source, checked, coding, packets, parser: OnceBox::new() }
    }

    /// Replaces `bytes` with a packet that is to be decoded.
    pub(crate) fn read_checked(&self, packet: usize, bytes: &mut Vec<u8>) -> Result<()> {
        self.read_from(&self.checked, packet, u32::MAX, bytes)?;
        // Zeros at the end of a packet pass for padding, and often decode. Not so if they run on
        // into the next packet, which no codec that is parsed here starts with.
        if bytes.ends_with(&[0; 2])
            && !self.parser()?.is_opaque()
            && let (own, Some(next)) = (&self.packets[packet], self.packets.get(packet + 1))
            && next.offset.wrapping_sub(own.offset + u64::from(own.len)) <= MAX_HEADER_LEN
            && next.len >= 8
            && self.coding.stripped.is_empty()
            && unless_damaged(self.source.array(next.offset))? == Some([0; 8])
        {
            return Err(Error::damaged("it ends in a hole of zeros"));
        }
        Ok(())
    }

    fn read(&self, packet: usize, bytes: &mut Vec<u8>) -> Result<()> {
        self.read_from(&self.source, packet, u32::MAX, bytes)
    }

    fn read_from(
        &self,
        source: &Source,
        packet: usize,
        max_len: u32,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let (Packet { offset, len, is_lost, .. }, stripped) =
            (self.packets[packet], &self.coding.stripped);
        bytes.clone_from(stripped);
        if is_lost {
            return Err(Error::damaged("it lies in a damaged part of the file"));
        }
        let stored = source.slice(offset, len.min(max_len).into())?;
        bytes.resize(stripped.len() + stored.size() as usize, 0);
        stored.read_at(0, &mut bytes[stripped.len()..])
    }

    /// A parser that can start at any keyframe.
    pub(crate) fn parser(&self) -> Result<&Parser> {
        if let Some(parser) = self.parser.get() {
            return Ok(parser);
        }
        let (mut parser, mut bytes) = (Parser::new(&self.coding)?, Vec::new());
        let first_key = self.packets.iter().position(|packet| packet.is_key).filter(|&key| key > 0);
        for packet in (0..self.packets.len().min(1)).chain(first_key) {
            unless_damaged(self.read(packet, &mut bytes).and_then(|()| parser.learn(&bytes)))?;
        }
        Ok(self.parser.get_or_init(|| Box::new(parser)))
    }

    /// Parses a packet, reading as little of it as will do.
    pub(super) fn header(&self, parser: &mut Parser, packet: usize) -> Result<Header> {
        let mut bytes = Vec::new();
        if self.packets[packet].len > HEAD_LEN && parser.reads_heads() {
            self.read_from(&self.source, packet, HEAD_LEN, &mut bytes)?;
            if let Ok(header @ Header { shows: true, .. }) = parser.parse(&bytes, Extent::Head) {
                return Ok(header);
            }
        }
        self.read(packet, &mut bytes)?;
        parser.parse(&bytes, Extent::Whole)
    }

    /// Whether decoding can start at a packet. A damaged one counts if the container says so,
    /// which keeps the damage from the packets before it.
    pub(super) fn access(&self, packet: usize) -> Result<Access> {
        let header = unless_damaged(self.header(&mut self.parser()?.clone(), packet))?;
        Ok(match header.map_or(Access::Unknown, |header| header.access) {
            Access::Unknown if self.packets[packet].is_key => Access::Open,
            Access::Unknown => Access::No,
            access => access,
        })
    }

    /// Drops the packets before the first keyframe: a stream that was cut has no pictures for them.
    pub(crate) fn start_at_keyframe(&mut self, context: &Context) -> Result<()> {
        for packet in 0..self.packets.len() {
            context.check_interrupt()?;
            if self.access(packet)? != Access::No {
                if packet > 0 {
                    context.remark(format_args!(
                        "{packet} packets before the first keyframe give no frame"
                    ));
                }
                self.packets.drain(..packet);
                break;
            }
        }
        Ok(())
    }

    /// Parses every packet. A damaged one is taken to make a frame, so that none goes missing
    /// unnoticed.
    pub(crate) fn examine(&self, context: &Context) -> Result<Survey> {
        let (mut parser, mut shows, mut tail) =
            (self.parser()?.clone(), Vec::new(), VecDeque::new());
        for packet in 0..self.packets.len() {
            context.check_interrupt()?;
            let header = unless_damaged(self.header(&mut parser, packet))?;
            shows.push(header.is_none_or(|header| header.shows));
            tail.extend(header.filter(|header| header.shows).map(|header| header.order));
            if tail.len() > TAIL_LEN {
                tail.pop_front();
            }
        }
        let tail = tail.make_contiguous();
        tail.sort_unstable();
        Ok(Survey { shows, unsure: parser.unsure(tail) })
    }

    /// Undoes DivX's packed bitstream, in which a B picture shares the packet of the picture before
    /// it, and a later packet that makes no frame holds its place in time.
    pub(crate) fn unpack_mpeg4(&mut self, shows: &[bool], context: &Context) -> Result<()> {
        let (mut unpacked, mut times) = (Vec::<Packet>::new(), Vec::new());
        let (mut bytes, mut is_owed) = (Vec::new(), false);
        for (number, (&packet, &shows)) in self.packets.iter().zip(shows).enumerate() {
            context.check_interrupt()?;
            unless_damaged(self.read(number, &mut bytes))?;
            let second = plane_offsets(&bytes).nth(1);
            let second = second.and_then(|at| at.checked_sub(self.coding.stripped.len()));
            if let Some(at) = second.map(|at| at as u32).filter(|&at| at < packet.len) {
                times.extend(is_owed.then_some(packet.time));
                let (offset, len) = (packet.offset + u64::from(at), packet.len - at);
                unpacked.push(Packet { len: at, ..packet });
                unpacked.push(Packet { offset, len, is_key: false, ..packet });
                check_packet_count(unpacked.len(), context)?;
                is_owed = true;
            } else if shows || (!is_owed && packet.len > 1) {
                unpacked.push(packet);
            } else if !std::mem::take(&mut is_owed) {
                continue;
            }
            times.push(packet.time);
        }
        // A last B picture whose place was cut off is never shown.
        unpacked.truncate(times.len());
        unpacked.iter_mut().zip(times).for_each(|(packet, time)| packet.time = time);
        self.packets = unpacked;
        Ok(())
    }
}
