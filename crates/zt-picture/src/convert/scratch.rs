//! Frames on their way through a conversion. A thread keeps a few small ones: in a batch, the
//! allocator would hand their pages back to the system after each picture, and fault them in again.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use zt_core::codec::Buffer;
use zt_core::{Context, Result};

const MAX_SPARES: usize = 4;

/// It bounds what an idle thread holds.
const MAX_SPARE_LEN: usize = 1 << 20;

thread_local! {
    /// From the shortest to the longest.
    static SPARES: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Scratch {
    /// `None` only while it is dropped.
    buffer: Option<Buffer>,
    len: usize,
}

impl Scratch {
    pub(super) fn zeroed(len: usize, context: &Context) -> Result<Self> {
        let Some(mut spare) = Self::spare(len, context)? else { return Self::new(len) };
        spare.fill(0);
        Ok(spare)
    }

    /// It may hold an earlier picture, so every byte must be written before it is read.
    pub(super) fn dirty(len: usize, context: &Context) -> Result<Self> {
        Self::spare(len, context)?.map_or_else(|| Self::new(len), Ok)
    }

    fn new(len: usize) -> Result<Self> {
        Ok(Self { buffer: Some(Buffer::zeroed(len)?), len })
    }

    fn spare(len: usize, context: &Context) -> Result<Option<Self>> {
        context.check_decoded_bytes(len as u64)?;
        let spare = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            let index = spares.iter().position(|spare| spare.len() >= len)?;
            Some(Self { buffer: Some(spares.remove(index)), len })
        });
        Ok(spare.unwrap_or(None))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let Some(buffer) = self.buffer.take_if(|it| it.len() <= MAX_SPARE_LEN) else { return };
        // A thread that is ending has no spares any more, and needs none.
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            let index = spares.partition_point(|spare| spare.len() < buffer.len());
            spares.insert(index, buffer);
            if spares.len() > MAX_SPARES {
                spares.remove(0);
            }
        });
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer.as_deref().unwrap_or_default()[..self.len]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.buffer.as_deref_mut().unwrap_or_default()[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_that_serves_again_has_the_length_asked_for_and_is_cleared() -> Result<()> {
        let context = Context::new();
        let mut first = Scratch::zeroed(100, &context)?;
        first.fill(7);
        let address = first.as_ptr();
        drop(first);
        let second = Scratch::zeroed(60, &context)?;
        assert_eq!((second.as_ptr(), &*second), (address, &[0; 60][..]));
        Ok(())
    }

    #[test]
    fn a_thread_keeps_only_a_few_small_frames() -> Result<()> {
        let lens = (1..=9).chain([MAX_SPARE_LEN + 1]);
        drop(lens.map(|len| Scratch::dirty(len, &Context::new())).collect::<Result<Vec<_>>>()?);
        SPARES.with_borrow(|spares| assert!(spares.iter().map(|spare| spare.len()).eq(6..=9)));
        Ok(())
    }
}
