//! Files that are a list of chunks, each with a name and a size: WAV, W64, AIFF and CAF.

use zt_core::{ByteOrder, Context, Result, Source};

use crate::ahead::ReadAhead;
use crate::id3;
use crate::number::number;

/// What a size of 32 bits wraps at.
const WRAP: u64 = 1 << 32;

/// Writers that cannot seek state a size of about 2 GB or more.
const MIN_PLACEHOLDER: u64 = 2_000_000_000;

/// Fewer stray bytes than this after the samples are not taken for more of them.
const MIN_LOST_BYTES: u64 = 1 << 10;

/// How a format lays out the header of a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// Only the first four bytes of a longer name are looked at.
    pub(crate) name_len: u64,
    pub(crate) size_len: u64,
    pub(crate) order: ByteOrder,
    /// Chunks are padded to a multiple of this.
    pub(crate) alignment: u64,
    pub(crate) counts_header: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub(crate) name: [u8; 4],
    /// Where the body starts, and its stated size.
    pub(crate) body: u64,
    pub(crate) size: u64,
}

/// Walks to the end of the file, whatever its header says: that size is often wrong.
pub(crate) struct Chunks<'a> {
    source: &'a Source,
    ahead: ReadAhead,
    dialect: Dialect,
    offset: u64,
    /// Where the samples end, once they have been passed.
    samples_end: Option<u64>,
    context: &'a Context,
}

impl<'a> Chunks<'a> {
    pub(crate) fn new(
        source: &'a Source,
        dialect: Dialect,
        start: u64,
        context: &'a Context,
    ) -> Self {
        let ahead = ReadAhead::new(source);
        Self { source, ahead, dialect, offset: start, samples_end: None, context }
    }

    fn header_at(&mut self, offset: u64) -> Result<Option<Chunk>> {
        let Dialect { name_len, size_len, order, counts_header, .. } = self.dialect;
        let len = name_len + size_len;
        let header = self.ahead.up_to(offset, len)?;
        let Some(&name) = header.first_chunk().filter(|_| header.len() as u64 == len) else {
            return Ok(None);
        };
        let size = number(&header[name_len as usize..], order);
        let size = if counts_header { size.saturating_sub(len) } else { size };
        Ok(Some(Chunk { name, body: offset + len, size }))
    }

    /// Whether a whole chunk with a readable name starts at `offset`.
    fn is_chunk(&mut self, offset: u64) -> Result<bool> {
        Ok(self.header_at(offset)?.is_some_and(|chunk| {
            chunk.name.iter().all(|byte| (b' '..=b'~').contains(byte))
                && chunk.size <= self.source.size() - chunk.body
        }))
    }

    /// Makes the walk go on after a body of `size` bytes.
    fn pass(&mut self, body: u64, size: u64) -> Result<()> {
        let (end, alignment) = (body.saturating_add(size), self.dialect.alignment);
        let padding = (alignment - size % alignment) % alignment;
        // Some writers leave out the padding.
        let is_padded =
            padding > 0 && (self.ahead.array(end)? == Some([0]) || !self.is_chunk(end)?);
        self.offset = end.saturating_add(if is_padded { padding } else { 0 });
        Ok(())
    }

    /// The next chunk. After the samples, anything that is not a chunk ends the walk and is reported.
    pub(crate) fn next(&mut self) -> Result<Option<Chunk>> {
        self.context.check_interrupt()?;
        let offset = self.offset;
        let chunk = self.header_at(offset)?;
        if self.samples_end.is_some() {
            if chunk
                .is_some_and(|chunk| matches!(&chunk.name, b"RIFF" | b"riff" | b"FORM" | b"caff"))
            {
                return self
                    .context
                    .warn("another file is joined on, and is not read")
                    .map(|()| None);
            }
            if !self.is_chunk(offset)? {
                let follows_samples = self.samples_end == Some(offset);
                return report_rest(self.source, offset, follows_samples, self.context)
                    .map(|()| None);
            }
        }
        if let Some(chunk) = chunk {
            self.pass(chunk.body, chunk.size)?;
        }
        Ok(chunk)
    }

