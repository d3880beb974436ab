//! Entries that need a codec.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::indices::Indices;
use crate::integrity::Verification;
use crate::read::Target;
use crate::{Bytes, Context, Element, Error, Integrity, Result};

/// Decodes one entry. It may be called from several threads at once and in any order.
pub trait Decoder: Send + Sync {
    /// On how many leading axes [`decode`](Self::decode) follows a selection: 0 for a codec that
    /// can only decode everything, 1 for frames or samples, or more. The rest of a selection is
    /// applied afterwards, as are reversals and repeats.
    ///
    /// **The default is 1**: `decode` is to write only the [rows](Output::rows) that are wanted.
    /// One that never looks at them cannot have followed them, so it is asked again for
    /// everything; returning 0 spares it the first call.
    fn selectable_axes(&self) -> usize {
        1
    }

    /// How many positions on axis 0 are best decoded together. Streamed reads ask for multiples.
    fn granule(&self) -> usize {
        1
    }

    /// Writes every byte of `output`: the wanted elements in C order and native byte order.
    ///
    /// # Errors
    /// If any of them cannot be decoded exactly.
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()>;

    /// The exact length of axis 0, for an [`Entry::counted`](crate::Entry::counted).
    ///
    /// # Errors
    /// If the scan meets damage.
    fn count(&self, context: &Context) -> Result<usize> {
        let _ = context;
        Err(Error::unsupported("the length is unknown and the codec cannot count it"))
    }

    /// Decodes everything in bounded memory, and says whether checksums covered it.
    ///
    /// # Errors
    /// On damage.
    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        Ok(Integrity::Decoded)
    }
}

pub(crate) type Resume = Option<Box<dyn Any + Send>>;

/// What a [`Decoder`] is asked for, and where it goes.
pub struct Output<'a> {
    pub(crate) axes: &'a [Indices],
    pub(crate) target: Target<'a>,
    pub(crate) resume: &'a mut Resume,
    /// Whether the decoder has looked at `axes`. A `Cell` would keep the output from being `Send`.
    pub(crate) is_heeded: &'a AtomicBool,
}

impl<'a> Output<'a> {
    /// The positions wanted on every axis. Axes that are not selectable are whole.
    pub fn axes(&self) -> &'a [Indices] {
        self.is_heeded.store(true, Ordering::Relaxed);
        self.axes
    }

    /// The positions wanted on axis 0, which the entry must have.
    pub fn rows(&self) -> &'a Indices {
        &self.axes()[0]
    }

    /// The memory to fill, aligned for the entry's type. It may hold old data.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        self.target.bytes()
    }

    /// The memory to fill, as numbers.
    ///
    /// # Errors
    /// If it cannot be allocated, or `T` is `bool` or does not fit it.
    pub fn values<T: Element>(&mut self) -> Result<&mut [T]> {
        T::view_mut(self.bytes()?)
            .ok_or_else(|| Error::invalid(format!("the output cannot be seen as {}", T::DTYPE)))
    }

    /// Copies the wanted rows out of `block`, which holds neighbouring rows from `first_row` on.
    ///
    /// # Errors
    /// If the output cannot be allocated.
    pub fn put_rows(&mut self, first_row: usize, block: &[u8]) -> Result<()> {
        let rows = self.rows();
        let bytes = self.bytes()?;
        let row_len = bytes.len() / rows.len();
        let slots = rows.slots(first_row..first_row + block.len() / row_len);
        let run = if rows.as_range().is_some() { slots.len().max(1) } else { 1 };
        for slot in slots.step_by(run) {
            let from = (rows.get(slot) - first_row) * row_len;
            bytes[slot * row_len..][..run * row_len]
                .copy_from_slice(&block[from..][..run * row_len]);
        }
        Ok(())
    }

    /// Hands over the whole result, for a codec that allocates its own. It is copied only if the
    /// caller gave a buffer.
    ///
    /// # Errors
    /// If its length is not that of the output.
    pub fn adopt(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.target.adopt(bytes.into())
    }

    /// Leaves `state` for the next call of the same streamed read, so that a sequential codec
    /// need not start over. That call usually, but not always, wants later rows.
    pub fn suspend<T: Any + Send>(&mut self, state: T) {
        *self.resume = Some(Box::new(state));
    }

    /// Takes the state that the previous call left.
    pub fn resume<T: Any + Send>(&mut self) -> Option<T> {
        self.resume.take()?.downcast().ok().map(|state| *state)
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("axes", &self.axes).finish_non_exhaustive()
    }
}
