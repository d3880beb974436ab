//! Turns many small reads into few requests, none of them for bytes that are held already.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use zt_core::{Context, Result};

use super::transport::POLL;

/// The least that is fetched. Positions and lengths below are counted in blocks.
pub(super) const BLOCK: u64 = 64 << 10;

/// Read-ahead grows to this, and a read of so much goes straight to the caller's buffer.
const MAX_AHEAD: u64 = 32;

/// A read this near the end of a fetch continues it: the gap costs less than a request does.
const MAX_GAP: u64 = 4;

/// Enough for a few threads that each read their own part, and an index.
const RUNS: usize = 16;

/// 32 MiB, growing to 256 MiB for a reader that keeps coming back to what was dropped.
const MIN_CAPACITY: usize = 512;
const MAX_CAPACITY: usize = 4096;

type Fetch<'a> = &'a dyn Fn(u64, &mut [u8]) -> Result<()>;

struct Block {
    bytes: Vec<u8>,
    last_use: u64,
}

#[derive(Default)]
struct State {
    blocks: HashMap<u64, Block>,
    clock: u64,
    capacity: usize,
    dropped: HashSet<u64>,
    /// The latest fetches.
    runs: VecDeque<Range<u64>>,
    /// Those under way, with their process: in a forked child nobody finishes them.
    pending: Vec<(u32, Range<u64>)>,
}

pub(super) struct Cache {
    size: u64,
    state: Mutex<State>,
    arrival: Condvar,
}

impl Cache {
    pub(super) fn new(size: u64, head: Vec<u8>) -> Self {
        let mut state = State { capacity: MIN_CAPACITY, ..State::default() };
        if head.len() as u64 == size.min(BLOCK) {
            state.insert(0, head);
            state.runs.push_back(0..1);
        }
        Self { size, state: Mutex::new(state), arrival: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read(
        &self,
        mut offset: u64,
        mut buffer: &mut [u8],
        context: &Context,
        fetch: Fetch<'_>,
    ) -> Result<()> {
        while !buffer.is_empty() {
            let len = self.read_some(offset, buffer, context, fetch)?;
            offset += len as u64;
            buffer = &mut buffer[len..];
        }
        Ok(())
    }

    /// Fills the start of `buffer`, or brings that a step nearer and returns 0.
    fn read_some(
        &self,
        offset: u64,
        buffer: &mut [u8],
        context: &Context,
        fetch: Fetch<'_>,
    ) -> Result<usize> {
        let (first, end) = (offset / BLOCK, (offset + buffer.len() as u64).div_ceil(BLOCK));
        let mut state = self.lock();
        if let Some(block) = state.touch(first) {
            return Ok(copy(&block[(offset % BLOCK) as usize..], buffer));
        }
        let process = std::process::id();
        state.pending.retain(|(owner, _)| *owner == process);
        if !state.lacks(first) {
            drop(self.arrival.wait_timeout(state, POLL));
            return context.check_interrupt().map(|()| 0);
        }
        let lacking = state.lacking(first..end);
        if lacking.end - lacking.start > MAX_AHEAD {
            drop(state);
            let len =
                (lacking.end.saturating_mul(BLOCK) - offset).min(buffer.len() as u64) as usize;
            return fetch(offset, &mut buffer[..len]).map(|()| len);
        }
        let run = state.plan(lacking, self.size.div_ceil(BLOCK));
        state.pending.push((process, run.clone()));
        drop(state);

        let _claim = Claim { cache: self, run: &run };
        let start = run.start * BLOCK;
        let mut bytes = vec![0; (self.size.min(run.end.saturating_mul(BLOCK)) - start) as usize];
        fetch(start, &mut bytes)?;
        let mut state = self.lock();
        for (index, block) in run.clone().zip(bytes.chunks(BLOCK as usize)) {
            state.insert(index, block.to_vec());
        }
        drop(state);
        Ok(copy(&bytes[(offset - start) as usize..], buffer))
    }
}

fn copy(held: &[u8], buffer: &mut [u8]) -> usize {
    let len = held.len().min(buffer.len());
    buffer[..len].copy_from_slice(&held[..len]);
    len
}

/// Releases those who wait for a fetch, however it ends.
struct Claim<'a> {
    cache: &'a Cache,
    run: &'a Range<u64>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.cache.lock().pending.retain(|(_, run)| run != self.run);
        self.cache.arrival.notify_all();
    }
}

impl State {
    fn touch(&mut self, index: u64) -> Option<&[u8]> {
        self.clock += 1;
        let block = self.blocks.get_mut(&index)?;
        block.last_use = self.clock;
        Some(&block.bytes)
    }

    /// Whether a block is neither here nor on its way.
    fn lacks(&self, index: u64) -> bool {
        !self.blocks.contains_key(&index)
            && !self.pending.iter().any(|(_, run)| run.contains(&index))
    }

    /// The start of `wanted` that is lacking.
    fn lacking(&self, wanted: Range<u64>) -> Range<u64> {
        wanted.start..wanted.clone().find(|&index| !self.lacks(index)).unwrap_or(wanted.end)
    }

    /// What to fetch along with `needed`, in a file of `count` blocks.
    fn plan(&mut self, needed: Range<u64>, count: u64) -> Range<u64> {
        let is_continued = |run: &Range<u64>| (run.end..=run.end + MAX_GAP).contains(&needed.start);
        let continued =
            self.runs.iter().rposition(is_continued).and_then(|at| self.runs.remove(at));
        let ahead = continued.map_or(0, |run| MAX_AHEAD.min(2 * (run.end - run.start)));
        let mut run = self.lacking(needed.start..needed.end.max(needed.start + ahead).min(count));
        // The last block may be short, and a directory at the end is read backwards.
        if run.start + 1 == count && run.start > 0 && self.lacks(run.start - 1) {
            run.start -= 1;
        }
        if self.runs.len() == RUNS {
            self.runs.pop_front();
        }
        self.runs.push_back(run.clone());
        run
    }

    fn insert(&mut self, index: u64, bytes: Vec<u8>) {
        if self.dropped.remove(&index) {
            self.capacity = MAX_CAPACITY.min(self.capacity + 1);
        }
        if self.blocks.len() >= self.capacity
            && let Some((&oldest, _)) = self.blocks.iter().min_by_key(|(_, block)| block.last_use)
        {
            self.blocks.remove(&oldest);
            if self.capacity < MAX_CAPACITY {
                self.dropped.insert(oldest);
            }
        }
        self.clock += 1;
        self.blocks.insert(index, Block { bytes, last_use: self.clock });
    }
}
