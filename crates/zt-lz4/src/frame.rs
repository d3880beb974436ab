//! Concatenated frames (LZ4 Frame Format Description 1.6).
//!
//! `lz4_flex` takes a frame that stops between two blocks as complete, so the blocks are walked
//! here first, and it is given one whole frame at a time.

use std::io::{self, BufRead, Write};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use twox_hash::XxHash32;
use zt_core::codec::{Decoder, Output, Reader, Verification};
use zt_core::{Context, Error, Integrity, Result, Source};

use crate::block::MAX_EXPANSION;

const MAGIC: u32 = 0x184d_2204;
const LEGACY_MAGIC: u32 = 0x184c_2102;
const SKIPPABLE: std::ops::RangeInclusive<u32> = 0x184d_2a50..=0x184d_2a5f;

const HAS_DICTIONARY: u8 = 1;
const HAS_CONTENT_CHECKSUM: u8 = 1 << 2;
const HAS_CONTENT_SIZE: u8 = 1 << 3;
const HAS_BLOCK_CHECKSUMS: u8 = 1 << 4;
const UNCOMPRESSED_BLOCK: u32 = 1 << 31;

pub(crate) fn starts_a_frame(head: &[u8]) -> bool {
    head.starts_with(&MAGIC.to_le_bytes())
}

pub(crate) fn starts_a_skippable_frame(head: &[u8]) -> bool {
    head.first_chunk().is_some_and(|magic| SKIPPABLE.contains(&u32::from_le_bytes(*magic)))
}

/// The flags, content size and length of the descriptor at `offset`, if it matches its checksum.
pub(crate) fn descriptor(source: &Source, offset: u64) -> Option<(u8, Option<u64>, u64)> {
    let [flags, limits] = source.array(offset).ok()?;
    let len = 3 + bytes_if(flags, HAS_CONTENT_SIZE, 8) + bytes_if(flags, HAS_DICTIONARY, 4);
    let bytes = source.bytes(offset, len).ok()?;
    let (&checksum, fields) = bytes.split_last()?;
    let is_valid = flags & 0xc2 == 0x40
        && limits & 0xcf == 0x40
        && (XxHash32::oneshot(0, fields) >> 8) as u8 == checksum;
    let size = fields[2..].first_chunk().map(|size| u64::from_le_bytes(*size));
    is_valid.then_some((flags, size, len))
}

fn bytes_if(flags: u8, flag: u8, bytes: u64) -> u64 {
    if flags & flag == 0 { 0 } else { bytes }
}

/// Whether `source` starts as the legacy format does: its magic number, then a block of under 9 MiB.
pub(crate) fn is_legacy(source: &Source) -> bool {
    let word = |offset| source.array(offset).map_or(0, u32::from_le_bytes);
    word(0) == LEGACY_MAGIC && u64::from(word(4)) <= source.size().min(9 << 20)
}

pub(crate) struct Frames {
    frames: Vec<Source>,
    /// The raw size, if every frame states its own.
    pub(crate) size: Option<u64>,
    is_checksummed: bool,
    /// The bytes after the last frame.
    pub(crate) trailing: u64,
}

