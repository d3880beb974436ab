//! Joins the pieces of a track, which a container scatters, into one source.

use zt_core::{ReadAt, Result, Source};

/// Ranges of a source, in the order in which they are to be read.
#[derive(Debug, Default)]
pub(crate) struct Spans {
    /// Where each range starts among the joined bytes, and in the source.
    starts: Vec<(u64, u64)>,
    len: u64,
    next_offset: u64,
}

impl Spans {
    pub(crate) fn push(&mut self, offset: u64, len: u64) {
        if len == 0 {
            return;
        }
        if self.starts.is_empty() || offset != self.next_offset {
            self.starts.push((self.len, offset));
        }
        self.len = self.len.saturating_add(len);
        self.next_offset = offset.saturating_add(len);
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Drops all from the first byte that lies beyond `size`, and says whether there was one.
    /// Ranges that overlap may add up to no more than `size` either.
    pub(crate) fn cut_to(&mut self, size: u64) -> bool {
        let mut len = self.len.min(size);
        for (number, &(start, offset)) in self.starts.iter().enumerate() {
            let end = self.starts.get(number + 1).map_or(self.len, |next| next.0);
            if offset.saturating_add(end - start) > size {
                len = len.min(start + size.saturating_sub(offset));
                break;
            }
        }
        self.starts.retain(|&(start, _)| start < len);
        std::mem::replace(&mut self.len, len) > len
    }

    /// The place among the joined bytes of the first one at `offset` or later. The ranges must ascend.
    pub(crate) fn joined_offset(&self, offset: u64) -> u64 {
        let after = self.starts.partition_point(|&(_, start)| start <= offset);
        let end = self.starts.get(after).map_or(self.len, |next| next.0);
        match after.checked_sub(1).map(|span| self.starts[span]) {
            Some((start, span_offset)) => end.min(start + (offset - span_offset)),
            None => 0,
        }
    }

    /// The ranges must lie within `source`.
    pub(crate) fn join(self, source: &Source) -> Result<Source> {
        match self.starts[..] {
            [] => source.slice(0, 0),
            [(_, offset)] => source.slice(offset, self.len),
            _ => Ok(Source::from_reader(Joined { spans: self, source: source.clone() })),
        }
    }
}

struct Joined {
    spans: Spans,
    source: Source,
}

impl ReadAt for Joined {
    fn size(&self) -> u64 {
        self.spans.len
    }

    fn read_at(&self, mut position: u64, mut buffer: &mut [u8]) -> Result<()> {
        let starts = &self.spans.starts;
        let mut span = starts.partition_point(|&(start, _)| start <= position) - 1;
        while !buffer.is_empty() {
            let (start, offset) = starts[span];
            let end = starts.get(span + 1).map_or(self.spans.len, |next| next.0);
            let len = (end - position).min(buffer.len() as u64);
            let (part, rest) = buffer.split_at_mut(len as usize);
            self.source.read_at(offset + (position - start), part)?;
            (buffer, position, span) = (rest, position + len, span + 1);
        }
        Ok(())
    }
}
