//! A tensor that several processes saved a part of each.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, DType, Entry, Error, ErrorKind, Integrity, Result};

use crate::rows::{self, Pass};

/// Above what 8,000 processes make who each hold some columns.
const MAX_COMPARISONS: usize = 1 << 25;

/// A box of a tensor, with no empty axis.
pub(crate) struct Chunk {
    pub(crate) offsets: Vec<usize>,
    pub(crate) shape: Vec<usize>,
    pub(crate) elements: Entry,
    /// Known once the elements have been used.
    pub(crate) lacks_checksum: Arc<AtomicBool>,
}

impl Chunk {
    fn overlaps(&self, other: &Self) -> bool {
        (0..self.shape.len()).all(|axis| {
            self.offsets[axis] < other.offsets[axis] + other.shape[axis]
                && other.offsets[axis] < self.offsets[axis] + self.shape[axis]
        })
    }
}

/// The tensor that `chunks` make up.
pub(crate) fn assemble(dtype: DType, shape: &[usize], mut chunks: Vec<Chunk>) -> Result<Entry> {
    chunks.sort_by(|a, b| a.offsets.cmp(&b.offsets));
    check_tiling(&dtype, shape, &chunks)?;
    if let [only] = &chunks[..] {
        return Ok(only.elements.clone());
    }
    let decoder = Assembled { item_size: dtype.size(), shape: shape.to_vec(), chunks };
    Entry::decoded("", dtype, shape, decoder)
}

/// Boxes that lie inside the tensor, do not overlap and add up to it leave no element out.
fn check_tiling(dtype: &DType, shape: &[usize], chunks: &[Chunk]) -> Result<()> {
    let misfit = || Error::damaged("its chunks do not cover it exactly once");
    let mut left = dtype.byte_len(shape)?;
    for Chunk { offsets, shape: own, .. } in chunks {
        let fits = |axis: usize| offsets[axis].saturating_add(own[axis]) <= shape[axis];
        if offsets.len() != shape.len() || own.len() != shape.len() || !(0..shape.len()).all(fits) {
            return Err(misfit());
        }
        left = left.checked_sub(dtype.byte_len(own)?).ok_or_else(misfit)?;
    }
    let mut comparisons = 0;
    for (index, chunk) in chunks.iter().enumerate() {
        // They are sorted, so only those that start in this one's rows can overlap it.
        let is_near = |other: &&Chunk| other.offsets[0] < chunk.offsets[0] + chunk.shape[0];
        for other in chunks[index + 1..].iter().take_while(is_near) {
            if chunk.overlaps(other) {
                return Err(misfit());
            }
            comparisons += 1;
        }
        if comparisons > MAX_COMPARISONS {
            let message = "it has more chunks side by side than any real checkpoint";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
    }
    if left == 0 { Ok(()) } else { Err(misfit()) }
}

/// Of at least one axis, unless it is empty.
struct Assembled {
    item_size: usize,
    shape: Vec<usize>,
    chunks: Vec<Chunk>,
}

impl Assembled {
    /// Copies `bytes`, which are `chunk`'s wanted rows from byte `position` on, into `output`,
    /// which starts at the first of those rows.
    fn place(&self, chunk: &Chunk, mut position: usize, mut bytes: &[u8], output: &mut [u8]) {
        // From the last axis on which the chunk is not whole, its elements are neighbours.
        let split = (1..self.shape.len()).rfind(|&axis| chunk.shape[axis] < self.shape[axis]);
        let Some(split) = split else {
            return output[position..][..bytes.len()].copy_from_slice(bytes);
        };
        let step = self.shape[split + 1..].iter().product::<usize>() * self.item_size;
        let run_len = chunk.shape[split] * step;
        while !bytes.is_empty() {
            let (mut run, within) = (position / run_len, position % run_len);
            let mut target = chunk.offsets[split] * step + within;
            let mut stride = self.shape[split] * step;
            for axis in (1..split).rev() {
                target += (chunk.offsets[axis] + run % chunk.shape[axis]) * stride;
                (run, stride) = (run / chunk.shape[axis], stride * self.shape[axis]);
            }
            let (part, rest) = bytes.split_at(bytes.len().min(run_len - within));
            output[target + run * stride..][..part.len()].copy_from_slice(part);
            (position, bytes) = (position + part.len(), rest);
        }
    }
}

impl Decoder for Assembled {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let wanted = output.rows();
        let mut passes: HashMap<usize, Pass> = output.resume().unwrap_or_default();
        let bytes = output.bytes()?;
        let row_len = bytes.len() / wanted.len();
        for (index, chunk) in self.chunks.iter().enumerate() {
            let first = chunk.offsets[0];
            let slots = wanted.slots(first..first + chunk.shape[0]);
            let mut pass = passes.remove(&index);
            if slots.is_empty() {
                continue;
            }
            context.check_interrupt()?;
            let (target, mut position) = (&mut bytes[slots.start * row_len..], 0);
            let rows = slots.map(|slot| wanted.get(slot) - first);
            rows::stream(&chunk.elements, rows, &mut pass, &mut |part| {
                self.place(chunk, position, part, target);
                position += part.len();
                Ok(())
            })?;
            passes.extend(pass.map(|pass| (index, pass)));
        }
        output.suspend(passes);
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        let is_checksummed =
            !self.chunks.iter().any(|chunk| chunk.lacks_checksum.load(Ordering::Relaxed));
        Ok(if is_checksummed { Integrity::Checksummed } else { Integrity::Decoded })
    }
}
