//! Hops from chunk to chunk without reading what they hold (PNG, 5.3).

use std::io::{Cursor, Read, Seek, SeekFrom};

use png::chunk::{ChunkType, IDAT, IEND, acTL};
use zt_core::{Error, Result, Source};

pub(crate) const SIGNATURE: [u8; 8] = *b"\x89PNG\r\n\x1a\n";

/// A chunk's length and type before its data, and its CRC after.
const FRAMING_LEN: u64 = 12;

pub(crate) struct Chunks<R> {
    input: R,
    next_offset: u64,
    data_len: usize,
}

impl<R: Read + Seek> Chunks<R> {
    pub(crate) fn new(mut input: R) -> Result<Self> {
        let mut signature = [0; 8];
        input.read_exact(&mut signature)?;
        if signature != SIGNATURE {
            return Err(Error::damaged("it does not start with PNG's signature"));
        }
        Ok(Self { input, next_offset: SIGNATURE.len() as u64, data_len: 0 })
    }

    /// Moves to the next chunk and returns its type, or `None` at the end chunk.
    pub(crate) fn advance(&mut self) -> Result<Option<ChunkType>> {
        let (mut len, mut kind) = ([0; 4], [0; 4]);
        self.input.seek(SeekFrom::Start(self.next_offset))?;
        self.input.read_exact(&mut len)?;
        self.input.read_exact(&mut kind)?;
        if !kind.iter().all(u8::is_ascii_alphanumeric) {
            return Err(Error::damaged(format!(
                "there is no chunk at offset {}",
                self.next_offset
            )));
        }
        self.data_len = u32::from_be_bytes(len) as usize;
        self.next_offset += self.data_len as u64 + FRAMING_LEN;
        Ok(Some(ChunkType(kind)).filter(|kind| *kind != IEND))
    }

    /// No more than the first `most` bytes of the chunk's data. Its CRC is left to the decoder.
    pub(crate) fn data(&mut self, most: usize) -> Result<Vec<u8>> {
        let mut data = vec![0; self.data_len.min(most)];
        self.input.read_exact(&mut data)?;
        Ok(data)
    }
}

/// Whether an animation control chunk precedes the pixels. `head` is the start of `source`.
pub(crate) fn is_animated(head: &[u8], source: &Source) -> bool {
    fn search(input: impl Read + Seek) -> Result<bool> {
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
