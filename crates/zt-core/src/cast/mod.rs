//! Turns elements of one type into another, as NumPy's `astype` does.

mod float;
mod steps;

use std::mem;

pub(crate) use steps::BlockDecoder;
use steps::Step;

use crate::buffer::{Buffer, is_aligned};
use crate::{DType, Error, Kind, Result};

/// The elements that go through all steps together, so that they stay in the nearest cache.
const TILE: usize = 2048;

/// The widest element that a step reads or writes, a `complex128`.
const WIDEST: usize = 16;

/// A cast as a chain of steps through a few wide types, of which at most one rounds. One loop for
/// each pair of types would be hundreds of loops.
pub(crate) struct Conversion {
    from: DType,
    to: DType,
    /// Each step, and the bytes that it writes for one element.
    steps: Vec<(Step, usize)>,
}

impl Conversion {
    pub(crate) fn new(from: &DType, to: &DType, blocks: Option<BlockDecoder>) -> Result<Self> {
        let refusal = |why: &str| Error::unsupported(format!("{from} cannot be cast to {to}{why}"));
        let mut chain = Vec::new();
        let (mut now, goal) = (component(from), component(to));
        let parts = if from.kind() == Kind::Complex { 2 } else { 1 };
        if from.kind() == Kind::Complex && to.kind() != Kind::Complex {
            return Err(refusal(", which would lose the imaginary part"));
        }
        if from.kind() == Kind::Block {
            let decode =
                blocks.ok_or_else(|| refusal("; zt can only give these blocks as stored"))?;
            now = DType::F32;
            chain.push((steps::dequantize(decode), now.size()));
        }
        while now != goal {
            let (next, step) = steps::toward(&now, &goal).ok_or_else(|| refusal(""))?;
            chain.push((step, next.size() * parts));
            now = next;
        }
        if to.kind() == Kind::Complex && parts == 1 {
            chain.push((steps::add_imaginary(goal.size()), to.size()));
        }
        Ok(Self { from: from.clone(), to: to.clone(), steps: chain })
    }

    /// The bytes of one block or element before the cast, and of its elements after it.
    pub(crate) fn unit(&self) -> (usize, usize) {
        (self.from.size(), self.from.block_len() * self.to.size())
    }

    /// Casts whole units. `output` is aligned, and `input` need not be.
    pub(crate) fn apply(&self, input: &[u8], output: &mut [u8]) -> Result<()> {
        let Some(((last, _), earlier)) = self.steps.split_last() else {
            output.copy_from_slice(input);
            return Ok(());
        };
        let (from, to) = self.unit();
        let is_aligned = is_aligned(input, self.from.alignment());
        if earlier.is_empty() && is_aligned {
            return self.check(last(input, output));
        }
        let units = TILE.div_ceil(self.from.block_len()).min(output.len() / to).max(1);
        let room = units * self.from.block_len() * WIDEST;
        let (mut held, mut spare) = (Buffer::zeroed(room)?, Buffer::zeroed(room)?);
        for (input, output) in input.chunks(units * from).zip(output.chunks_mut(units * to)) {
            // How much of `held` the next step reads, if it does not read `input`.
            let mut len = (!is_aligned).then_some(input.len());
            if let Some(len) = len {
                held[..len].copy_from_slice(input);
            }
            for (step, size) in earlier {
                let written = output.len() / self.to.size() * size;
                self.check(step(len.map_or(input, |len| &held[..len]), &mut spare[..written]))?;
                mem::swap(&mut held, &mut spare);
                len = Some(written);
            }
            self.check(last(len.map_or(input, |len| &held[..len]), output))?;
        }
        Ok(())
    }

    fn check(&self, all_fit: bool) -> Result<()> {
        if all_fit {
            return Ok(());
        }
        let Self { from, to, .. } = self;
        Err(Error::invalid(format!("a value of {from} does not fit {to}; ask for a wider type")))
    }
}

/// The type of each part of a complex number; any other type is its own.
fn component(dtype: &DType) -> DType {
    let part = DType::number(Kind::Float, dtype.size() / 2);
    part.filter(|_| dtype.kind() == Kind::Complex).unwrap_or_else(|| dtype.clone())
}
