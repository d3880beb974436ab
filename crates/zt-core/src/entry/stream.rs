//! Iterators that read an entry in bounded memory.

use std::fmt;
use std::io::Write;
use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;

use super::Entry;
use crate::buffer::Buffer;
use crate::indices::Indices;
use crate::read::{Cuts, Session, rows_ahead, to_little_endian};
use crate::view::View;
use crate::{Axis, Bytes, Error, ErrorKind, Result, Tensor};

/// Streaming.
impl Entry {
    /// Reads `rows` positions of axis 0 at a time, in bounded memory. The last batch may be shorter.
    ///
    /// Rows that are stored together, as in Fortran order or in a tall chunk, are read ahead: up to
    /// 256 MiB of them, or a quarter of them up to 1 GiB, within the limit on decoded bytes.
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
    left: Range<usize>,
    /// How many rows are read at once: a multiple of `rows`.
    ahead: usize,
    /// The rows that were read ahead, and their bytes.
    held: Option<(Range<usize>, Bytes)>,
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
        // The decoders of frames go on from where they stopped, and a player wants the first soon.
        let ahead = if entry.stored_axes()?.first() == Some(&Axis::Frame) {
            rows
        } else {
            rows_ahead(&session.content, &session.axes(&view)?, view.kept[0], entry.context())?
        };
        let ahead = ahead.max(1).next_multiple_of(rows);
        Ok(Self { entry: entry.clone(), session, view, rows, left: 0..len, ahead, held: None })
    }

    /// The next `len` rows, or as many as are left.
    fn part(&self, len: usize) -> View {
        let mut view = View::clone(&self.view);
        let (axis, len) = (view.kept[0], len.min(self.left.len()));
        view.axes[axis] = view.axes[axis].pick(&Indices::stepped(self.left.start, 1, len));
        view
    }

    fn read(&mut self, view: &View) -> Result<Bytes> {
        self.session.read(&self.session.axes(view)?)
    }

    /// The next `len` rows out of those read ahead; `None` if they are to be read by themselves.
    fn take_held(&mut self, len: usize) -> Result<Option<Bytes>> {
        let start = self.left.start;
        self.held.take_if(|(rows, _)| rows.end == start);
        if self.held.is_none() && self.ahead.min(self.left.len()) > len {
            match self.read(&self.part(self.ahead)) {
                Ok(bytes) => {
                    self.held = Some((start..start + self.ahead.min(self.left.len()), bytes))
                }
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Interrupted) => {
                    return Err(error);
                }
                // The rows before the damage may be whole, and fewer may fit in memory.
                Err(_) => {
                    self.ahead =
                        (self.ahead / 2).next_multiple_of(self.rows).min(self.ahead - self.rows)
                }
            }
        }
        let Some((rows, bytes)) = &self.held else { return Ok(None) };
        let row_len = bytes.len() / rows.len();
        // A copy, so that a batch that is kept does not keep all the others.
        let batch = Buffer::copy_of(&bytes[(start - rows.start) * row_len..][..len * row_len])?;
        Ok(Some(batch.into()))
    }

    fn read_next(&mut self) -> Result<Tensor> {
        let len = self.rows.min(self.left.len());
        let view = self.part(len);
        let bytes = match self.take_held(len)? {
            Some(bytes) => bytes,
            None => self.read(&view)?,
        };
        self.left.start += len;
        if self.left.is_empty() {
            self.held = None;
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
