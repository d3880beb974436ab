//! Which tiles a codestream holds in full (ISO/IEC 15444-1 A.4).
//!
//! Even in strict mode OpenJPEG accepts a codestream that stops between two tile-parts, and it
//! allocates for every tile that the header claims. So the parts are counted first.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};

use zt_core::codec::Reader;
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::markers::Size;
use super::partition::Partition;

const START_OF_TILE: [u8; 2] = [0xFF, 0x90];
const START_OF_DATA: [u8; 2] = [0xFF, 0x93];
const END_OF_CODESTREAM: [u8; 2] = [0xFF, 0xD9];
const TILE_HEADER_LEN: u64 = 12;

/// How far from the end of its container a codestream of unstated length may end.
const MAX_PADDING: u64 = 16;

/// The parts of one tile.
#[derive(Clone, Copy, Default)]
struct Count {
    found: usize,
    /// 0 if no part says.
    stated: usize,
    /// Whether its last part so far is followed by the first of another tile.
    is_left: bool,
}

#[derive(Default)]
pub(super) struct TileParts {
    counts: HashMap<usize, Count>,
    /// Whether a part's index is beyond the stated number, as some writers have it in every tile.
    is_undercounted: bool,
    /// Where the last whole part ends.
    end: u64,
    /// What stands in the place of the end marker.
    pub(super) breach: Option<Error>,
    /// By the main header and those of all tile-parts.
    pub(super) partition: Partition,
}

impl TileParts {
    /// Follows the tile-parts as far as they go.
    pub(super) fn find(codestream: &Source, size: &Size) -> Result<Self> {
        let mut parts = Self::default();
        match parts.follow(codestream, size) {
            Err(error) if error.kind() != ErrorKind::Damaged || parts.counts.is_empty() => {
                Err(error)
            }
            outcome => Ok(Self { breach: outcome.err(), ..parts }),
        }
    }

    fn follow(&mut self, codestream: &Source, size: &Size) -> Result<()> {
        let mut reader = codestream.reader();
        let (mut position, mut previous) = (2, None);
        while self.counts.is_empty() || codestream.array(position)? != END_OF_CODESTREAM {
            let mut head = [0; TILE_HEADER_LEN as usize];
            reader.seek(SeekFrom::Start(position))?;
            reader.read_exact(&mut head)?;
            let [first, second, _, _, tile0, tile1, part_len @ .., index, stated] = head;
            if [first, second] == START_OF_TILE {
                let tile = usize::from(u16::from_be_bytes([tile0, tile1]));
                self.is_undercounted |= (1..=index).contains(&stated);
                if let Some(count) = previous.replace(tile).and_then(|at| self.counts.get_mut(&at))
                {
                    count.is_left = index == 0;
                }
                let mut segment = position + TILE_HEADER_LEN;
                position = match u32::from_be_bytes(part_len) {
                    0 => end_marker(codestream, segment)?,
                    len => position + u64::from(len),
                };
                if position > codestream.size() {
                    return Err(cut_short());
                }
                // No segment is shorter than its marker and its length.
                while segment + 4 <= position
                    && let Some(next) = self.read_segment(&mut reader, segment, size)?
                {
                    segment = next;
                }
                let count = self.counts.entry(tile).or_default();
                let stated = count.stated.max(stated.into());
                *count = Count { found: count.found + 1, stated, is_left: false };
                self.end = position;
            } else if self.counts.is_empty()
                && let Some(next) = self.read_segment(&mut reader, position, size)?
            {
                position = next;
            } else {
                return Err(Error::damaged("a JPEG 2000 marker is missing"));
            }
        }
        Ok(())
    }

    /// Takes in the marker segment at `position`, and gives where it ends; `None` if the header ends.
    fn read_segment(
        &mut self,
        reader: &mut Reader,
        position: u64,
        size: &Size,
    ) -> Result<Option<u64>> {
        let mut head = [0; 4];
        reader.seek(SeekFrom::Start(position))?;
        reader.read_exact(&mut head)?;
        let [first, marker, len @ ..] = head;
        if first != 0xFF || [first, marker] == START_OF_DATA {
            return Ok(None);
        }
        // Markers FF30 to FF3F have no segment (table A.1).
        let len = if marker >> 4 == 3 { 0 } else { u64::from(u16::from_be_bytes(len)) };
        if Partition::is_stated_by(marker) {
            let mut body = Vec::new();
            reader.take(len.saturating_sub(2)).read_to_end(&mut body)?;
            self.partition.include(marker, &body, size.components.len(), size.tile_extent);
        }
        Ok(Some(position + 2 + len))
    }

    /// Without the end marker, only its stated number of parts shows that a tile has them all.
    /// Writers that split tiles may state one too few, so such a tile must also have been left.
    pub(super) fn is_whole(&self, tile: usize) -> bool {
        let Some(&Count { found, stated, is_left }) = self.counts.get(&tile) else { return false };
        if self.breach.is_none() {
            return found >= stated;
        }
        found == stated && !self.is_undercounted && (stated == 1 || is_left)
    }

    /// The bytes after the end marker.
    pub(super) fn trailing_len(&self, codestream: &Source) -> u64 {
        codestream.size().saturating_sub(self.end + END_OF_CODESTREAM.len() as u64)
    }

    /// The codestream up to its last whole part, and an end marker.
    pub(super) fn closed(&self, codestream: &Source, context: &Context) -> Result<Source> {
        let len = self.end + END_OF_CODESTREAM.len() as u64;
        if self.breach.is_none() {
            return codestream.slice(0, len);
        }
        let mut copy = context.allocate(len as usize)?;
        let (parts, end) = copy.split_at_mut(self.end as usize);
        codestream.read_at(0, parts)?;
        end.copy_from_slice(&END_OF_CODESTREAM);
        Ok(Source::from_bytes(copy))
    }
}

/// Where the last tile-part ends if it does not say.
fn end_marker(codestream: &Source, earliest: u64) -> Result<u64> {
    let start = codestream.size().saturating_sub(MAX_PADDING).max(earliest);
    let tail = codestream.bytes(start, codestream.size().saturating_sub(start))?;
    let found = tail.windows(2).rposition(|pair| pair == END_OF_CODESTREAM);
    Ok(start + found.ok_or_else(cut_short)? as u64)
}

fn cut_short() -> Error {
    Error::damaged("the JPEG 2000 codestream is cut short")
}
