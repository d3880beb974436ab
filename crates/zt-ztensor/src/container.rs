//! The frame of a file: its magic, and the footer that locates the manifest.

use std::ops::Range;

use twox_hash::XxHash3_64;
use zt_core::{Bytes, Error, Limits, Result, Source};

use crate::version::Version;

pub(crate) const MAGIC_V0: [u8; 8] = *b"ZTEN0001";
pub(crate) const MAGIC_V1: [u8; 8] = *b"ZTEN1000";
pub(crate) const MAGIC_V2: [u8; 8] = *b"\x89ZT2\r\n\x1a\n";

const MAGIC_LEN: u64 = 8;
const FOOTER_LEN_V2: u64 = 40;
const VERSION_V2: u32 = 2;
const MAX_MANIFEST_LEN: u64 = 1 << 30;

/// Every blob of a version 2 file starts at a positive multiple of this (§2.4).
pub(crate) const ALIGNMENT_V2: u64 = 4096;
pub(crate) const ALIGNMENT_V1: u64 = 64;

/// The generations of the container, each with a manifest of its own design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    V0,
    V1,
    V2,
}

impl From<Version> for Generation {
    fn from(version: Version) -> Self {
        match version {
            Version::V1_2 => Self::V1,
            Version::V2 => Self::V2,
        }
    }
}

pub(crate) struct Container {
    pub(crate) generation: Generation,
    /// Where the manifest lies; empty in a data shard (v2 §7.2).
    pub(crate) manifest: Range<u64>,
    manifest_hash: Option<u64>,
    /// Where blobs may lie.
    pub(crate) heap: Range<u64>,
}

impl Container {
    pub(crate) fn read(source: &Source) -> Result<Self> {
        match source.array(0)? {
            MAGIC_V0 => Self::read_old(source, Generation::V0),
            MAGIC_V1 => Self::read_old(source, Generation::V1),
            MAGIC_V2 => Self::read_v2(source),
            _ => Err(Error::damaged("it does not start with the magic of any .zt version")),
        }
    }

    /// The manifest is followed by its length and, since 1.1, by the magic again.
    fn read_old(source: &Source, generation: Generation) -> Result<Self> {
        let mut end = source.size() - MAGIC_LEN;
        if generation == Generation::V1 && source.array(end)? == MAGIC_V1 {
            end = end.checked_sub(8).ok_or_else(no_footer)?;
        }
        let len = u64::from_le_bytes(source.array(end)?);
        let start = end.checked_sub(len).filter(|&start| start >= MAGIC_LEN && len > 0);
        let start = start.ok_or_else(no_footer)?;
        Ok(Self { generation, manifest: start..end, manifest_hash: None, heap: MAGIC_LEN..start })
    }

    fn read_v2(source: &Source) -> Result<Self> {
        let heap = heap_v2(source.size());
        if heap.end < MAGIC_LEN {
            return Err(no_footer());
        }
        let footer: [u8; FOOTER_LEN_V2 as usize] = source.array(heap.end)?;
        let [offset, len, hash, version, magic] =
            std::array::from_fn(|word| u64::from_le_bytes(footer.as_chunks().0[word]));
        if magic.to_le_bytes() != MAGIC_V2 {
            return Err(no_footer());
        }
        // The upper half of the word is reserved, and readers must ignore it (§2.3).
        let version = version as u32;
        if version != VERSION_V2 {
            return Err(Error::unsupported(format!("zt does not know .zt version {version}")));
        }
        let manifest = match (offset, len, hash) {
            (0, 0, 0) => 0..0,
            (_, 0, _) => return Err(Error::damaged("the footer locates an empty manifest")),
            _ => check_blob("the manifest", offset, len, &heap, Generation::V2)?,
        };
        Ok(Self { generation: Generation::V2, manifest, manifest_hash: Some(hash), heap })
    }

    /// Refuses files that were joined: the last one's manifest would lead to the first one's blobs.
    /// `blobs_end` is where the last blob before the manifest ends.
    pub(crate) fn check_single(&self, source: &Source, blobs_end: Option<u64>) -> Result<()> {
        let Some(blobs_end) = blobs_end else { return Ok(()) };
        let is_joined = if self.generation == Generation::V2 {
            // The manifest's offset leads into the first file too, whose footer then follows it.
            let next = self.manifest.end + FOOTER_LEN_V2;
            next < self.heap.end && source.array(next).is_ok_and(|magic| magic == MAGIC_V2)
        } else {
            // Only padding lies between a file's blobs and its manifest, so any more of a gap is the
            // length of the files before the last, which starts there.
            let gap = self.manifest.start - blobs_end;
            if gap < ALIGNMENT_V1 {
                return Ok(());
            }
            let start = gap.saturating_sub(ALIGNMENT_V2).max(MAGIC_LEN);
            let near = source.bytes(start, gap + MAGIC_LEN - start)?;
            near.array_windows().any(|magic| [MAGIC_V0, MAGIC_V1].contains(magic))
        };
        if is_joined {
            return Err(Error::unsupported(
                "this is several .zt files joined; open each by itself",
            ));
        }
        Ok(())
    }

    pub(crate) fn read_manifest(&self, source: &Source, limits: &Limits) -> Result<Bytes> {
        let len = self.manifest.end - self.manifest.start;
        if len > MAX_MANIFEST_LEN {
            return Err(Error::damaged("the manifest is larger than the 1 GiB allowed"));
        }
        limits.check_header_bytes(len)?;
        let bytes = source.bytes(self.manifest.start, len)?;
        if self.manifest_hash.is_some_and(|hash| hash != XxHash3_64::oneshot(&bytes)) {
            return Err(Error::damaged("the manifest does not match its hash"));
        }
        Ok(bytes)
    }
}

fn no_footer() -> Error {
    Error::damaged("there is no footer at its end; the file may be cut short")
}

/// Where blobs may lie in a version 2 file of `size` bytes.
pub(crate) fn heap_v2(size: u64) -> Range<u64> {
    ALIGNMENT_V2..size.saturating_sub(FOOTER_LEN_V2)
}

/// The range of a blob, which must lie in `heap`. Only version 2 has readers check its alignment.
pub(crate) fn check_blob(
    what: &str,
    offset: u64,
    len: u64,
    heap: &Range<u64>,
    generation: Generation,
) -> Result<Range<u64>> {
    let problem = match offset.checked_add(len) {
        _ if generation == Generation::V2 && !offset.is_multiple_of(ALIGNMENT_V2) => {
            "is not aligned to 4096 bytes"
        }
        Some(end) if heap.start <= offset && end <= heap.end => return Ok(offset..end),
        _ => "lies outside the file's data",
    };
    Err(Error::damaged(format!("{what}, {len} bytes at offset {offset}, {problem}")))
}

/// The footer for a `manifest` that was written at `offset`.
pub(crate) fn footer(version: Version, offset: u64, manifest: &[u8]) -> Result<Vec<u8>> {
    let len = manifest.len() as u64;
    if len > MAX_MANIFEST_LEN {
        return Err(Error::unsupported("the names and attributes take more than .zt's 1 GiB"));
    }
    Ok(match version {
        Version::V1_2 => [len.to_le_bytes(), MAGIC_V1].concat(),
        Version::V2 => {
            let words = [offset, len, XxHash3_64::oneshot(manifest), VERSION_V2.into()];
            [words.map(u64::to_le_bytes).as_flattened(), &MAGIC_V2].concat()
        }
    })
}
