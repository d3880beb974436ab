//! Lists the chunks that a dataset has stored, whatever its index.

use zt_chunks::{Axis, Grid};
use zt_core::{Context, Error, Result};

use super::array;
use crate::fields::Fields;
use crate::metadata::{File, Metadata};
use crate::storage::{Chunking, Index};
use crate::structure::btree1::{self, Children};
use crate::structure::btree2::{self, Records};

const MASK_LEN: usize = 4;
const COORDINATE_LEN: usize = 8;

pub(super) struct Chunk {
    /// Its place in the [`Grid`].
    pub(super) number: usize,
    pub(super) address: u64,
    pub(super) size: u64,
    /// A bit for each filter that it did not pass through.
    pub(super) skipped: u32,
}

struct Listing<'a> {
    grid: &'a Grid,
    maximum: &'a [Option<u64>],
    is_filtered: bool,
    context: &'a Context,
    chunks: Vec<Chunk>,
}

/// The stored chunks by number. They lie within the file, and no two overlap.
pub(super) fn read(
    file: &File,
    grid: &Grid,
    maximum: &[Option<u64>],
    chunking: &Chunking,
    is_filtered: bool,
    context: &Context,
) -> Result<Vec<Chunk>> {
    let mut listing = Listing { grid, maximum, is_filtered, context, chunks: Vec::new() };
    listing.read(&mut Metadata::new(file, context), chunking.index, chunking.address)?;
    let mut chunks = listing.chunks;

    chunks.sort_unstable_by_key(|chunk| chunk.address);
    let end = |chunk: &Chunk| chunk.address.saturating_add(chunk.size);
    if chunks.iter().any(|chunk| end(chunk) > file.source.size()) {
        return Err(Error::damaged("a chunk reaches past the end of the file"));
    }
    if !chunks.is_sorted_by(|a, b| end(a) <= b.address) {
        return Err(Error::damaged("the bytes of two chunks overlap"));
    }
    chunks.sort_unstable_by_key(|chunk| chunk.number);
    if !chunks.is_sorted_by(|a, b| a.number < b.number) {
        return Err(Error::damaged("two chunks have the same position"));
    }
    if chunking.has_unfiltered_edges {
        let edges = chunks.iter_mut().filter(|chunk| grid.is_edge(chunk.number));
        edges.for_each(|chunk| chunk.skipped = u32::MAX);
    }
    Ok(chunks)
}

