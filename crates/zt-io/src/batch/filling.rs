//! Putting rows side by side.

use std::path::PathBuf;

use zt_core::codec::Buffer;
use zt_core::{Axis, DType, Error, ErrorKind, Result, Tensor, Value, Warning};

use super::row::{Recipe, Row};
use super::slots::{Allocate, Slots};
use crate::IntoSource;
use crate::input::located;

/// The files that could be read, and why the others could not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// One row a file. Pictures are `(N, H, W, C)`, or `(N, H, W)` for grey and palette indices.
    pub array: Tensor,
    /// For each row, the position of its file among the inputs.
    pub indices: Vec<usize>,
    /// The position of each input that failed, with the reason.
    pub errors: Vec<(usize, Error)>,
    /// The position of each input that gave a row in spite of damage, once for each warning.
    pub warnings: Vec<(usize, Warning)>,
    /// For each row, the top, left, height and width of its random crop; empty without one.
    pub crops: Vec<[usize; 4]>,
    /// For each row, whether it was flipped at random; empty without random flips.
    pub flips: Vec<bool>,
    /// For each row of sound or frames, how many are real and not padding; empty for others.
    pub lengths: Vec<usize>,
}

/// What rows must share to stand in one array.
#[derive(Clone, PartialEq)]
struct Form {
    dtype: DType,
    /// Without axis 0 if that is padded.
    shape: Vec<usize>,
    is_padded: bool,
    rate: Option<Value>,
}

impl Form {
    fn of(row: &Row) -> Result<(Self, Option<usize>)> {
        let mut shape = row.entry.exact_shape()?;
        let is_padded =
            matches!(row.entry.axes().as_deref(), Some([Axis::Sample | Axis::Frame, ..]));
        let length = is_padded.then(|| shape.remove(0));
        let rate = row.entry.attributes().get("sample_rate").cloned();
        Ok((Self { dtype: row.entry.dtype()?.clone(), shape, is_padded, rate }, length))
    }

    fn misfit(&self, first: &Self) -> Option<String> {
        match (&self.rate, &first.rate) {
            _ if self == first => None,
            (Some(own), Some(others)) if own != others => Some(format!(
                "its sample rate is {own} but the batch's is {others}; the rate option makes them one"
            )),
            _ => Some(format!(
                "it has {} of shape {:?} where the batch has {} of shape {:?}{}",
                self.dtype,
                self.shape,
                first.dtype,
                first.shape,
                if self.rate.is_some() { "; the mono option makes the channels one" } else { "" }
            )),
        }
    }
}

/// A row that was read, without the file, which is closed by now.
struct Decoded {
    form: Form,
    length: Option<usize>,
    /// Its values, unless they are in its slot.
    values: Option<Tensor>,
    crop: Option<[usize; 4]>,
    flip: Option<bool>,
    warnings: Vec<Warning>,
    /// Names the file, should it not go with the others.
    name: Option<PathBuf>,
}

/// A batch that is being made.
pub(super) struct Filling<'a> {
    recipe: &'a Recipe,
    /// `None` while the shape waits on the longest row.
    slots: Option<Slots<'a>>,
    rows: Vec<(usize, Decoded)>,
    errors: Vec<(usize, Error)>,
}

impl<'a> Filling<'a> {
    /// Room for `capacity` rows.
    pub(super) fn new(recipe: &'a Recipe, capacity: usize, allocate: Allocate) -> Result<Self> {
        let slots = recipe
            .picture
            .as_ref()
            .map(|(dtype, row)| Slots::owned(dtype, row, capacity, allocate));
        Ok(Self { recipe, slots: slots.transpose()?, rows: Vec::new(), errors: Vec::new() })
    }

