//! The rules for the indices of sparse objects, which take reading them to check.

use zt_core::{ByteOrder, Bytes, Context, Entry, Error, ErrorKind, Kind, Pieces, Result};

use crate::container::Generation;
use crate::object::{Object, SPARSE_COO, SPARSE_CSR};

/// The elements of an entry of integers, in bounded memory.
pub(crate) struct Indices {
    pieces: Pieces,
    piece: Bytes,
    position: usize,
    width: usize,
    is_signed: bool,
}

impl Indices {
    pub(crate) fn new(entry: &Entry) -> Result<Self> {
        let dtype = entry.dtype()?;
        let (width, is_signed) = (dtype.size(), dtype.kind() == Kind::Int);
        Ok(Self {
            pieces: entry.pieces()?,
            piece: Vec::<u8>::new().into(),
            position: 0,
            width,
            is_signed,
        })
    }

    /// The next index; `None` after the last.
    pub(crate) fn read(&mut self) -> Result<Option<u64>> {
        while self.position == self.piece.len() {
            let Some(piece) = self.pieces.next() else { return Ok(None) };
            (self.piece, self.position) = (piece?, 0);
        }
        let bytes = self.piece[self.position..][..self.width].iter();
        self.position += self.width;
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        let index = match ByteOrder::NATIVE {
            ByteOrder::Little => bytes.rev().fold(0, append),
            ByteOrder::Big => bytes.fold(0, append),
        };
        if self.is_signed && index >> (8 * self.width - 1) == 1 {
            return Err(Error::damaged("a sparse index is negative"));
        }
        Ok(Some(index))
    }

    fn read_below(&mut self, bound: u64) -> Result<u64> {
        let index = self.read()?.filter(|&index| index < bound);
        index.ok_or_else(|| Error::damaged("a sparse index lies outside the shape or its part"))
    }
}

/// The indices of one sparse object whose parts have the right types and sizes.
pub(crate) struct Pattern {
    name: String,
    shape: Vec<u64>,
    structure: Structure,
    /// Version 2 forbids a cell to be named twice, and a CSR row to be out of order.
    is_canonical: bool,
}

enum Structure {
    Csr { indptr: Entry, indices: Entry },
    Coo { coords: Entry },
}

impl Pattern {
    /// `entries` are those of the object's parts, in the same order. `None` if it is not sparse.
    pub(crate) fn of(object: &Object, entries: &[Entry], generation: Generation) -> Option<Self> {
        let entry =
            |name| entries.get(object.parts.iter().position(|part| part.name == name)?).cloned();
        let structure = match &*object.layout {
            SPARSE_CSR => Structure::Csr { indptr: entry("indptr")?, indices: entry("indices")? },
            SPARSE_COO => Structure::Coo { coords: entry("coords")? },
            _ => return None,
        };
        let (name, shape) = (object.name.clone(), object.shape.clone());
        Some(Self { name, shape, structure, is_canonical: generation == Generation::V2 })
    }

    pub(crate) fn check(&self, context: &Context) -> Result<()> {
        let outcome = match &self.structure {
            Structure::Csr { indptr, indices } => self.check_csr(indptr, indices),
            Structure::Coo { coords } => self.check_coo(coords, context),
        };
        match outcome {
            // The part's own entry reports that it cannot be decoded.
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
            outcome => outcome.map_err(|error| error.with_entry(&self.name)),
        }
    }

    fn check_csr(&self, indptr: &Entry, indices: &Entry) -> Result<()> {
        let misordered = || Error::damaged("`indptr` must rise from 0 to the number of values");
        let count = indices.exact_shape()?.iter().product::<usize>() as u64;
        let (mut ends, mut columns) = (Indices::new(indptr)?, Indices::new(indices)?);
        let mut start = ends.read()?.filter(|&first| first == 0).ok_or_else(misordered)?;
        while let Some(end) = ends.read()? {
            if !(start..=count).contains(&end) {
                return Err(misordered());
            }
            let mut previous = None;
            for _ in start..end {
                let column = Some(columns.read_below(self.shape[1])?);
                if self.is_canonical && column <= previous {
                    return Err(Error::damaged("the columns of a row must be strictly increasing"));
                }
                previous = column;
            }
            start = end;
        }
        if start == count { Ok(()) } else { Err(misordered()) }
    }

    fn check_coo(&self, coords: &Entry, context: &Context) -> Result<()> {
        let count = coords.exact_shape()?.iter().product::<usize>() / self.shape.len();
        let mut buffer = context.allocate(count.saturating_mul(size_of::<u64>()))?;
        let (cells, _) = buffer.as_chunks_mut();
        let mut indices = Indices::new(coords)?;
        for &len in &self.shape {
            for cell in &mut *cells {
                // Only a shape with a zero in it can overflow, and no index is below that.
                let row = u64::from_ne_bytes(*cell).wrapping_mul(len);
                *cell = row.wrapping_add(indices.read_below(len)?).to_ne_bytes();
            }
        }
        if self.is_canonical {
            cells.sort_unstable_by_key(|cell| u64::from_ne_bytes(*cell));
            if cells.array_windows().any(|[first, second]| first == second) {
                return Err(Error::damaged("two values have the same coordinates"));
            }
        }
        Ok(())
    }
}
