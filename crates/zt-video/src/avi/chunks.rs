//! Finds the chunks of a stream: by the OpenDML index, the original index, or a walk.

use std::ops::Range;

use zt_core::codec::Fields;
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::riff::{Chunk, Outline};
use crate::index::unless_damaged;
use crate::listing::{Ending, Listing, Packet, check_packet_count};

/// How many chunks of any stream are passed in search of one stream's first.
const MAX_CHUNKS_AHEAD: usize = 4096;

/// One stream of a file.
pub(super) struct Stream {
    pub(super) source: Source,
    pub(super) number: usize,
    /// The body of its `indx` chunk.
    pub(super) super_index: Vec<u8>,
    /// Whether the codec's headers tell its keyframes, so that with no index any chunk may be one.
    pub(super) marks_keyframes: bool,
}

impl Stream {
    /// Lists the chunks, the empty ones too, each with its place in the stream as its time. An
    /// index that has fewer than `expected` is not believed.
    pub(super) fn list(&self, expected: usize, context: &Context) -> Result<Listing> {
        let outline = Outline::read(&self.source, context)?;
        let mut cut = outline.cut.clone();
        let mut indexed = Packets { listed: Vec::new(), context };
        if cut.is_none() && !outline.is_open {
            match self.read_indexes(&outline, &mut indexed) {
                Err(error) if error.kind() == ErrorKind::Damaged => cut = Some(error),
                Err(error) => return Err(error),
                Ok(()) if indexed.listed.len() >= expected.max(1) => {
                    return Ok(Listing { packets: indexed.listed, ..Listing::default() });
                }
                Ok(()) => {}
            }
        }
        let mut walked = Packets { listed: Vec::new(), context };
        let mut ending = Ending::Whole;
        for list in &outline.lists {
            match self.walk(list.clone(), usize::MAX, &mut walked) {
                Ok(None) => continue,
                Ok(Some(error)) if outline.is_open && cut.is_none() => {
                    ending = Ending::Stopped(error)
                }
                Ok(Some(error)) => ending = Ending::Cut(error),
                Err(error) if error.kind() == ErrorKind::Damaged => ending = Ending::Cut(error),
                Err(error) => return Err(error),
            }
            break;
        }
        // The header's count is often too high, and only the index knows the keyframes.
        if cut.is_none() && indexed.listed.len() >= walked.listed.len().max(1) {
            return Ok(Listing { packets: indexed.listed, ..Listing::default() });
        }
        let ending = cut.map_or(ending, Ending::Cut);
        Ok(Listing { packets: walked.listed, ending, ..Listing::default() })
    }

    /// The first chunk that is not empty, if it is near the start of `list`.
    pub(super) fn first(&self, list: Range<u64>, context: &Context) -> Result<Option<Packet>> {
        let mut packets = Packets { listed: Vec::new(), context };
        unless_damaged(self.walk(list, MAX_CHUNKS_AHEAD, &mut packets))?;
        Ok(packets.listed.into_iter().find(|packet| packet.len > 0))
    }

    fn read_indexes(&self, outline: &Outline, packets: &mut Packets<'_>) -> Result<()> {
        self.read_open_dml(packets)?;
        // The original index covers the first RIFF chunk only.
        if let (true, Some(index), [list]) =
            (packets.listed.is_empty(), &outline.index, &outline.lists[..])
        {
            self.read_index(&index.read(&self.source, packets.context)?, list.start, packets)?;
        }
        Ok(())
    }

    /// Data chunks are named by two digits and a type. `pc` changes the palette.
    fn owns(&self, id: [u8; 4]) -> bool {
        let digits = [self.number / 10, self.number % 10].map(|digit| b'0' + digit as u8);
        id[..2] == digits && !matches!(&id[2..], b"pc" | b"ix")
    }

