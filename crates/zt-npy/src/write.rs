//! Writing headers, and arrays whose length is not known in advance.

use std::io::{Seek, SeekFrom, Write};

use zt_core::{Archive, DType, Entry, Error, Result};

use crate::descr::describe;
use crate::header::{Header, MAGIC};
use crate::literal::tuple;

const ALIGNMENT: usize = 64;

/// The digits that NumPy leaves room for in the first length, so that the array can grow in place.
const GROWTH_DIGITS: usize = 21;

impl Header {
    /// The header of a little-endian array in C order. Its length is a multiple of 64, and does not
    /// depend on the length of axis 0.
    ///
    /// # Errors
    /// If NumPy has no such dtype.
    pub fn encode(dtype: &DType, shape: &[usize]) -> Result<Vec<u8>> {
        let text = dictionary(dtype, shape)?;
        let room = shape.first().map_or(0, |len| GROWTH_DIGITS - len.to_string().len());
        let padded = |prefix: usize| (prefix + text.len() + room + 1).next_multiple_of(ALIGNMENT);
        let header = frame(&text, padded(10)).or_else(|| frame(&text, padded(12)));
        header.ok_or_else(|| Error::unsupported("the dtype is too large for an npy header"))
    }
}

pub(crate) fn dictionary(dtype: &DType, shape: &[usize]) -> Result<String> {
    Ok(format!(
        "{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
        describe(dtype)?,
        tuple(shape)
    ))
}

/// A header of exactly `len` bytes in the oldest version that holds `text`, if it fits.
pub(crate) fn frame(text: &str, len: usize) -> Option<Vec<u8>> {
    let mut header = MAGIC.to_vec();
    match u16::try_from(len.checked_sub(10)?) {
        Ok(short) if text.is_ascii() => header.extend([[1, 0], short.to_le_bytes()].concat()),
        _ => {
            header.extend([if text.is_ascii() { 2 } else { 3 }, 0]);
            header.extend(u32::try_from(len.checked_sub(12)?).ok()?.to_le_bytes());
        }
    }
    header.extend(text.as_bytes());
    header.extend(std::iter::repeat_n(b' ', len.checked_sub(header.len() + 1)?));
    header.push(b'\n');
    Some(header)
}

/// The number of rows in `entry`, if they are rows of an array of `dtype` and `shape`.
pub(crate) fn count_rows(entry: &Entry, dtype: &DType, shape: &[usize]) -> Result<usize> {
    let (given_dtype, given_shape) = (entry.dtype()?, entry.exact_shape()?);
    match (given_shape.split_first(), shape.split_first()) {
        (Some((&rows, given)), Some((_, wanted))) if given == wanted && given_dtype == dtype => {
            Ok(rows)
        }
        _ => Err(Error::invalid(format!(
            "shape {given_shape:?} of {given_dtype} cannot be appended to shape {shape:?} of {dtype}"
        ))),
    }
}

/// Writes an array a few rows at a time, so that it can be larger than memory.
///
/// Until [`finish`](Self::finish) is called, the header says that there are no rows.
#[derive(Debug)]
pub struct RowWriter<W> {
    writer: W,
    start: u64,
    dtype: DType,
    shape: Vec<usize>,
}

impl<W: Write + Seek> RowWriter<W> {
    /// Starts an array whose rows have `dtype` and `row_shape`.
    ///
    /// # Errors
    /// If NumPy has no such dtype, or writing fails.
    pub fn new(mut writer: W, dtype: DType, row_shape: &[usize]) -> Result<Self> {
        let shape = [&[0], row_shape].concat();
        let start = writer.stream_position()?;
        writer.write_all(&Header::encode(&dtype, &shape)?)?;
        Ok(Self { writer, start, dtype, shape })
    }

    /// Adds the rows of a tensor or an entry.
    ///
    /// # Errors
    /// If they have another type or shape, or reading or writing fails; in the latter case the
    /// writer is of no further use.
    pub fn push(&mut self, rows: impl Into<Archive>) -> Result<()> {
        let rows = rows.into();
        let entry = rows.primary()?;
        let count = count_rows(entry, &self.dtype, &self.shape)?;
        entry.write_to(&mut self.writer)?;
        self.shape[0] = self.shape[0].saturating_add(count);
        Ok(())
    }

    /// Puts the number of rows in the header, and gives the writer back.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(mut self) -> Result<W> {
        let end = self.writer.stream_position()?;
        self.writer.seek(SeekFrom::Start(self.start))?;
        self.writer.write_all(&Header::encode(&self.dtype, &self.shape)?)?;
        self.writer.seek(SeekFrom::Start(end))?;
        self.writer.flush()?;
        Ok(self.writer)
    }
}
