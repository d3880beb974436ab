//! Gets ranges of a layout's bytes, hashing them on the way if a checksum is due.

use std::io::{self, Read};

use crate::checksum::Running;
use crate::layout::Storage;
use crate::{Bytes, Context, Error, Result, Source};

/// Bytes are hashed in blocks that are still in the cache from being copied.
const BLOCK: usize = 256 << 10;

/// The share of one thread in a large copy.
const PART: usize = 8 << 20;

pub(super) struct Fetcher {
    storage: Storage,
    /// The open stream of compressed storage, and the offset that it has reached.
    stream: Option<(Box<dyn Read + Send>, u64)>,
    running: Option<Running>,
}

impl Fetcher {
    pub(super) fn new(storage: Storage, running: Option<Running>) -> Self {
        Self { storage, stream: None, running }
    }

    pub(super) fn skip_checksum(&mut self) {
        self.running = None;
    }

    /// Lends a range, if the storage is in memory.
    pub(super) fn share(&mut self, offset: u64, len: u64) -> Result<Option<Bytes>> {
        let Some(bytes) = self.storage.share(offset, len) else { return Ok(None) };
        self.hash_up_to(offset)?;
        self.observe(offset, &bytes);
        Ok(Some(bytes))
    }

    pub(super) fn read(&mut self, offset: u64, output: &mut [u8], context: &Context) -> Result<()> {
        self.hash_up_to(offset)?;
        match &self.storage {
            Storage::Compressed { stream, size } if output.len() as u64 == *size => {
                stream.decompress(output)?;
                self.observe(0, output);
                Ok(())
            }
            Storage::Plain(source)
                if output.len() > PART
                    && self
                        .running
                        .as_ref()
                        .is_none_or(|hash| hash.is_combinable() && hash.position == offset) =>
            {
                read_in_parallel(source, offset, output, self.running.as_mut(), context)
            }
            _ if self.running.is_none() => self.read_block(offset, output),
            _ => (offset..)
                .step_by(BLOCK)
                .zip(output.chunks_mut(BLOCK))
                .try_for_each(|(at, block)| self.read_block(at, block)),
        }
    }

    /// Hashes the bytes that no read wanted, and compares.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.hash_up_to(self.storage.size())?;
        self.running.take().map_or(Ok(()), Running::finish)
    }

    fn observe(&mut self, offset: u64, bytes: &[u8]) {
        if let Some(running) = &mut self.running {
            running.observe(offset, bytes);
        }
    }

    fn hash_up_to(&mut self, end: u64) -> Result<()> {
        let start = self.running.as_ref().map_or(end, |running| running.position.min(end));
        let mut block = vec![0; (end - start).min(BLOCK as u64) as usize];
        for offset in (start..end).step_by(BLOCK) {
            self.read_block(offset, &mut block[..(end - offset).min(BLOCK as u64) as usize])?;
        }
        Ok(())
    }

    fn read_block(&mut self, offset: u64, output: &mut [u8]) -> Result<()> {
        match &self.storage {
            Storage::Plain(source) => source.read_at(offset, output)?,
            Storage::Compressed { stream, .. } => {
                let (mut reader, position) = match self.stream.take() {
                    Some((reader, position)) if position <= offset => (reader, position),
                    _ => (stream.open()?, 0),
                };
                io::copy(&mut reader.by_ref().take(offset - position), &mut io::sink())
                    .map_err(Error::from_codec)?;
                reader.read_exact(output).map_err(|error| match error.kind() {
                    io::ErrorKind::UnexpectedEof => {
                        Error::damaged("the compressed data ends early")
                    }
                    _ => Error::from_codec(error),
                })?;
                self.stream = Some((reader, offset + output.len() as u64));
            }
        }
        self.observe(offset, output);
        Ok(())
    }
}

fn read_in_parallel(
    source: &Source,
    offset: u64,
    output: &mut [u8],
    running: Option<&mut Running>,
    context: &Context,
) -> Result<()> {
    let parts = output
        .chunks_mut(PART)
        .enumerate()
        .map(|(index, part)| (offset + (index * PART) as u64, part));
    let Some(running) = running else {
        return context.for_each(parts, |(start, part)| source.read_at(start, part));
    };
    let hashes = context.map(parts, |(start, part)| {
        let mut hasher = crc32fast::Hasher::new();
        for (at, block) in (start..).step_by(BLOCK).zip(part.chunks_mut(BLOCK)) {
            source.read_at(at, block)?;
            hasher.update(block);
        }
        Ok((hasher, part.len() as u64))
    })?;
    hashes.iter().for_each(|(hasher, len)| running.combine(hasher, *len));
    Ok(())
}
