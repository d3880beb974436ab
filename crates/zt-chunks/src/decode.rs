//! Decodes the chunks that a selection touches, on several threads.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use zt_core::codec::Output;
use zt_core::{Bytes, Context, Result};

use crate::grid::Grid;
use crate::scratch::{Reused, Scratch};
use crate::window::Window;

/// The least work that is worth a thread.
const MIN_TASK_BYTES: usize = 1 << 20;

/// Enough tasks to even out the load, and so few that threads seldom meet in one band.
const TASKS_PER_THREAD: usize = 8;

/// Threads that fetch wait more than they work, so there may be more of them than cores.
const MIN_FETCHING_THREADS: usize = 8;

/// Repeating the fill value reads from a block that stays in the cache.
const FILL_BLOCK_BYTES: usize = 16 << 10;

const MAX_KEPT_BYTES: usize = 256 << 20;

/// Decoded chunks by number, whose later rows the next batch of a streamed read will want.
type Kept = HashMap<usize, Bytes>;

/// The stored chunks of one array.
pub trait Chunks: Sync {
    /// How they tile it.
    fn grid(&self) -> &Grid;

    /// The element that stands wherever no chunk is stored.
    fn fill(&self) -> &[u8];

    /// Whether each chunk costs a round trip.
    fn is_remote(&self) -> bool {
        false
    }

    /// Decodes a whole chunk into `output`; false if it is not stored.
    ///
    /// # Errors
    /// If it cannot be read, or does not decode to exactly that many bytes.
    fn decode_chunk(
        &self,
        number: usize,
        output: &mut [u8],
        scratch: &mut Scratch,
        context: &Context,
    ) -> Result<bool>;
}

/// Fills `output`. `touched` has each chunk that it touches and that may be stored, once, in the
/// order in which they are best read.
///
/// # Errors
/// If a chunk cannot be decoded.
pub fn decode(
    chunks: &dyn Chunks,
    touched: &[usize],
    output: &mut Output<'_>,
    context: &Context,
) -> Result<()> {
    let grid = chunks.grid();
    let window = Window::new(grid, output.axes());
    let earlier = output.resume::<Kept>();
    let bytes = output.bytes()?;
    let fill = chunks.fill().repeat(FILL_BLOCK_BYTES.min(bytes.len()).div_ceil(grid.element_len));
    let Some(rows) = grid.axes.first() else {
        if !chunks.decode_chunk(0, bytes, &mut Scratch::default(), context)? {
            repeat(&fill, bytes);
        }
        return Ok(());
    };
    // Only a second call shows that the read is streamed.
    let keeps =
        earlier.is_some() && rows.number_stride.saturating_mul(grid.chunk_len) <= MAX_KEPT_BYTES;
    if touched.iter().map(|&number| window.share(number)).sum::<usize>() < bytes.len() {
        repeat(&fill, bytes);
    }
    let bands = Bands::split(bytes, &window, touched);
    let earlier = earlier.unwrap_or_default();
    let pass = Pass { chunks, window, bands, fill, earlier, keeps, context };
    let kept = in_tasks(chunks, touched, context, &|task, memory| pass.run(task, memory))?;
    output.suspend(kept);
    Ok(())
}

/// Decodes the chunks with these `numbers` and keeps nothing, for verifying.
///
/// # Errors
/// If one cannot be decoded.
pub fn decode_each(chunks: &dyn Chunks, numbers: &[usize], context: &Context) -> Result<()> {
    let run = |task: &[usize], Memory { scratch, whole }: &mut Memory| {
        let whole = whole.get(chunks.grid().chunk_len, context)?;
        for &number in task {
            context.check_interrupt()?;
            chunks.decode_chunk(number, whole, scratch, context)?;
        }
        Ok(Kept::new())
    };
    in_tasks(chunks, numbers, context, &run).map(drop)
}

/// What a task works in. It passes to a later task, which spares the kernel zeroing pages anew.
#[derive(Default)]
struct Memory {
    scratch: Scratch,
    whole: Reused,
}

type Task<'a> = dyn Fn(&[usize], &mut Memory) -> Result<Kept> + Sync + 'a;

