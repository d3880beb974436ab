//! The CRC-32 that may cover each child of a segment (RFC 8794, section 11.3.1).

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use once_cell::race::OnceBox;
use zt_core::{Error, ReadAt, Result, Source};

use super::ebml::{self, Element, Walker};

pub(super) struct Checksum {
    /// The bytes that it covers. It lies just before them.
    span: Range<u64>,
    has_passed: AtomicBool,
}

impl Checksum {
    /// The checksum of a whole element that ends at `end`, if its first child is one.
    pub(super) fn find(walker: &mut Walker, element: &Element, end: u64) -> Result<Option<Self>> {
        if !element.is_top_level() || element.start == end {
            return Ok(None);
        }
        let first = walker.element(element.start)?;
        if first.id != ebml::CRC || first.len != Some(4) {
            return Ok(None);
        }
        Ok(Some(Self { span: first.end_within(end)?..end, has_passed: false.into() }))
    }

    pub(super) fn check(&self, source: &Source) -> Result<()> {
        const PIECE: u64 = 1 << 18;
        if self.has_passed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let (mut hasher, stored_at) = (crc32fast::Hasher::new(), self.span.start - 4);
        for offset in self.span.clone().step_by(PIECE as usize) {
            hasher.update(&source.bytes(offset, PIECE.min(self.span.end - offset))?);
        }
        if hasher.finalize().to_le_bytes() != source.array(stored_at)? {
            return Err(Error::damaged(format!("the CRC at offset {stored_at} does not match")));
        }
        self.has_passed.store(true, Ordering::Relaxed);
        Ok(())
    }
}

/// The file as a reader that checks a cluster when it is first read from. The scan that finds the
/// packets also finds the checksums, so they are known by then.
#[derive(Clone)]
pub(super) struct Checksums {
    source: Source,
    /// In the file's order.
    found: Arc<OnceBox<Vec<Checksum>>>,
}

impl Checksums {
    pub(super) fn new(source: &Source) -> Self {
        Self { source: source.clone(), found: Arc::default() }
    }

    /// Takes those of a whole scan, unless an earlier one has found them.
    pub(super) fn learn(&self, found: Vec<Checksum>) -> &[Checksum] {
        self.found.get_or_init(|| Box::new(found))
    }
}

impl ReadAt for Checksums {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let found = self.found.get().map_or(&[][..], Vec::as_slice);
        let later = &found[found.partition_point(|checksum| checksum.span.end <= offset)..];
        if let Some(checksum) = later.first().filter(|checksum| checksum.span.contains(&offset)) {
            checksum.check(&self.source)?;
        }
        self.source.read_at(offset, buffer)
    }
}
