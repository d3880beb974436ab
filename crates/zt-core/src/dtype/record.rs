//! The fields of record types.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{DType, Field, Record, Repr};
use crate::{Error, Result};

impl Field {
    /// A field of one element, `offset` bytes into its record.
    pub fn new(name: impl Into<String>, dtype: DType, offset: usize) -> Self {
        Self { name: name.into(), title: None, dtype, shape: Vec::new(), offset }
    }

    /// Makes the field a subarray.
    #[must_use]
    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..self }
    }

    /// Gives the field the second name that NumPy calls its title.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field's title, if it has one.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// The type of the field's elements.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The shape of a subarray; empty for a single element.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes of its record that the field covers.
    pub fn range(&self) -> Range<usize> {
        self.offset
            ..self.offset.saturating_add(self.dtype.byte_len(&self.shape).unwrap_or(usize::MAX))
    }
}

impl DType {
    /// A record of `size` bytes. Bytes that no field covers are padding.
    ///
    /// # Errors
    /// If fields overlap, share a name or reach past `size`.
    pub fn record(fields: Vec<Field>, size: usize) -> Result<Self> {
        Ok(Self(Repr::Record(Arc::new(Record::new(fields, size)?))))
    }
}

impl Record {
    fn new(fields: Vec<Field>, size: usize) -> Result<Self> {
        let mut by_offset: Vec<&Field> = fields.iter().collect();
        by_offset.sort_by_key(|field| (field.offset, field.range().end));
        let mut names = HashSet::new();
        let mut end = 0;
        for field in by_offset {
            field.dtype.byte_len(&field.shape)?;
            if field.offset < end || field.range().end > size {
                return Err(Error::invalid(format!(
                    "field {:?} overlaps another or leaves its record",
                    field.name
                )));
            }
            if !names.insert(&field.name) {
                return Err(Error::invalid(format!("two fields are named {:?}", field.name)));
            }
            end = field.range().end;
        }
        let alignment = fields.iter().map(|field| field.dtype.alignment()).max().unwrap_or(1);
        Ok(Self { fields, size, alignment })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (position, field) in self.fields.iter().enumerate() {
            let separator = if position == 0 { "" } else { ", " };
            write!(f, "{separator}{}: {}", field.name, field.dtype)?;
            if !field.shape.is_empty() {
                write!(f, "{:?}", field.shape)?;
            }
        }
        f.write_str("}")
    }
}