    pub(super) fn with_slots(recipe: &'a Recipe, slots: Slots<'a>) -> Self {
        Self { recipe, slots: Some(slots), rows: Vec::new(), errors: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Decodes `inputs`, whose positions start at `first`, in parallel after the rows so far.
    pub(super) fn add<I>(&mut self, first: usize, inputs: I) -> Result<()>
    where
        I: ExactSizeIterator<Item: IntoSource> + Send,
    {
        let (recipe, filled) = (self.recipe, self.rows.len());
        let mut places: Vec<Option<Place<'_>>> = (0..inputs.len()).map(|_| None).collect();
        let form = self.slots.as_ref().map(|slots| (slots.dtype.clone(), slots.row_shape.clone()));
        if let (Some(slots), Some((dtype, shape))) = (&mut self.slots, &form) {
            let row_len = slots.row_len;
            let mut free = &mut slots.bytes()[filled * row_len..];
            for place in &mut places {
                let bytes;
                (bytes, free) = free.split_at_mut(row_len);
                *place = Some(Place { dtype, shape, bytes });
            }
        }
        let work = inputs.zip(places).enumerate();
        let outcomes = recipe.context().map(work, |(offset, (input, place))| {
            match recipe.open(first + offset, input).and_then(|row| decode(row, place)) {
                Err(error) if recipe.stops_on_error() || error.kind() == ErrorKind::Interrupted => {
                    Err(error)
                }
                outcome => Ok(outcome),
            }
        })?;
        for (offset, outcome) in outcomes.into_iter().enumerate() {
            match outcome.and_then(|row| self.admit(row)) {
                Ok(row) => {
                    let (from, to) = (filled + offset, self.rows.len());
                    if let Some(slots) = self.slots.as_mut().filter(|_| from != to) {
                        let len = slots.row_len;
                        slots.bytes().copy_within(from * len..(from + 1) * len, to * len);
                    }
                    self.rows.push((first + offset, row));
                }
                Err(error) if recipe.stops_on_error() => return Err(error),
                Err(error) => self.errors.push((first + offset, error)),
            }
        }
        Ok(())
    }

    /// The first good row decides the form, so the outcome does not depend on threads.
    fn admit(&self, row: Decoded) -> Result<Decoded> {
        match self.rows.first().and_then(|(_, first)| row.form.misfit(&first.form)) {
            Some(reason) => Err(located(Error::unsupported(reason), row.name.as_deref())),
            None => Ok(row),
        }
    }

    /// Copies rows that were decoded apart into one array, as long as the longest.
    fn pad(&mut self) -> Result<Slots<'a>> {
        let Some((_, first)) = self.rows.first() else {
            return Slots::owned(&DType::F32, &[0], 0, Buffer::zeroed);
        };
        let longest = self.rows.iter().filter_map(|(_, row)| row.length).max();
        let shape: Vec<usize> = longest.into_iter().chain(first.form.shape.clone()).collect();
        let len = first.form.dtype.byte_len(&[&[self.rows.len()], &shape[..]].concat())?;
        self.recipe.context().check_decoded_bytes(len as u64)?;
        let mut slots = Slots::owned(&first.form.dtype, &shape, self.rows.len(), Buffer::zeroed)?;
        let row_len = slots.row_len;
        for (slot, (_, row)) in self.rows.iter_mut().enumerate() {
            if let Some(values) = row.values.take() {
                slots.bytes()[slot * row_len..][..values.bytes().len()]
                    .copy_from_slice(values.bytes());
            }
        }
        Ok(slots)
    }

    pub(super) fn finish(mut self) -> Result<Batch> {
        let slots = self.slots.take().map_or_else(|| self.pad(), Ok)?;
        let rows = || self.rows.iter().map(|(_, row)| row);
        let warnings = self.rows.iter().flat_map(|(position, row)| {
            row.warnings.iter().map(|warning| (*position, warning.clone()))
        });
        Ok(Batch {
            array: slots.into_array(self.rows.len())?,
            indices: self.rows.iter().map(|(position, _)| *position).collect(),
            warnings: warnings.collect(),
            crops: rows().filter_map(|row| row.crop).collect(),
            flips: rows().filter_map(|row| row.flip).collect(),
            lengths: rows().filter_map(|row| row.length).collect(),
            errors: self.errors,
        })
    }
}

/// The slot of one row.
struct Place<'a> {
    dtype: &'a DType,
    shape: &'a [usize],
    bytes: &'a mut [u8],
}

fn decode(row: Row, place: Option<Place<'_>>) -> Result<Decoded> {
    let (form, length) = Form::of(&row)?;
    let values = match place {
        None => Some(row.entry.read()?),
        Some(Place { dtype, shape, bytes }) => {
            let fits = match (length, shape) {
                (Some(length), [room, rest @ ..]) => length <= *room && rest == form.shape,
                (length, _) => length.is_none() && shape == form.shape,
            };
            let own = row.entry.exact_shape()?;
            if !fits || *dtype != form.dtype {
                let error = Error::unsupported(format!(
                    "it has {} of shape {own:?}, which does not fit a row of {dtype} of shape {shape:?}",
                    form.dtype
                ));
                return Err(located(error, row.name.as_deref()));
            }
            let (real, padding) = bytes.split_at_mut(dtype.byte_len(&own)?);
            row.entry.read_into_bytes(real)?;
            padding.fill(0);
            None
        }
    };
    let (warnings, name) = (row.archive.warnings(), row.name);
    Ok(Decoded { form, length, values, crop: row.crop, flip: row.flip, warnings, name })
}
