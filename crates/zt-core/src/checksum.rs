//! Checksums over the bytes of a layout.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A running hash that knows what it must come to.
pub trait Digest: Send {
    /// Adds the next bytes.
    fn update(&mut self, bytes: &[u8]);

    /// Compares with the expected value.
    ///
    /// # Errors
    /// If they differ.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// The checksum of all the bytes under a [`Layout`](crate::codec::Layout), after decompression.
///
/// Entries that view the same bytes should share clones of one value, so that the bytes outside
/// each view are hashed only once.
#[derive(Clone)]
pub struct Checksum(Arc<Shared>);

struct Shared {
    method: Method,
    passed: AtomicBool,
}

enum Method {
    Crc32(u32),
    Custom(Box<dyn Fn() -> Box<dyn Digest> + Send + Sync>),
}

impl Checksum {
    /// The CRC-32 of zip and gzip, which can be computed on several threads.
    pub fn crc32(expected: u32) -> Self {
        Self::with(Method::Crc32(expected))
    }

    /// Any other checksum: `start` begins a hash of the bytes.
    pub fn new(start: impl Fn() -> Box<dyn Digest> + Send + Sync + 'static) -> Self {
        Self::with(Method::Custom(Box::new(start)))
    }

    fn with(method: Method) -> Self {
        Self(Arc::new(Shared { method, passed: AtomicBool::new(false) }))
    }

    pub(crate) fn has_passed(&self) -> bool {
        self.0.passed.load(Ordering::Relaxed)
    }

    pub(crate) fn start(&self) -> Running {
        let hash = match &self.0.method {
            Method::Crc32(expected) => Hash::Crc32(crc32fast::Hasher::new(), *expected),
            Method::Custom(start) => Hash::Custom(start()),
        };
        Running { hash, position: 0, checksum: self.clone() }
    }
}

impl fmt::Debug for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checksum").finish_non_exhaustive()
    }
}

enum Hash {
    Crc32(crc32fast::Hasher, u32),
    Custom(Box<dyn Digest>),
}

/// A checksum part of the way through its bytes.
pub(crate) struct Running {
    hash: Hash,
    pub(crate) position: u64,
    checksum: Checksum,
}

impl Running {
    /// Hashes whatever of `bytes`, which lie at `offset`, continues what was hashed so far.
    pub(crate) fn observe(&mut self, offset: u64, bytes: &[u8]) {
        let seen = self.position.checked_sub(offset).and_then(|seen| usize::try_from(seen).ok());
        let Some(fresh) = seen.and_then(|seen| bytes.get(seen..)) else { return };
        match &mut self.hash {
            Hash::Crc32(hasher, _) => hasher.update(fresh),
            Hash::Custom(digest) => digest.update(fresh),
        }
        self.position += fresh.len() as u64;
    }

    pub(crate) fn is_combinable(&self) -> bool {
        matches!(self.hash, Hash::Crc32(..))
    }

    /// Continues with `len` bytes that were hashed apart.
    pub(crate) fn combine(&mut self, part: &crc32fast::Hasher, len: u64) {
        if let Hash::Crc32(hasher, _) = &mut self.hash {
            hasher.combine(part);
            self.position += len;
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        match self.hash {
            Hash::Crc32(hasher, expected) => {
                let found = hasher.finalize();
                if found != expected {
                    return Err(Error::damaged(format!(
                        "the CRC-32 is {found:08x}, but should be {expected:08x}"
                    )));
                }
            }
            Hash::Custom(digest) => digest.finish()?,
        }
        self.checksum.0.passed.store(true, Ordering::Relaxed);
        Ok(())
    }
}
