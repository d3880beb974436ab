//! Iterators that read an entry in bounded memory.

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use super::Session;
use super::cuts::Cuts;
use crate::indices::Indices;
use crate::view::View;
use crate::{Bytes, Entry, Error, Result, Tensor};

/// Consecutive parts of axis 0, from [`Entry::batches`].
///
/// It ends after an error. A checksum over the whole entry can fail only the last batch.
pub struct Batches {
    session: Session,
    view: Arc<View>,
    rows: usize,
    /// The rows not read yet.
    left: std::ops::Range<usize>,
}

impl Batches {
    pub(crate) fn new(entry: &Entry, rows: usize) -> Result<Self> {
        let view = entry.view()?;
        let len = *view
            .shape()
            .first()
            .ok_or_else(|| Error::invalid("an array with no axes has no rows"))?;
        if rows == 0 {
            return Err(Error::invalid("a batch needs at least one row"));
        }
        Ok(Self { session: Session::new(entry.clone(), &view, false)?, view, rows, left: 0..len })
    }

    fn read_next(&mut self) -> Result<Tensor> {
        let len = self.rows.min(self.left.len());
        let mut view = View::clone(&self.view);
        let axis = view.kept[0];
        view.axes[axis] = view.axes[axis].pick(&Indices::stepped(self.left.start, 1, len));
        self.left.start += len;
        let bytes = self.session.read(&self.session.axes(&view)?)?;
        if self.left.is_empty() {
            self.session.finish()?;
        }
        let tensor = Tensor::from_bytes(self.session.content.dtype.clone(), &view.shape(), bytes)?;
        Ok(tensor.with_warnings(self.session.entry.warnings()))
    }
}

impl Iterator for Batches {
    type Item = Result<Tensor>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.left.is_empty() {
            return None;
        }
        Some(
            self.session.entry.clone().guard(|| self.read_next()).inspect_err(|_| self.left = 0..0),
        )
    }
}

impl FusedIterator for Batches {}

/// The bytes of an array in C order and native byte order, from [`Entry::pieces`]. Each piece
/// holds whole elements.
///
/// It ends after an error. A checksum over the whole entry can fail only after the last piece, so
/// the bytes are to be trusted once the iterator has ended.
pub struct Pieces {
    session: Session,
    cuts: Cuts,
    ended: bool,
}

impl Pieces {
    pub(crate) fn new(entry: &Entry) -> Result<Self> {
        let view = entry.view()?;
        let session = Session::new(entry.clone(), &view, false)?;
        let axes = session.axes(&view)?;
        let len = session.byte_len(&axes)?;
        entry.context().check_streamed_bytes(len as u64)?;
        Ok(Self { cuts: Cuts::new(&session, axes)?, session, ended: false })
    }

    fn read_next(&mut self) -> Result<Option<Bytes>> {
        let Some(axes) = self.cuts.next() else {
            return self.session.finish().map(|()| None);
        };
        self.session.entry.context().check_interrupt()?;
        self.session.read(&axes).map(Some)
    }
}

impl Iterator for Pieces {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let piece = self.session.entry.clone().guard(|| self.read_next()).transpose();
        self.ended = !matches!(piece, Some(Ok(_)));
        piece
    }
}

impl FusedIterator for Pieces {}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("entry", &self.session.entry)
            .field("left", &self.left)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Pieces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pieces").field("entry", &self.session.entry).finish_non_exhaustive()
    }
}