fn in_tasks(
    chunks: &dyn Chunks,
    numbers: &[usize],
    context: &Context,
    run: &Task<'_>,
) -> Result<Kept> {
    let (threads, min_len) = match context.threads() {
        _ if numbers.is_empty() => return Ok(Kept::new()),
        1 => return run(numbers, &mut Memory::default()),
        threads if chunks.is_remote() => (threads.max(MIN_FETCHING_THREADS), 1),
        threads => (threads, MIN_TASK_BYTES.div_ceil(chunks.grid().chunk_len)),
    };
    let task_len = numbers.len().div_ceil(threads.saturating_mul(TASKS_PER_THREAD)).max(min_len);
    let tasks: Vec<&[usize]> = numbers.chunks(task_len).collect();
    // Tasks that run at once lie far apart, and so share neither a band nor a page.
    let rounds = tasks.len().div_ceil(threads);
    let spread: Vec<_> = (0..rounds).flat_map(|at| tasks[at..].iter().step_by(rounds)).collect();
    let idle = Mutex::new(Vec::new());
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = context.clone().with_threads(threads).map(spread, |task| {
        let mut memory = idle().pop().unwrap_or_default();
        run(task, &mut memory).inspect(|_| idle().push(memory))
    })?;
    Ok(kept.into_iter().flatten().collect())
}

fn repeat(block: &[u8], output: &mut [u8]) {
    output.chunks_mut(block.len()).for_each(|part| part.copy_from_slice(&block[..part.len()]));
}

/// One call's work, which threads share.
struct Pass<'a> {
    chunks: &'a dyn Chunks,
    window: Window<'a>,
    bands: Bands<'a>,
    /// The fill value, many times over.
    fill: Vec<u8>,
    earlier: Kept,
    keeps: bool,
    context: &'a Context,
}

impl Pass<'_> {
    fn run(&self, numbers: &[usize], Memory { scratch, whole }: &mut Memory) -> Result<Kept> {
        let Self { chunks, window, bands, context, .. } = self;
        let chunk_len = chunks.grid().chunk_len;
        let mut kept = Kept::new();
        for &number in numbers {
            context.check_interrupt()?;
            let band = window.band(number);
            let mut decode =
                |output: &mut [u8]| chunks.decode_chunk(number, output, scratch, context);
            let place = |chunk: &[u8]| {
                let copy = |at, run: &mut [u8]| run.copy_from_slice(&chunk[at..at + run.len()]);
                bands.with(band.start, |band| window.each_run(number, band, copy));
            };
            let is_kept = self.keeps && window.ends_within(number);
            let is_stored = if let Some(bytes) = self.earlier.get(&number) {
                place(bytes);
                kept.extend(is_kept.then(|| (number, bytes.clone())));
                true
            } else if is_kept {
                let mut bytes = context.allocate(chunk_len)?;
                let is_stored = decode(&mut bytes)?;
                if is_stored {
                    place(&bytes);
                    kept.insert(number, bytes.into());
                }
                is_stored
            } else if band.len() == chunk_len && window.share(number) == chunk_len {
                bands.with(band.start, decode)?
            } else {
                let bytes = whole.get(chunk_len, context)?;
                decode(bytes)?.then(|| place(bytes)).is_some()
            };
            if !is_stored {
                let fill = |_, run: &mut [u8]| repeat(&self.fill, run);
                bands.with(band.start, |band| window.each_run(number, band, fill));
            }
        }
        Ok(kept)
    }
}

/// The output, cut so that threads can fill it: each [`Window::band`] by where it starts.
struct Bands<'a>(Vec<(usize, Mutex<&'a mut [u8]>)>);

impl<'a> Bands<'a> {
    fn split(mut output: &'a mut [u8], window: &Window<'_>, touched: &[usize]) -> Self {
        let mut ascending = touched.to_vec();
        ascending.sort_unstable();
        let (mut bands, mut end) = (Vec::new(), 0);
        for band in ascending.into_iter().map(|number| window.band(number)) {
            if band.start >= end {
                let (bytes, rest) = output[band.start - end..].split_at_mut(band.len());
                bands.push((band.start, Mutex::new(bytes)));
                (output, end) = (rest, band.end);
            }
        }
        Self(bands)
    }

    fn with<T>(&self, start: usize, work: impl FnOnce(&mut [u8]) -> T) -> T {
        let (_, band) = &self.0[self.0.partition_point(|band| band.0 < start)];
        work(&mut band.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
