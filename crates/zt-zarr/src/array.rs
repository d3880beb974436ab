//! Fetches and decodes the chunks of one array.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use zt_chunks::{Chunks, Grid, Scratch, TextWidth, Window};
use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Integrity, Result, Source};

use crate::chain::{Chain, Job};
use crate::keys::{Keys, Listing};
use crate::shard::{Shard, Sharding};

/// Each holds a descriptor and an index. Threads go through shards one by one.
const MAX_OPEN_SHARDS: usize = 32;

pub(crate) struct Array {
    /// The smallest chunks that can be read on their own: in a sharded array, the inner ones.
    grid: Grid,
    keys: Arc<Keys>,
    listing: Listing,
    chain: Arc<Chain>,
    fill: Vec<u8>,
    width: TextWidth,
}

impl Array {
    pub(crate) fn new(
        shape: &[usize],
        keys: Arc<Keys>,
        chain: Arc<Chain>,
        fill: Vec<u8>,
        width: TextWidth,
    ) -> Result<Self> {
        let steps = chain.as_shards().map_or(&chain.shape, |(_, inner)| &inner.shape);
        let grid = Grid::new(shape, steps, fill.len())?;
        Ok(Self { grid, keys, listing: Listing::default(), chain, fill, width })
    }

    /// The numbers of the chunks in the shard of this number, without those past the array's end.
    fn chunks_of(&self, key: usize, context: &Context) -> Result<Vec<usize>> {
        let mut numbers = vec![0];
        for (outer, inner) in self.keys.grid.axes.iter().zip(&self.grid.axes) {
            let span = outer.span(key);
            let coordinates = span.start / inner.step..(span.end / inner.step).min(inner.count);
            check_count(numbers.len().saturating_mul(coordinates.len()), context)?;
            let offsets = coordinates.map(|coordinate| coordinate * inner.number_stride);
            numbers =
                numbers.iter().flat_map(|at| offsets.clone().map(move |by| at + by)).collect();
        }
        Ok(numbers)
    }
}

fn check_count(chunks: usize, context: &Context) -> Result<()> {
    context.limits().check_header_bytes(chunks.saturating_mul(size_of::<usize>()) as u64)
}

impl Decoder for Array {
    fn selectable_axes(&self) -> usize {
        self.grid.axes.len()
    }

    fn granule(&self) -> usize {
        self.grid.axes.first().map_or(1, |axis| axis.step)
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let mut touched = self.keys.touched(output.axes(), &self.listing, context)?;
        if let Some((sharding, _)) = self.chain.as_shards() {
            let window = Window::new(&self.grid, output.axes());
            let most = touched.len().saturating_mul(sharding.grid.chunk_count());
            check_count(most.min(window.max_touched()), context)?;
            let within = |key| window.touched_within(&|axis| self.keys.grid.axes[axis].span(key));
            touched = touched.into_iter().flat_map(within).collect();
        }
        zt_chunks::decode(&Reading::new(self), &touched, output, context)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        let (reading, keys) = (Reading::new(self), self.keys.stored(context)?);
        let per_key = self.chain.as_shards().map_or(1, |(sharding, _)| sharding.grid.chunk_count());
        let count = keys.len().saturating_mul(per_key).min(self.grid.chunk_count());
        context.check_streamed_bytes(count.saturating_mul(self.grid.chunk_len) as u64)?;
        if per_key == 1 {
            zt_chunks::decode_each(&reading, &keys, context)?;
        } else {
            for &key in &keys {
                zt_chunks::decode_each(&reading, &self.chunks_of(key, context)?, context)?;
            }
        }
        let is_checked = reading.has_chunks.into_inner() && !reading.is_unchecked.into_inner();
        Ok(if is_checked { Integrity::Checksummed } else { Integrity::Decoded })
    }
}

/// A shard that one thread opens while others wait; `None` if it is not stored.
type Opened = Arc<OnceLock<Result<Option<Shard>>>>;

/// One call's work, which threads share.
struct Reading<'a> {
    array: &'a Array,
    /// By the number of their key, the latest last.
    shards: Mutex<VecDeque<(usize, Opened)>>,
    has_chunks: AtomicBool,
    is_unchecked: AtomicBool,
}

impl<'a> Reading<'a> {
    fn new(array: &'a Array) -> Self {
        let (has_chunks, is_unchecked) = Default::default();
        Self { array, shards: Mutex::default(), has_chunks, is_unchecked }
    }

    fn shard(&self, number: usize) -> Opened {
        let mut shards = self.shards.lock().unwrap_or_else(PoisonError::into_inner);
        let known = shards.iter().rposition(|(known, _)| *known == number);
        let (_, shard) = known.and_then(|at| shards.remove(at)).unwrap_or_default();
        if shards.len() == MAX_OPEN_SHARDS {
            shards.pop_front();
        }
        shards.push_back((number, shard.clone()));
        shard
    }

    /// The key of the shard that holds a chunk, and the chunk's bytes.
    fn in_shard(
        &self,
        sharding: &Sharding,
        number: usize,
        context: &Context,
    ) -> Result<(String, Option<Source>)> {
        let Array { grid, keys, .. } = self.array;
        let (mut outer_number, mut inner_number) = (0, 0);
        for ((axis, outer), inner) in grid.axes.iter().zip(&keys.grid.axes).zip(&sharding.grid.axes)
        {
            outer_number += axis.coordinate(number) / inner.count * outer.number_stride;
            inner_number += axis.coordinate(number) % inner.count * inner.number_stride;
        }
        let (key, shard) = (keys.key(outer_number), self.shard(outer_number));
        let open = || {
            let stored = keys.store.get_in_place(&key, context)?;
            stored.map(|stored| sharding.open(stored, &key, context)).transpose()
        };
        let stored = match shard.get_or_init(open) {
            Ok(Some(shard)) => shard.chunk(inner_number, &key)?,
            Ok(None) => None,
            Err(error) => return Err(error.clone()),
        };
        Ok((key, stored))
    }
}

impl Chunks for Reading<'_> {
    fn grid(&self) -> &Grid {
        &self.array.grid
    }

    fn fill(&self) -> &[u8] {
        &self.array.fill
    }

    fn is_remote(&self) -> bool {
        !self.array.keys.store.can_list()
    }

    fn decode_chunk(
        &self,
        number: usize,
        output: &mut [u8],
        scratch: &mut Scratch,
        context: &Context,
    ) -> Result<bool> {
        let Array { keys, chain, fill, width, .. } = self.array;
        let (chain, (key, stored)) = match chain.as_shards() {
            Some((sharding, inner)) => (inner, self.in_shard(sharding, number, context)?),
            None => {
                let key = keys.key(number);
                let stored = keys.store.get(&key, context)?;
                (&**chain, (key, stored))
            }
        };
        let Some(stored) = stored else {
            self.array.listing.note_missing();
            return Ok(false);
        };
        self.has_chunks.store(true, Ordering::Relaxed);
        let job = Job { key: &key, fill, width: *width, is_unchecked: &self.is_unchecked, context };
        chain.decode(&stored, output, scratch, &job).map(|()| true)
    }
}