impl Frames {
    pub(crate) fn walk(source: &Source, context: &Context) -> Result<Self> {
        let word = |offset: u64| source.array(offset).map(u32::from_le_bytes);
        let mut found =
            Self { frames: Vec::new(), size: Some(0), is_checksummed: true, trailing: 0 };
        let mut position = 0;
        while position < source.size() {
            let start = position;
            let head = source.bytes(start, (source.size() - start).min(4))?;
            if starts_a_skippable_frame(&head) {
                position += 8 + u64::from(word(start + 4)?);
                source.slice(start, position - start)?;
                continue;
            }
            // Either half of a header is enough to tell a damaged frame from bytes that are none.
            let (flags, size, len) =
                match (MAGIC.to_le_bytes().starts_with(&head), descriptor(source, start + 4)) {
                    (true, Some(descriptor)) => descriptor,
                    (false, None) if !found.frames.is_empty() => {
                        if is_legacy(&source.slice(start, source.size() - start)?) {
                            return Err(Error::unsupported(
                                "a legacy LZ4 frame follows the first; recompress without -l",
                            ));
                        }
                        found.trailing = source.size() - start;
                        break;
                    }
                    _ => {
                        return Err(Error::damaged(format!(
                            "the frame header at offset {start} is corrupt or cut short"
                        )));
                    }
                };
            if flags & HAS_DICTIONARY != 0 {
                return Err(Error::unsupported("the frame needs a dictionary"));
            }
            position += 4 + len;
            // Nothing is decoded of an empty entry, so a size of zero is counted rather than believed.
            let size = size.filter(|&size| size > 0);
            while let block @ 1.. = word(position)? {
                position += 4
                    + u64::from(block & !UNCOMPRESSED_BLOCK)
                    + bytes_if(flags, HAS_BLOCK_CHECKSUMS, 4);
            }
            position += 4 + bytes_if(flags, HAS_CONTENT_CHECKSUM, 4);
            found.frames.push(source.slice(start, position - start)?);
            context.limits().check_entries(found.frames.len() as u64)?;
            found.size = found.size.zip(size).map(|(sum, size)| sum.saturating_add(size));
            found.is_checksummed &= flags & (HAS_CONTENT_CHECKSUM | HAS_BLOCK_CHECKSUMS) != 0;
        }
        if found.size.is_some_and(|size| size / MAX_EXPANSION > source.size()) {
            return Err(Error::damaged("the frames claim more bytes than they can hold"));
        }
        Ok(found)
    }

    fn cursor(&self) -> Cursor {
        Cursor { waiting: self.frames.clone().into_iter(), current: None, position: 0 }
    }
}

struct Cursor {
    waiting: std::vec::IntoIter<Source>,
    current: Option<FrameDecoder<Reader>>,
    position: usize,
}

impl Cursor {
    /// Passes on the next decoded bytes, `most` at most; false at the end.
    fn advance(
        &mut self,
        most: usize,
        take: impl FnOnce(usize, &[u8]) -> Result<()>,
    ) -> Result<bool> {
        loop {
            if let Some(frame) = &mut self.current {
                let block = frame.fill_buf().map_err(Error::from_codec)?;
                if !block.is_empty() {
                    let len = block.len().min(most);
                    take(self.position, &block[..len])?;
                    frame.consume(len);
                    self.position += len;
                    return Ok(true);
                }
                // An empty block looks like the end too.
                if frame.get_ref().remaining() > 0 {
                    continue;
                }
            }
            let Some(next) = self.waiting.next() else { return Ok(false) };
            self.current = Some(FrameDecoder::new(next.reader()));
        }
    }
}

impl Decoder for Frames {
    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let wanted = output.rows().bounds();
        let resumed = output.resume::<Cursor>().filter(|cursor| cursor.position <= wanted.start);
        let mut cursor = resumed.unwrap_or_else(|| self.cursor());
        while cursor.position < wanted.end {
            if !cursor.advance(wanted.end - cursor.position, |start, block| {
                output.put_rows(start, block)
            })? {
                return Err(Error::damaged("the frames hold fewer bytes than they claim"));
            }
        }
        // Looking past the last byte is what checks a frame's size and checksum.
        let has_more = cursor.advance(0, |_, _| Ok(()))?;
        if has_more && self.size == Some(wanted.end as u64) {
            return Err(Error::damaged("the frames hold more bytes than they claim"));
        }
        output.suspend(cursor);
        Ok(())
    }

    fn count(&self, context: &Context) -> Result<usize> {
        let mut cursor = self.cursor();
        while cursor.advance(usize::MAX, |_, _| context.check_interrupt())? {}
        Ok(cursor.position)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.count(verification.context())?;
        Ok(if self.is_checksummed { Integrity::Checksummed } else { Integrity::Decoded })
    }
}

/// Writes one frame, with its size and checksum, of the `size` bytes that `fill` gives.
pub(crate) fn write(
    output: impl Write,
    size: usize,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let block_size = if size <= 64 << 10 { BlockSize::Max64KB } else { BlockSize::Max1MB };
    let info = FrameInfo::new()
        .content_size(Some(size as u64))
        .content_checksum(true)
        .block_size(block_size);
    let mut encoder = FrameEncoder::with_frame_info(info, output);
    fill(&mut encoder)?;
    Ok(encoder.try_finish().map_err(io::Error::from)?)
}
