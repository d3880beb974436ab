//! The keys under which an array's chunks, or its shards, are stored.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use zt_chunks::{Grid, Window};
use zt_core::codec::Indices;
use zt_core::{Context, Result};

use crate::metadata::{KeyEncoding, Metadata};
use crate::store::Store;

/// A read that touches more keys lists those there are, as a sparse array may have billions. A
/// dense one may have millions to list, so the lower bound holds only once as many were missing.
const MAX_TRIED_KEYS: usize = 1 << 16;
const MAX_MISSED_KEYS: usize = 1 << 10;

pub(crate) struct Keys {
    pub(crate) store: Arc<Store>,
    /// It numbers the keys.
    pub(crate) grid: Grid,
    prefix: String,
    encoding: KeyEncoding,
}

/// What the reads of an array have learnt of its keys.
#[derive(Default)]
pub(crate) struct Listing {
    /// The numbers of those that are there, listed once for all batches of a streamed read.
    stored: OnceLock<Vec<usize>>,
    missed: AtomicUsize,
}

impl Listing {
    pub(crate) fn note_missing(&self) {
        self.missed.fetch_add(1, Ordering::Relaxed);
    }

    fn max_tried(&self) -> usize {
        let is_sparse =
            self.stored.get().is_some() || self.missed.load(Ordering::Relaxed) >= MAX_MISSED_KEYS;
        if is_sparse { MAX_MISSED_KEYS } else { MAX_TRIED_KEYS }
    }
}

impl Keys {
    pub(crate) fn new(store: Arc<Store>, prefix: &str, metadata: &Metadata) -> Result<Self> {
        let grid = Grid::new(&metadata.shape, &metadata.chain.shape, 1)?;
        Ok(Self { store, grid, prefix: prefix.to_owned(), encoding: metadata.encoding })
    }

    pub(crate) fn key(&self, number: usize) -> String {
        format!("{}{}", self.prefix, self.encoding.key(&self.grid, number))
    }

    /// The number of the chunk whose key ends in `rest`, if that is one of this array's.
    fn number(&self, rest: &str) -> Option<usize> {
        let parts = rest.split(self.encoding.separator).skip(self.encoding.has_prefix.into());
        let mut number = 0;
        for (part, axis) in parts.zip(&self.grid.axes) {
            number += part.parse().ok().filter(|&at: &usize| at < axis.count)? * axis.number_stride;
        }
        (self.encoding.key(&self.grid, number) == rest).then_some(number)
    }

    /// The numbers of all keys that may be there, ascending.
    pub(crate) fn stored(&self, context: &Context) -> Result<Vec<usize>> {
        if !self.store.can_list() {
            context.limits().check_entries(self.grid.chunk_count() as u64)?;
            return Ok((0..self.grid.chunk_count()).collect());
        }
        let mut numbers = Vec::new();
        self.store.each_key(&self.prefix, context, &mut |rest| {
            numbers.extend(self.number(rest));
            ControlFlow::Continue(())
        })?;
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Those of them that a selection touches.
    pub(crate) fn touched(
        &self,
        wanted: &[Indices],
        listing: &Listing,
        context: &Context,
    ) -> Result<Vec<usize>> {
        let window = Window::new(&self.grid, wanted);
        if window.max_touched() <= listing.max_tried() || !self.store.can_list() {
            context.limits().check_entries(window.max_touched() as u64)?;
            return Ok(window.touched_within(&|axis| wanted[axis].bounds()));
        }
        let stored = match listing.stored.get() {
            Some(stored) => stored,
            None => self.stored(context).map(|stored| listing.stored.get_or_init(|| stored))?,
        };
        let position = |number| stored.partition_point(|&stored| stored < number);
        let candidates = &stored[position(window.numbers().start)..position(window.numbers().end)];
        Ok(candidates.iter().copied().filter(|&number| window.share(number) > 0).collect())
    }
}
