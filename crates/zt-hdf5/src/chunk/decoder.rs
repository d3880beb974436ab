//! Finds the chunks of a dataset for the threads that decode them.

use std::sync::OnceLock;

use zt_chunks::{Chunks, Grid, Scratch, Window};
use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Error, Integrity, Result};

use super::filter::Pipeline;
use super::index::{self, Chunk};
use crate::dataspace::Dataspace;
use crate::datatype::Conversion;
use crate::metadata::File;
use crate::storage::Chunking;

pub(crate) struct Chunked {
    file: File,
    grid: Grid,
    /// How long each axis may grow; `None` if without limit.
    maximum: Vec<Option<u64>>,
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
        let Dataspace { shape, maximum } = dataspace;
        let lengths = &chunking.lengths;
        if shape.is_empty() || lengths.get(shape.len()..) != Some(&[fill.len()]) {
            return Err(Error::damaged(format!(
                "chunks of shape {lengths:?} do not fit the dataset"
            )));
        }
        let grid = Grid::new(&shape, &lengths[..shape.len()], fill.len())?;
        let chunks = OnceLock::new();
        Ok(Self { file, grid, maximum, chunking, pipeline, conversion, fill, chunks })
    }

    fn chunks(&self, context: &Context) -> Result<&[Chunk]> {
        if let Some(chunks) = self.chunks.get() {
            return Ok(chunks);
        }
        let Self { file, grid, maximum, chunking, pipeline, .. } = self;
        let chunks = index::read(file, grid, maximum, chunking, !pipeline.is_empty(), context)?;
        Ok(self.chunks.get_or_init(|| chunks))
    }
}

impl Chunks for Chunked {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn fill(&self) -> &[u8] {
        &self.fill
    }

    fn decode_chunk(
        &self,
        number: usize,
        output: &mut [u8],
        scratch: &mut Scratch,
        context: &Context,
    ) -> Result<bool> {
        let chunks = self.chunks(context)?;
        let Ok(found) = chunks.binary_search_by_key(&number, |chunk| chunk.number) else {
            return Ok(false);
        };
        self.pipeline.decode(&self.file.source, &chunks[found], output, scratch, context)?;
        self.conversion.apply(output);
        Ok(true)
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
        let (chunks, numbers) = (self.chunks(context)?, window.numbers());
        let position = |number| chunks.partition_point(|chunk| chunk.number < number);
        let candidates = chunks[position(numbers.start)..position(numbers.end)].iter();
        let numbers = candidates.map(|chunk| chunk.number);
        let touched: Vec<usize> = numbers.filter(|&number| window.share(number) > 0).collect();
        zt_chunks::decode(self, &touched, output, context)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        let chunks = self.chunks(context)?;
        let numbers: Vec<usize> = chunks.iter().map(|chunk| chunk.number).collect();
        // Any number of chunks may name the same few stored bytes.
        context.check_streamed_bytes(numbers.len().saturating_mul(self.grid.chunk_len) as u64)?;
        zt_chunks::decode_each(self, &numbers, context)?;
        let is_checked =
            !chunks.is_empty() && chunks.iter().all(|chunk| self.pipeline.checks(chunk));
        Ok(if is_checked { Integrity::Checksummed } else { Integrity::Decoded })
    }
}