    /// The start of a chunk's body, up to `max_len` bytes.
    pub(crate) fn head(&mut self, chunk: Chunk, max_len: u64) -> Result<&[u8]> {
        self.ahead.up_to(chunk.body, chunk.size.min(max_len))
    }

    /// As much of a chunk's body as is there.
    pub(crate) fn body(&self, chunk: Chunk) -> Result<Source> {
        self.source.slice(chunk.body, chunk.size.min(self.source.size() - chunk.body))
    }

    /// Takes `chunk`, which was the last one, to hold the samples. Returns its true size, or
    /// `None` if it states none and runs to the end of the file.
    pub(crate) fn take_samples(&mut self, chunk: Chunk) -> Result<Option<u64>> {
        let Chunk { body, size, .. } = chunk;
        let left = self.source.size() - body;
        let size = match size {
            0 if !self.is_chunk(body)? => None,
            // CAF's -1, and what FFmpeg puts in a W64 that it streams.
            _ if size > 1 << 62 => None,
            _ if self.dialect.size_len > 4 => Some(size),
            _ if size > left => (!is_placeholder(size, self.context)?).then_some(size),
            _ => self.unwrapped(body, size, left)?,
        };
        self.take_exactly(body, size)
    }

    /// As [`take_samples`](Self::take_samples), for a `size` that is beyond doubt.
    pub(crate) fn take_exactly(&mut self, body: u64, size: Option<u64>) -> Result<Option<u64>> {
        self.pass(body, size.unwrap_or(self.source.size() - body))?;
        self.samples_end = Some(self.offset);
        Ok(size)
    }

    /// For a `size` of 32 bits that the file has room for: whether the samples end there, or a
    /// multiple of 4 GiB later, or have outgrown a placeholder.
    fn unwrapped(&mut self, body: u64, size: u64, left: u64) -> Result<Option<u64>> {
        let longest = size + (left - size) / WRAP * WRAP;
        for size in [longest, size] {
            self.pass(body, size)?;
            if self.source.size().saturating_sub(self.offset) < MIN_LOST_BYTES
                || self.is_chunk(self.offset)?
            {
                if size >= WRAP {
                    self.context.remark("the size of the samples has wrapped past 4 GiB");
                }
                return Ok(Some(size));
            }
        }
        if left >= WRAP && size < MIN_PLACEHOLDER {
            self.context
                .warn("the size of the samples has wrapped past 4 GiB, and their end is missing")?;
            return Ok(None);
        }
        Ok((!is_placeholder(size, self.context)?).then_some(size))
    }
}

/// Whether a size that does not fit the file stands for an unknown one, which is then reported.
pub(crate) fn is_placeholder(size: u64, context: &Context) -> Result<bool> {
    if size < MIN_PLACEHOLDER {
        return Ok(false);
    }
    // Writers take a limit or a round number, less their headers or rounded to whole samples.
    let is_near = |unit: u64, slack: u64| (size % unit).min(unit - size % unit) <= slack;
    if is_near(1 << 31, 1 << 25) || is_near(1 << 28, 1 << 12) || is_near(100_000_000, 1 << 12) {
        context.remark("the size of the samples is a placeholder, so they are read to the end");
    } else {
        context.warn(format_args!(
            "the file does not have the {size} bytes of samples that it states; those that are there are read"
        ))?;
    }
    Ok(true)
}

/// Reports the bytes from `offset` on, which no header accounts for. Right after the samples they
/// may be more of them, from a recorder that stopped before it could update the header.
pub(crate) fn report_rest(
    source: &Source,
    offset: u64,
    follows_samples: bool,
    context: &Context,
) -> Result<()> {
    let left = source.size().saturating_sub(offset);
    if left == 0 {
        return Ok(());
    }
    let head = source.bytes(offset, left.min(64 << 10))?;
    let is_tag = id3::tag_len(&head).is_some();
    let is_padding = head.len() as u64 == left && head.iter().all(|&byte| byte == 0);
    if follows_samples && left >= MIN_LOST_BYTES && !is_tag && !is_padding {
        return context.warn(format_args!(
            "{left} bytes follow the stated end of the samples; they may be more, and are not read"
        ));
    }
    context.remark(format_args!("{left} bytes at the end are not audio"));
    Ok(())
}
