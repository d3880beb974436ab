//! Turns many small reads into few requests.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use zt_core::Result;

pub(super) const MIN_FETCH: u64 = 64 << 10;
const MAX_FETCH: u64 = 2 << 20;

/// Enough for a few threads that each read their own part, and an index.
const WINDOWS: usize = 16;

/// A read this near the end of a window continues it.
const SMALL_GAP: u64 = 32 << 10;

struct Window {
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

/// The windows fetched last, the most recently used at the back.
pub(super) struct Cache(Mutex<VecDeque<Window>>);

impl Cache {
    pub(super) fn new(head: Vec<u8>) -> Self {
        Self(Mutex::new([Window { start: 0, bytes: head }].into()))
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Window>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read(
        &self,
        mut offset: u64,
        mut buffer: &mut [u8],
        size: u64,
        fetch: impl Fn(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        while let Some(len) = self.copy(offset, buffer) {
            offset += len as u64;
            buffer = &mut buffer[len..];
            if buffer.is_empty() {
                return Ok(());
            }
        }
        if buffer.len() as u64 >= MAX_FETCH {
            return fetch(offset, buffer);
        }
        let continued =
            |window: &&Window| (window.end()..window.end() + SMALL_GAP).contains(&offset);
        let ahead =
            self.lock().iter().rfind(continued).map_or(0, |window| 2 * window.bytes.len() as u64);
        let len = ahead.clamp(MIN_FETCH, MAX_FETCH).max(buffer.len() as u64);
        // Near the end the window reaches back, since directories there are read backwards.
        let start = offset.min(size.saturating_sub(MIN_FETCH));
        let mut bytes = vec![0; (size.min(offset + len) - start) as usize];
        fetch(start, &mut bytes)?;
        buffer.copy_from_slice(&bytes[(offset - start) as usize..][..buffer.len()]);
        let mut windows = self.lock();
        if windows.len() == WINDOWS {
            windows.pop_front();
        }
        windows.push_back(Window { start, bytes });
        Ok(())
    }

    /// Copies as much of the start of `buffer` as one window holds.
    fn copy(&self, offset: u64, buffer: &mut [u8]) -> Option<usize> {
        let mut windows = self.lock();
        let position =
            windows.iter().rposition(|window| (window.start..window.end()).contains(&offset))?;
        let window = windows.remove(position)?;
        let held = &window.bytes[(offset - window.start) as usize..];
        let len = held.len().min(buffer.len());
        buffer[..len].copy_from_slice(&held[..len]);
        windows.push_back(window);
        Some(len)
    }
}
