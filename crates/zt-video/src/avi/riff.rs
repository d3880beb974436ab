//! RIFF chunks, and where a file keeps its data.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use zt_core::codec::Reader;
use zt_core::{Context, Error, ErrorKind, Result, Source};

/// A RIFF chunk. The body of a list starts after the list's type.
pub(super) struct Chunk {
    /// The chunk's ID, or a list's type.
    pub(super) id: [u8; 4],
    pub(super) is_list: bool,
    /// Whether it is a list of no stated length.
    pub(super) is_open: bool,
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
        // A writer that cannot seek, or that was stopped, leaves the length unset.
        let is_open = is_list && (len < 4 || len == u32::MAX);
        if is_list {
            if span.end - span.start < 12 {
                return Ok(None);
            }
            id = word()?;
            let end = if is_open { span.end } else { body.end };
            body = body.start + 4..end.max(body.start + 4);
        }
        span.start = body.end + u64::from(len % 2);
        Ok(Some(Self { id, is_list, is_open, body }))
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

/// The top levels of a file.
#[derive(Default)]
pub(super) struct Outline {
    /// The `movi` list of each RIFF chunk, as far as the file goes.
    pub(super) lists: Vec<Range<u64>>,
    pub(super) index: Option<Chunk>,
    /// Whether the last list's length was never filled in. Nor is it in any index then.
    pub(super) is_open: bool,
    /// Why data is known to be missing at the end.
    pub(super) cut: Option<Error>,
}

impl Outline {
    /// Also tells `context` of what is left unread.
    pub(super) fn read(source: &Source, context: &Context) -> Result<Self> {
        let (mut outline, mut reader) = (Self::default(), source.reader());
        let mut file = 0..source.size();
        while !file.is_empty() {
            let start = file.start;
            match source.array::<12>(start) {
                Ok([b'R', b'I', b'F', b'F', .., b'A', b'V', b'I', b' ']) if start > 0 => {
                    context.warn(format_args!(
                        "a second movie starts at byte {start} and is not read; split the file there"
                    ))?;
                    break;
                }
                Ok([b'R', b'I', b'F', b'F', .., b'A', b'V', b'I', _]) => {}
                Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                _ => {
                    context.remark(format_args!(
                        "{} bytes after the movie are not read",
                        file.end - start
                    ));
                    break;
                }
            }
            let Some(riff) = Chunk::next(&mut reader, &mut file)? else { break };
            outline.add(&riff, source, context)?;
        }
        if outline.lists.is_empty() {
            return Err(outline.cut.unwrap_or_else(|| Error::damaged("there is no `movi` list")));
        }
        Ok(outline)
    }

    fn add(&mut self, riff: &Chunk, source: &Source, context: &Context) -> Result<()> {
        let (size, earlier) = (source.size(), self.lists.len());
        let (mut reader, mut span) = (source.reader(), riff.body.start..riff.body.end.min(size));
        while let Some(chunk) = Chunk::next(&mut reader, &mut span)? {
            context.check_interrupt()?;
            match (&chunk.id, chunk.check_within(size)) {
                (b"movi", outcome) if chunk.is_list => {
                    self.is_open = chunk.is_open;
                    self.cut =
                        outcome.err().or(riff.check_within(size).err().filter(|_| chunk.is_open));
                    self.lists.push(chunk.body.start..chunk.body.end.min(size));
                }
                (b"idx1", Ok(())) => self.index = Some(chunk),
                _ => {}
            }
        }
        // Some writers count the header in the length.
        match riff.check_within(size + 8) {
            Err(error) if self.lists.len() == earlier => self.cut = Some(error),
            Err(_) if self.cut.is_none() => {
                context.remark("cut short after its frames, in the index")
            }
            _ => {}
        }
        Ok(())
    }
}
