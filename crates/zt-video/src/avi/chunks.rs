//! Finds the chunks of a stream: by the OpenDML index, the original index, or a walk.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use zt_core::codec::Fields;
use zt_core::codec::Reader;
use zt_core::{Context, Error, Result, Source};

use crate::track::{Packet, check_packet_count};

/// A RIFF chunk. The body of a list starts after the list's type.
pub(super) struct Chunk {
    /// The chunk's ID, or a list's type.
    pub(super) id: [u8; 4],
    pub(super) is_list: bool,
    pub(super) body: Range<u64>,
}

impl Chunk {
    /// Reads the chunk at the start of `span`, and moves `span` past it.
    pub(super) fn next(reader: &mut Reader, span: &mut Range<u64>) -> Result<Option<Self>> {
        if span.end.saturating_sub(span.start) < 8 {
            return Ok(None);
        }
        reader.seek(SeekFrom::Start(span.start))?;
        let mut word = || {
            let mut word = [0; 4];
            reader.read_exact(&mut word).map(|()| word)
        };
        let (mut id, len) = (word()?, u32::from_le_bytes(word()?));
        let mut body = span.start + 8..span.start + 8 + u64::from(len);
        let is_list = matches!(&id, b"RIFF" | b"LIST");
        if is_list {
            id = word()?;
            // A writer that cannot seek leaves the length unset.
            let end = if len < 4 || len == u32::MAX { span.end } else { body.end };
            body = body.start + 4..end.max(body.start + 4);
        }
        span.start = body.end + u64::from(len % 2);
        Ok(Some(Self { id, is_list, body }))
    }

    pub(super) fn check_within(&self, end: u64) -> Result<()> {
        if self.body.end > end {
            return Err(Error::damaged(format!("cut short inside `{}`", self.id.escape_ascii())));
        }
        Ok(())
    }

    pub(super) fn read(&self, source: &Source, context: &Context) -> Result<zt_core::Bytes> {
        context.limits().check_header_bytes(self.body.end - self.body.start)?;
        source.bytes(self.body.start, self.body.end - self.body.start)
    }
}

/// Where the data of a file lies.
#[derive(Default)]
pub(super) struct Layout {
    /// The `movi` list of each RIFF chunk.
    lists: Vec<Range<u64>>,
    index: Option<Chunk>,
}

impl Layout {
    /// Fails if the file is cut short.
    pub(super) fn read(source: &Source, context: &Context) -> Result<Self> {
        let (mut layout, mut reader) = (Self::default(), source.reader());
        let mut file = 0..source.size();
        while let Some(riff) = Chunk::next(&mut reader, &mut file)? {
            if !riff.is_list || !riff.id.starts_with(b"AVI") {
                break;
            }
            // Some writers count the header in the length; a cut inside shows in the children.
            riff.check_within(source.size() + 8)?;
            let mut span = riff.body.start..riff.body.end.min(source.size());
            while let Some(chunk) = Chunk::next(&mut reader, &mut span)? {
                context.check_interrupt()?;
                match &chunk.id {
                    b"movi" | b"idx1" => chunk.check_within(source.size())?,
                    _ => continue,
                }
                if chunk.is_list {
                    layout.lists.push(chunk.body);
                } else {
                    layout.index = Some(chunk);
                }
            }
        }
        if layout.lists.is_empty() {
            return Err(Error::damaged("there is no `movi` list"));
        }
        Ok(layout)
    }
}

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
    /// Lists the chunks, the empty ones too, each with its place in the stream as its time.
    pub(super) fn packets(&self, context: &Context) -> Result<Vec<Packet>> {
        let layout = Layout::read(&self.source, context)?;
        let mut packets = Packets { listed: Vec::new(), context };
        self.read_open_dml(&mut packets)?;
        // The original index covers the first RIFF chunk only.
        if let (true, Some(index), [list]) =
            (packets.listed.is_empty(), &layout.index, &layout.lists[..])
        {
            self.read_index(&index.read(&self.source, context)?, list.start, &mut packets)?;
        }
        if packets.listed.is_empty() {
            layout.lists.into_iter().try_for_each(|list| self.walk(list, &mut packets))?;
        }
        Ok(packets.listed)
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

    fn walk(&self, mut span: Range<u64>, packets: &mut Packets<'_>) -> Result<()> {
        let mut reader = self.source.reader();
        while let Some(chunk) = Chunk::next(&mut reader, &mut span)? {
            packets.context.check_interrupt()?;
            chunk.check_within(span.end)?;
            if chunk.is_list {
                span.start = chunk.body.start;
            } else if self.owns(chunk.id) {
                let len = (chunk.body.end - chunk.body.start) as u32;
                packets.push(chunk.body.start, len, self.marks_keyframes)?;
            } else if !chunk.id.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ') {
                return Err(Error::damaged(format!("no chunk starts at {}", chunk.body.start - 8)));
            }
        }
        if !span.is_empty() && span.end == self.source.size() {
            return Err(Error::damaged("cut short inside the header of a chunk"));
        }
        Ok(())
    }
}

struct Packets<'a> {
    listed: Vec<Packet>,
    context: &'a Context,
}

impl Packets<'_> {
    fn push(&mut self, offset: u64, len: u32, is_key: bool) -> Result<()> {
        check_packet_count(self.listed.len() + 1, self.context)?;
        self.listed.push(Packet { offset, len, time: self.listed.len() as i64, is_key });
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
