//! A cursor over a source.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use crate::{Bytes, Source};

const FIRST_FILL: usize = 4 << 10;
const LARGEST_FILL: usize = 256 << 10;

/// A buffered [`Read`] and [`Seek`] over a [`Source`].
///
/// It reads little after a seek and more as long as reading stays sequential, so it suits both
/// hopping between headers and streaming. A source in memory is lent, not copied.
#[derive(Clone, Debug)]
pub struct Reader {
    source: Source,
    shared: Option<Bytes>,
    buffer: Vec<u8>,
    buffer_start: u64,
    position: u64,
}

impl Source {
    /// A buffered cursor at the start, for codecs that read through [`std::io`].
    pub fn reader(&self) -> Reader {
        Reader {
            shared: self.share(0, self.size()),
            source: self.clone(),
            buffer: Vec::new(),
            buffer_start: 0,
            position: 0,
        }
    }
}

impl Reader {
    /// The offset of the next byte.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// How many bytes lie after the position.
    pub fn remaining(&self) -> u64 {
        self.source.size().saturating_sub(self.position)
    }

    #[inline]
    fn buffered(&self) -> &[u8] {
        let window = self.shared.as_deref().unwrap_or(&self.buffer);
        let skip = self
            .position
            .checked_sub(self.buffer_start)
            .and_then(|skip| usize::try_from(skip).ok());
        skip.and_then(|skip| window.get(skip..)).unwrap_or_default()
    }

    fn clamp(&self, len: usize) -> usize {
        self.remaining().min(len as u64) as usize
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffered().is_empty() && self.remaining() > 0 {
            let sequential = self.position == self.buffer_start + self.buffer.len() as u64;
            let len = match self.source.held(self.position) {
                Some(held) => held.len(),
                None if sequential => (self.buffer.len() * 2).clamp(FIRST_FILL, LARGEST_FILL),
                None => FIRST_FILL,
            };
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.resize(self.clamp(len), 0);
            self.source.read_at(self.position, &mut buffer)?;
            (self.buffer, self.buffer_start) = (buffer, self.position);
        }
        Ok(self.buffered())
    }

    fn consume(&mut self, len: usize) {
        self.position += len as u64;
    }
}

impl Read for Reader {
    #[inline]
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let (mut len, mut buffered) = (self.clamp(output.len()), self.buffered());
        if !buffered.is_empty() {
            len = buffered.read(output)?;
        } else if len >= FIRST_FILL.max(self.buffer.len()) {
            self.source.read_at(self.position, &mut output[..len])?;
        } else if len > 0 {
            len = self.fill_buf()?.read(output)?;
        }
        self.consume(len);
        Ok(len)
    }
}

impl Seek for Reader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.source.size().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position =
            position.ok_or_else(|| crate::Error::damaged("an offset points outside the file"))?;
        Ok(self.position)
    }
}