impl Listing<'_> {
    fn read(&mut self, metadata: &mut Metadata<'_>, index: Index, address: u64) -> Result<()> {
        let grid = self.grid;
        let rank = grid.axes.len();
        match index {
            // Its keys count in elements, where the records of the newer tree count in chunks.
            Index::BTree1 => {
                let children = Children::Chunks { rank };
                btree1::for_each(metadata, address, children, |_, mut key, address| {
                    let (size, skipped) = (key.number(4)?, key.number(MASK_LEN)? as u32);
                    let number = self.number_at(key, |axis| axis.step as u64)?;
                    self.push(number, (address, size, skipped))
                })
            }
            Index::BTree2 => {
                let records =
                    if self.is_filtered { Records::FilteredChunks } else { Records::Chunks };
                btree2::for_each(metadata, address, records, |_, mut record| {
                    let stored = self.locate(&mut record, rank * COORDINATE_LEN)?;
                    let number = self.number_at(record, |_| 1)?;
                    stored.map_or(Ok(()), |stored| self.push(number, stored))
                })
            }
            Index::Single(_) if grid.chunk_count() > 1 => Err(misfit()),
            Index::Single(filtered) => {
                let (size, skipped) = filtered.unwrap_or((grid.chunk_len as u64, 0));
                self.push(Some(0), (address, size, skipped))
            }
            // There is no index: every chunk is allocated, in order, from the address on.
            Index::Implicit => {
                let (order, size) =
                    (ArrayOrder::new(grid, self.maximum, false)?, grid.chunk_len as u64);
                let count = order.capacity().saturating_mul(size);
                if count > metadata.remaining(address) as u64 {
                    return Err(Error::damaged("the chunks reach past the end of the file"));
                }
                (0..order.capacity())
                    .try_for_each(|at| self.push(order.number(at), (address + at * size, size, 0)))
            }
            Index::FixedArray | Index::ExtensibleArray => {
                let can_grow = matches!(index, Index::ExtensibleArray);
                let order = ArrayOrder::new(grid, self.maximum, can_grow)?;
                let for_each =
                    if can_grow { array::for_each_extensible } else { array::for_each_fixed };
                for_each(metadata, address, &mut |position, mut element| {
                    let stored = self.locate(&mut element, 0)?;
                    stored.map_or(Ok(()), |stored| self.push(order.number(position), stored))
                })
            }
        }
    }

    /// A chunk's address, size and filter mask, from a record that has `trailing` bytes more.
    fn locate(&self, record: &mut Fields<'_>, trailing: usize) -> Result<Option<(u64, u64, u32)>> {
        let address = record.optional_address()?;
        // The width of the size depends on the library's version, so the record's length decides.
        let (size, skipped) = match record.rest.len().checked_sub(trailing + MASK_LEN) {
            Some(width) if self.is_filtered => (record.number(width)?, record.number(MASK_LEN)?),
            _ if !self.is_filtered && record.rest.len() == trailing => {
                (self.grid.chunk_len as u64, 0)
            }
            _ => return Err(misfit()),
        };
        Ok(address.map(|address| (address, size, skipped as u32)))
    }

    /// The number of the chunk at some coordinates, which count in `unit`s of a chunk.
    fn number_at(
        &self,
        mut coordinates: Fields<'_>,
        unit: impl Fn(&Axis) -> u64,
    ) -> Result<Option<usize>> {
        let mut number = Some(0);
        for axis in &self.grid.axes {
            let coordinate = coordinates.number(COORDINATE_LEN)?;
            if !coordinate.is_multiple_of(unit(axis)) {
                return Err(Error::damaged("a chunk lies off the grid"));
            }
            number = advance(number, axis, coordinate / unit(axis));
        }
        Ok(number)
    }

    /// A chunk has no number if it lies outside the present shape.
    fn push(&mut self, number: Option<usize>, stored: (u64, u64, u32)) -> Result<()> {
        let (address, size, skipped) = stored;
        self.chunks.extend(number.map(|number| Chunk { number, address, size, skipped }));
        self.context.limits().check_header_bytes(size_of_val(&self.chunks[..]) as u64)
    }
}

/// The order of the chunks in an array: C order over the *maximum* shape, with the axis that has
/// no limit moved to the front.
struct ArrayOrder<'a> {
    /// The fastest axis first, each with its most chunks.
    axes: Vec<(&'a Axis, u64)>,
}

impl<'a> ArrayOrder<'a> {
    fn new(grid: &'a Grid, maximum: &[Option<u64>], can_grow: bool) -> Result<Self> {
        if maximum.iter().filter(|most| most.is_none()).count() != usize::from(can_grow) {
            return Err(misfit());
        }
        let mut axes: Vec<_> = grid.axes.iter().zip(maximum).rev().collect();
        axes.sort_by_key(|(_, most)| most.is_none());
        let in_chunks = axes.into_iter().map(|(axis, most)| {
            (axis, most.map_or(u64::MAX, |most| most.div_ceil(axis.step as u64)))
        });
        Ok(Self { axes: in_chunks.collect() })
    }

    fn capacity(&self) -> u64 {
        self.axes.iter().fold(1, |capacity, (_, most)| capacity.saturating_mul(*most))
    }

    fn number(&self, mut position: u64) -> Option<usize> {
        let mut number = Some(0);
        for &(axis, most) in &self.axes {
            number = advance(number, axis, position % most);
            position /= most;
        }
        number.filter(|_| position == 0)
    }
}

fn advance(number: Option<usize>, axis: &Axis, chunks: u64) -> Option<usize> {
    let chunks = usize::try_from(chunks).ok().filter(|&chunks| chunks < axis.count)?;
    Some(number? + chunks * axis.number_stride)
}

fn misfit() -> Error {
    Error::damaged("the chunk index does not fit the dataset")
}
