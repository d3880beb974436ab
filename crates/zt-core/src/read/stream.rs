//! Iterators that read an entry in bounded memory.

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use super::decoded::batch_rows;
use super::{Data, Session};
use crate::indices::Indices;
use crate::view::View;
use crate::{Bytes, Entry, Error, Result, Tensor};

const PIECE_BYTES: usize = 2 << 20;

/// For orders in which every piece takes a pass over the storage.
const SCATTERED_PIECE_BYTES: usize = 128 << 20;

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
    axes: Vec<Indices>,
    /// Pieces take `step` positions of axis `split`, one of each axis before, and all of the rest.
    split: usize,
    step: usize,
    /// The slot reached on each axis up to `split`; `None` after the last piece.
    cursor: Option<Vec<usize>>,
    ended: bool,
}

impl Pieces {
    pub(crate) fn new(entry: &Entry) -> Result<Self> {
        let view = entry.view()?;
        let session = Session::new(entry.clone(), &view, false)?;
        let axes = session.axes(&view)?;
        let len = session.byte_len(&axes)?;
        entry.context().check_streamed_bytes(len as u64)?;
        let (split, step) =
            if len == 0 || axes.is_empty() { (0, 1) } else { plan(&session, &axes)? };
        let cursor = (len > 0).then(|| vec![0; axes.len().min(split + 1)]);
        Ok(Self { session, axes, split, step, cursor, ended: false })
    }

    fn read_next(&mut self) -> Result<Option<Bytes>> {
        let Some(mut cursor) = self.cursor.take() else {
            return self.session.finish().map(|()| None);
        };
        self.session.entry.context().check_interrupt()?;
        let step = |axis: usize| if axis == self.split { self.step } else { 1 };
        let mut axes = self.axes.clone();
        for (axis, &slot) in cursor.iter().enumerate() {
            axes[axis] = axes[axis].pick(&Indices::stepped(
                slot,
                1,
                step(axis).min(axes[axis].len() - slot),
            ));
        }
        for axis in (0..cursor.len()).rev() {
            if self.axes[axis].len() - cursor[axis] > step(axis) {
                cursor[axis] += step(axis);
                self.cursor = Some(cursor);
                break;
            }
            cursor[axis] = 0;
        }
        self.session.read(&axes).map(Some)
    }
}

/// Chooses the axis to split and how many of its positions make a piece.
fn plan(session: &Session, axes: &[Indices]) -> Result<(usize, usize)> {
    let row_len = |axis: usize| session.byte_len(&axes[axis + 1..]);
    let allowed = session.entry.context().max_decoded_bytes();
    match &session.content.data {
        Data::Decoded(decoder) if decoder.selectable_axes() == 0 => Ok((0, usize::MAX)),
        Data::Decoded(decoder) => {
            let row_len = row_len(0)?;
            let min_rows = if axes[0].is_ascending() { 1 } else { SCATTERED_PIECE_BYTES / row_len };
            Ok((
                0,
                batch_rows(decoder.as_ref(), row_len).max(min_rows).min(allowed / row_len).max(1),
            ))
        }
        Data::Raw(raw) => {
            let is_sequential = raw.is_sequential()
                && (!raw.is_compressed() || axes.iter().all(Indices::is_ascending));
            let budget =
                if is_sequential { PIECE_BYTES } else { SCATTERED_PIECE_BYTES }.min(allowed);
            let mut split = 0;
            while split + 1 < axes.len() && row_len(split)? > budget {
                split += 1;
            }
            Ok((split, (budget / row_len(split)?).max(1)))
        }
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
