//! Gets ranges of a layout's bytes, hashing them on the way if a checksum is due.

use std::io::{self, Read};

use crate::buffer::Buffer;
use crate::cast::Conversion;
use crate::checksum::Running;
use crate::layout::Storage;
use crate::{Bytes, Context, Error, Result, Source};

/// Bytes are hashed in blocks that are still in the cache from being copied.
const BLOCK: usize = 256 << 10;

/// The share of one thread in a large copy.
const PART: usize = 8 << 20;

/// The share of one thread in a cast: enough to pay for starting it, and at most a huge page, so
/// that the page is still in the cache from being cleared.
const MIN_CAST_PART: usize = 512 << 10;
const MAX_CAST_PART: usize = 2 << 20;

/// How many of `units` elements or blocks one thread casts at a time.
pub(super) fn units_per_thread(units: usize, conversion: &Conversion, context: &Context) -> usize {
    let (from, to) = conversion.unit();
    let share = units.div_ceil(context.threads()).max(MIN_CAST_PART / from.max(to));
    share.min(MAX_CAST_PART / to).max(1)
}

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

    /// Fills `output` with the cast of the bytes from `offset` on. Each thread reads a block and
    /// converts it while it is in the cache. Returns false, having filled nothing, if the storage
    /// or its checksum can only be gone through in order.
    pub(super) fn convert(
        &mut self,
        offset: u64,
        output: &mut [u8],
        conversion: &Conversion,
        context: &Context,
    ) -> Result<bool> {
        self.hash_up_to(offset)?;
        let can_share = |hash: &Running| hash.is_combinable() && hash.position == offset;
        let source = match &self.storage {
            Storage::Plain(source) if self.running.as_ref().is_none_or(can_share) => source,
            _ => return Ok(false),
        };
        let (from, to) = conversion.unit();
        let (part_units, block_units) = if source.is_remote() {
            (PART.div_ceil(from), PART.div_ceil(from))
        } else {
            (units_per_thread(output.len() / to, conversion, context), BLOCK.div_ceil(from))
        };
        let is_hashed = self.running.is_some();
        let hashes =
            context.map(output.chunks_mut(part_units * to).enumerate(), |(index, part)| {
                let (start, len) =
                    (offset + (index * part_units * from) as u64, part.len() / to * from);
                let shared = source.share(start, len as u64);
                let mut held =
                    Buffer::zeroed(if shared.is_some() { 0 } else { len.min(block_units * from) })?;
                let mut hasher = crc32fast::Hasher::new();
                for (index, block) in part.chunks_mut(block_units * to).enumerate() {
                    let (at, len) = (index * block_units * from, block.len() / to * from);
                    let input = match &shared {
                        Some(shared) => &shared[at..][..len],
                        None => {
                            source.read_at(start + at as u64, &mut held[..len])?;
                            &held[..len]
                        }
                    };
                    if is_hashed {
                        hasher.update(input);
                    }
                    conversion.apply(input, block)?;
                }
                Ok((hasher, len as u64))
            })?;
        if let Some(running) = &mut self.running {
            hashes.iter().for_each(|(hasher, len)| running.combine(hasher, *len));
        }
        Ok(true)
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
