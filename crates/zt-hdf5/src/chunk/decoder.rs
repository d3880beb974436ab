//! Decodes the chunks that a selection touches, on several threads.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Bytes, Context, Integrity, Result};

use super::filter::{Pipeline, Reused, Scratch};
use super::grid::{Grid, Window};
use super::index::{self, Chunk};
use crate::dataspace::Dataspace;
use crate::datatype::Conversion;
use crate::metadata::File;
use crate::storage::Chunking;

/// The least work that is worth a thread.
const MIN_TASK_BYTES: usize = 1 << 20;

/// Enough tasks to even out the load, and so few that threads seldom meet in one band.
const TASKS_PER_THREAD: usize = 8;

/// Repeating the fill value reads from a block that stays in the cache.
const FILL_BLOCK_BYTES: usize = 16 << 10;

const MAX_KEPT_BYTES: usize = 256 << 20;

/// Decoded chunks by number, whose later rows the next batch of a streamed read will want.
type Kept = HashMap<usize, Bytes>;

pub(crate) struct Chunked {
    file: File,
    grid: Grid,
    chunking: Chunking,
    pipeline: Pipeline,
    conversion: Conversion,
    /// One element, already converted.
    fill: Vec<u8>,
    /// The index, which is read with the first elements rather than on opening.
    chunks: OnceLock<Vec<Chunk>>,
}

impl Chunked {
    pub(crate) fn new(
        file: File,
        dataspace: Dataspace,
        chunking: Chunking,
        pipeline: Pipeline,
        conversion: Conversion,
        fill: Vec<u8>,
    ) -> Result<Self> {
        let grid = Grid::new(&dataspace, &chunking.lengths, fill.len())?;
        Ok(Self { file, grid, chunking, pipeline, conversion, fill, chunks: OnceLock::new() })
    }

    fn chunks(&self, context: &Context) -> Result<&[Chunk]> {
        if let Some(chunks) = self.chunks.get() {
            return Ok(chunks);
        }
        let is_filtered = !self.pipeline.is_empty();
        let chunks = index::read(&self.file, &self.grid, &self.chunking, is_filtered, context)?;
        Ok(self.chunks.get_or_init(|| chunks))
    }

    fn touched(&self, window: &Window<'_>, context: &Context) -> Result<Vec<&Chunk>> {
        let (chunks, numbers) = (self.chunks(context)?, window.numbers());
        let position = |number| chunks.partition_point(|chunk| chunk.number < number);
        let candidates = &chunks[position(numbers.start)..position(numbers.end)];
        Ok(candidates.iter().filter(|chunk| window.share(chunk.number) > 0).collect())
    }

    /// How many of `count` chunks one thread takes at a time.
    fn task_len(&self, count: usize, context: &Context) -> usize {
        let tasks = if context.threads() == 1 { 1 } else { context.threads() * TASKS_PER_THREAD };
        count.div_ceil(tasks).max(MIN_TASK_BYTES.div_ceil(self.grid.chunk_len))
    }

    fn decode_chunk(
        &self,
        chunk: &Chunk,
        output: &mut [u8],
        scratch: &mut Scratch,
        context: &Context,
    ) -> Result<()> {
        context.check_interrupt()?;
        self.pipeline.decode(&self.file.source, chunk, output, scratch, context)?;
        self.conversion.apply(output);
        Ok(())
    }

    fn write_fill(&self, output: &mut [u8]) {
        let block = self.fill.repeat(FILL_BLOCK_BYTES.div_ceil(self.fill.len()));
        output.chunks_mut(block.len()).for_each(|part| part.copy_from_slice(&block[..part.len()]));
    }
}

impl Decoder for Chunked {
    fn selectable_axes(&self) -> usize {
        self.grid.axes.len()
    }

    fn granule(&self) -> usize {
        self.grid.axes[0].step
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let window = Window::new(&self.grid, output.axes());
        let touched = self.touched(&window, context)?;
        let earlier = output.resume::<Kept>();
        // Only a second call shows that the read is streamed.
        let band_len = self.grid.axes[0].number_stride.saturating_mul(self.grid.chunk_len);
        let keeps = earlier.is_some() && band_len <= MAX_KEPT_BYTES;

        let bytes = output.bytes()?;
        if touched.iter().map(|chunk| window.share(chunk.number)).sum::<usize>() < bytes.len() {
            self.write_fill(bytes);
        }
        let bands = Bands::split(bytes, &window, &touched);
        let earlier = earlier.unwrap_or_default();
        let pass = Pass { dataset: self, window, bands, earlier, keeps, context };
        let tasks = touched.chunks(self.task_len(touched.len(), context));
        let kept: Kept = context.map(tasks, |task| pass.run(task))?.into_iter().flatten().collect();
        output.suspend(kept);
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        let chunks = self.chunks(context)?;
        context.for_each(chunks.chunks(self.task_len(chunks.len(), context)), |task| {
            let mut whole = context.allocate(self.grid.chunk_len)?;
            let mut scratch = Scratch::default();
            task.iter()
                .try_for_each(|chunk| self.decode_chunk(chunk, &mut whole, &mut scratch, context))
        })?;
        let is_checked =
            !chunks.is_empty() && chunks.iter().all(|chunk| self.pipeline.checks(chunk));
        Ok(if is_checked { Integrity::Checksummed } else { Integrity::Decoded })
    }
}

/// One call's work, which threads share.
struct Pass<'a> {
    dataset: &'a Chunked,
    window: Window<'a>,
    bands: Bands<'a>,
    earlier: Kept,
    keeps: bool,
    context: &'a Context,
}

impl Pass<'_> {
    fn run(&self, chunks: &[&Chunk]) -> Result<Kept> {
        let Self { dataset, window, bands, context, .. } = self;
        let chunk_len = dataset.grid.chunk_len;
        let (mut scratch, mut whole, mut kept) =
            (Scratch::default(), Reused::default(), Kept::new());
        for chunk in chunks {
            let (number, band) = (chunk.number, window.band(chunk.number));
            let mut decode =
                |output: &mut [u8]| dataset.decode_chunk(chunk, output, &mut scratch, context);
            let place =
                |bytes: &[u8]| bands.with(band.start, |band| window.copy(number, bytes, band));
            let is_kept = self.keeps && window.ends_within(number);
            if let Some(bytes) = self.earlier.get(&number) {
                place(bytes);
                kept.extend(is_kept.then(|| (number, bytes.clone())));
            } else if is_kept {
                let mut bytes = context.allocate(chunk_len)?;
                decode(&mut bytes)?;
                place(&bytes);
                kept.insert(number, bytes.into());
            } else if band.len() == chunk_len && window.share(number) == chunk_len {
                bands.with(band.start, decode)?;
            } else {
                let bytes = whole.get(chunk_len, context)?;
                decode(bytes)?;
                place(bytes);
            }
        }
        Ok(kept)
    }
}

/// The output, cut so that threads can fill it: each [`Window::band`] by where it starts.
struct Bands<'a>(Vec<(usize, Mutex<&'a mut [u8]>)>);

impl<'a> Bands<'a> {
    fn split(mut output: &'a mut [u8], window: &Window<'_>, touched: &[&Chunk]) -> Self {
        let (mut bands, mut end) = (Vec::new(), 0);
        for band in touched.iter().map(|chunk| window.band(chunk.number)) {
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
