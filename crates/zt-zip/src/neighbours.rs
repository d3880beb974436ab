//! Reads small members that follow one another with one call for many.

use std::sync::{Mutex, PoisonError};

use zt_core::{Bytes, Result, Source};

/// A member keeps alive all that was read with it.
const LARGEST_READ: u64 = 32 << 10;

/// The bytes around the small member that was opened last, and their offset.
#[derive(Debug, Default)]
pub(crate) struct Neighbours(Mutex<Option<(u64, Bytes)>>);

impl Neighbours {
    /// The `len` bytes at `offset` of `file`. Only they are read after a jump, and more and more
    /// beyond them as long as members are opened in the file's order.
    pub(crate) fn bytes(&self, file: &Source, offset: u64, len: u64) -> Result<Bytes> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut ahead = 0;
        if let Some((start, held)) = &*lock()
            && let Some(skip) = offset.checked_sub(*start).filter(|&skip| skip <= held.len() as u64)
        {
            match held.slice(skip as usize..(skip + len) as usize) {
                Some(bytes) => return Ok(bytes),
                None => ahead = (2 * held.len() as u64).min(LARGEST_READ),
            }
        }
        // Without the lock, so that other threads do not wait for a slow store.
        let read = file.bytes(offset, ahead.min(file.size().saturating_sub(offset)).max(len))?;
        *lock() = Some((offset, read.clone()));
        Source::from_bytes(read).bytes(0, len)
    }
}