    fn read_open_dml(&self, packets: &mut Packets<'_>) -> Result<()> {
        const OF_INDEXES: u8 = 0;
        let mut fields = Fields(&self.super_index);
        match self.super_index.get(3) {
            None => return Ok(()),
            Some(&OF_INDEXES) => {}
            Some(_) => return packets.extend_from_open_dml(fields),
        }
        let count = fields.skip(4)?.u32_le()?;
        let (mut reader, mut held) = (self.source.reader(), 0);
        for mut row in fields.skip(16)?.rows(count, 16)? {
            let chunk = Chunk::next(&mut reader, &mut (row.u64_le()?..self.source.size()))?;
            let chunk = chunk.ok_or_else(|| Error::damaged("cut short: an index is missing"))?;
            held += chunk.body.end - chunk.body.start;
            packets.context.limits().check_header_bytes(held)?;
            packets.extend_from_open_dml(Fields(&chunk.read(&self.source, packets.context)?))?;
        }
        Ok(())
    }

    fn read_index(&self, index: &[u8], list_start: u64, packets: &mut Packets<'_>) -> Result<()> {
        const KEYFRAME: u32 = 0x10;
        let mut base = None;
        for mut row in index.chunks_exact(16).map(Fields) {
            let (id, flags, offset, len) =
                (row.array()?, row.u32_le()?, row.u32_le()?, row.u32_le()?);
            if !self.owns(id) {
                continue;
            }
            // Offsets count from the list's type or from the start of the file.
            let fits = |base: &u64| {
                let header = self.source.array::<8>(base + u64::from(offset));
                header
                    .is_ok_and(|header| header[..2] == id[..2] && header[4..] == len.to_le_bytes())
            };
            base = base.or_else(|| [list_start - 4, 0].into_iter().find(fits));
            let Some(base) = base else { break };
            packets.push(base + u64::from(offset) + 8, len, flags & KEYFRAME != 0)?;
        }
        Ok(())
    }

    /// Returns where the file stops, if that is inside a chunk. With a limit on the chunks to
    /// pass, it is a search, and ends at the stream's first data.
    fn walk(
        &self,
        mut span: Range<u64>,
        limit: usize,
        packets: &mut Packets<'_>,
    ) -> Result<Option<Error>> {
        let (mut reader, is_last) = (self.source.reader(), span.end == self.source.size());
        for _ in 0..limit {
            packets.context.check_interrupt()?;
            let Some(chunk) = Chunk::next(&mut reader, &mut span)? else {
                let is_cut = !span.is_empty() && is_last;
                return Ok(is_cut.then(|| Error::damaged("cut short inside the header of a chunk")));
            };
            if !chunk.id.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ') {
                return Err(Error::damaged(format!("no chunk starts at {}", chunk.body.start - 8)));
            }
            match chunk.check_within(span.end) {
                _ if chunk.is_list => span.start = chunk.body.start,
                Err(error) if is_last => return Ok(Some(error)),
                Err(error) => return Err(error),
                Ok(()) if self.owns(chunk.id) => {
                    let len = (chunk.body.end - chunk.body.start) as u32;
                    packets.push(chunk.body.start, len, self.marks_keyframes)?;
                    if len > 0 && limit < usize::MAX {
                        break;
                    }
                }
                Ok(()) => {}
            }
        }
        Ok(None)
    }
}

struct Packets<'a> {
    listed: Vec<Packet>,
    context: &'a Context,
}

impl Packets<'_> {
    fn push(&mut self, offset: u64, len: u32, is_key: bool) -> Result<()> {
        check_packet_count(self.listed.len() + 1, self.context)?;
        self.listed.push(Packet::new(offset, len, self.listed.len() as i64, is_key));
        Ok(())
    }

    fn extend_from_open_dml(&mut self, mut index: Fields<'_>) -> Result<()> {
        const NOT_KEYFRAME: u32 = 1 << 31;
        let words = index.u16_le()?.max(2);
        let count = index.skip(2)?.u32_le()?;
        let base = index.skip(4)?.u64_le()?;
        for mut row in index.skip(4)?.rows(count, 4 * usize::from(words))? {
            let (offset, len) = (base.saturating_add(row.u32_le()?.into()), row.u32_le()?);
            self.push(offset, len & !NOT_KEYFRAME, len & NOT_KEYFRAME == 0)?;
        }
        Ok(())
    }
}
