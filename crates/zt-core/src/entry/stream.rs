//! Iterators that read an entry in bounded memory.

use std::fmt;
use std::io::Write;
use std::iter::FusedIterator;
use std::sync::Arc;

use super::Entry;
use crate::indices::Indices;
use crate::read::{Cuts, Session, to_little_endian};
use crate::view::View;
use crate::{Bytes, Error, Result, Tensor};

/// Streaming.
impl Entry {
    /// Reads `rows` positions of axis 0 at a time, in constant memory. The last batch may be shorter.
    ///
    /// # Errors
    /// If the entry is unreadable or has no axes, or `rows` is zero.
    pub fn batches(&self, rows: usize) -> Result<Batches> {
        self.guard(|| Batches::new(self, rows))
    }

    /// Reads the array's bytes in pieces of a size that suits the format, in bounded memory.
    ///
    /// # Errors
    /// If the entry is unreadable, or implausibly large for its file.
    pub fn pieces(&self) -> Result<Pieces> {
        self.guard(|| Pieces::new(self))
    }

    /// Writes the elements in C order, little-endian, in bounded memory.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub fn write_to(&self, mut writer: impl Write) -> Result<()> {
        for piece in self.pieces()? {
            writer.write_all(&to_little_endian(self.dtype()?, piece?)?)?;
        }
        Ok(())
    }
}

/// Consecutive parts of axis 0, from [`Entry::batches`].
///
/// It ends after an error. A checksum over the whole entry can fail only the last batch.
pub struct Batches {
    entry: Entry,
    session: Session,
    view: Arc<View>,
    rows: usize,
    /// The rows not read yet.
    left: std::ops::Range<usize>,
}

impl Batches {
    fn new(entry: &Entry, rows: usize) -> Result<Self> {
        let view = entry.view()?;
        let len = *view
            .shape()
            .first()
            .ok_or_else(|| Error::invalid("an array with no axes has no rows"))?;
        if rows == 0 {
            return Err(Error::invalid("a batch needs at least one row"));
        }
        let session = entry.session(&view, false)?;
        Ok(Self { entry: entry.clone(), session, view, rows, left: 0..len })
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
        Ok(tensor.with_warnings(self.entry.warnings()))
    }
}

impl Iterator for Batches {
    type Item = Result<Tensor>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.left.is_empty() {
            return None;
        }
        Some(self.entry.clone().guard(|| self.read_next()).inspect_err(|_| self.left = 0..0))
    }
}

impl FusedIterator for Batches {}

/// The bytes of an array in C order and native byte order, from [`Entry::pieces`]. Each piece
/// holds whole elements.
///
/// It ends after an error. A checksum over the whole entry can fail only after the last piece, so
/// the bytes are to be trusted once the iterator has ended.
pub struct Pieces {
    entry: Entry,
    session: Session,
    cuts: Cuts,
    ended: bool,
}

impl Pieces {
    fn new(entry: &Entry) -> Result<Self> {
        let view = entry.view()?;
        let session = entry.session(&view, false)?;
        let axes = session.axes(&view)?;
        let len = session.content.byte_len(&axes)?;
        entry.context().check_streamed_bytes(len as u64)?;
        let cuts = Cuts::new(&session.content, axes, entry.context())?;
        Ok(Self { entry: entry.clone(), cuts, session, ended: false })
    }

    fn read_next(&mut self) -> Result<Option<Bytes>> {
        let Some(axes) = self.cuts.next() else {
            return self.session.finish().map(|()| None);
        };
        self.entry.context().check_interrupt()?;
        self.session.read(&axes).map(Some)
    }
}

impl Iterator for Pieces {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let piece = self.entry.clone().guard(|| self.read_next()).transpose();
        self.ended = !matches!(piece, Some(Ok(_)));
        piece
    }
}

impl FusedIterator for Pieces {}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("entry", &self.entry)
            .field("left", &self.left)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Pieces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pieces").field("entry", &self.entry).finish_non_exhaustive()
    }
}
