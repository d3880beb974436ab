//! Goes from chunk to chunk, and reads of each only what is asked for (PNG, 5.3).

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use crc32fast::Hasher;
use png::chunk::{ChunkType, IDAT, IEND, PLTE, acTL, fcTL, fdAT, tRNS};
use zt_core::{Context, Error, Result, Source};

pub(crate) const SIGNATURE: [u8; 8] = *b"\x89PNG\r\n\x1a\n";

/// A chunk's length and type before its data, and its CRC after.
const FRAMING_LEN: u64 = 12;

/// The chunks after the first that the array depends on.
const VITAL: [ChunkType; 6] = [IDAT, fdAT, fcTL, acTL, PLTE, tRNS];

/// As a reader, it gives the data of the chunk that it stands in.
pub(crate) struct Chunks<R> {
    input: R,
    kind: ChunkType,
    offset: u64,
    next_offset: u64,
    /// How much of the data is still to be read, and the CRC of what has been.
    left: usize,
    crc: Hasher,
}

impl<R: BufRead + Seek> Chunks<R> {
    pub(crate) fn new(mut input: R) -> Result<Self> {
        let mut signature = [0; 8];
        input.read_exact(&mut signature)?;
        if signature != SIGNATURE {
            return Err(Error::damaged("it does not start with PNG's signature"));
        }
        Ok(Self::at(input, SIGNATURE.len() as u64))
    }

    /// Stands before the chunk at `offset`.
    pub(crate) fn at(input: R, offset: u64) -> Self {
        Self { input, kind: IEND, offset, next_offset: offset, left: 0, crc: Hasher::new() }
    }

    /// Where this chunk starts.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// Where this chunk ends, by the length that it states.
    pub(crate) fn end(&self) -> u64 {
        self.next_offset
    }

    /// Moves to the next chunk and returns its type, or `None` at the end chunk.
    pub(crate) fn advance(&mut self) -> Result<Option<ChunkType>> {
        let (mut len, mut kind) = ([0; 4], [0; 4]);
        self.offset = self.next_offset;
        self.input.seek(SeekFrom::Start(self.offset))?;
        self.input.read_exact(&mut len)?;
        self.input.read_exact(&mut kind)?;
        if !kind.iter().all(u8::is_ascii_alphanumeric) {
            return Err(Error::damaged(format!("there is no chunk at offset {}", self.offset)));
        }
        (self.kind, self.left) = (ChunkType(kind), u32::from_be_bytes(len) as usize);
        self.next_offset += self.left as u64 + FRAMING_LEN;
        self.crc.reset();
        Ok(Some(self.kind).filter(|kind| *kind != IEND))
    }

    /// No more than the next `max_len` bytes of the chunk's data.
    pub(crate) fn data(&mut self, max_len: usize) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        self.take(max_len as u64).read_to_end(&mut data)?;
        Ok(data)
    }

    /// Reads to the end of the chunk, and returns the damage that its CRC shows, if any.
    pub(crate) fn damage(&mut self) -> Result<Option<Error>> {
        let stated = self.stated_crc()?;
        Ok((self.crc_as(self.kind) != stated).then(|| self.wrong_crc(self.kind)))
    }

    /// As [`damage`](Self::damage), for a chunk that the array does not depend on: a wrong CRC is
    /// only a remark, unless it is right for a vital chunk, whose type must have been garbled.
    pub(crate) fn pass(&mut self, context: &Context) -> Result<Option<Error>> {
        let stated = self.stated_crc()?;
        if self.crc_as(self.kind) == stated {
            return Ok(None);
        }
        let garbled = VITAL.into_iter().find(|&kind| self.crc_as(kind) == stated);
        if garbled.is_none() {
            context.remark(self.wrong_crc(self.kind).message());
        }
        Ok(garbled.map(|kind| self.wrong_crc(kind)))
    }

    fn stated_crc(&mut self) -> Result<u32> {
        while self.left > 0 {
            let len = self.fill_buf()?.len();
            self.consume(len);
        }
        let mut stated = [0; 4];
        self.input.read_exact(&mut stated)?;
        Ok(u32::from_be_bytes(stated))
    }

    fn crc_as(&self, kind: ChunkType) -> u32 {
        let mut crc = Hasher::new();
        crc.update(&kind.0);
        crc.combine(&self.crc);
        crc.finalize()
    }

    fn wrong_crc(&self, kind: ChunkType) -> Error {
        Error::damaged(format!(
            "the {} chunk at offset {} has a wrong CRC",
            name(kind),
            self.offset
        ))
    }
}

impl<R: BufRead> BufRead for Chunks<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let buffered = self.input.fill_buf()?;
        if buffered.is_empty() && self.left > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(&buffered[..buffered.len().min(self.left)])
    }

    fn consume(&mut self, len: usize) {
        // The bytes were lent a moment ago, so asking for them again reads nothing.
        if let Some(consumed) = self.input.fill_buf().ok().and_then(|lent| lent.get(..len)) {
            self.crc.update(consumed);
        }
        self.input.consume(len);
        self.left -= len;
    }
}

impl<R: BufRead> Read for Chunks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}

pub(crate) fn name(kind: ChunkType) -> String {
    String::from_utf8_lossy(&kind.0).into_owned()
}

/// Whether an animation control chunk precedes the pixels. `head` is the start of `source`.
pub(crate) fn is_animated(head: &[u8], source: &Source) -> bool {
    fn search(input: impl BufRead + Seek) -> Result<bool> {
        let mut chunks = Chunks::new(input)?;
        while let Some(kind) = chunks.advance()?.filter(|kind| *kind != IDAT) {
            if kind == acTL {
                return Ok(true);
            }
        }
        Ok(false)
    }
    search(Cursor::new(head)).or_else(|_| search(source.reader())).unwrap_or(false)
}
