//! Reading an entry as another type.

use std::sync::Arc;

use super::{Body, Dequantizer, Entry};
use crate::read::Content;
use crate::{DType, Kind, Result};

/// Casting and dequantizing.
impl Entry {
    /// The entry as elements of `dtype`, converted as they are read: a piece at a time, on all
    /// threads. Attributes, axes and any selection are kept.
    ///
    /// The rules are those of NumPy's `astype`. A float rounds to the nearest, with ties to even,
    /// and loses its fraction on the way to an integer. A [quantized](Self::is_quantized) entry
    /// gives the numbers that it stands for, and any selection then works on it. Unlike in NumPy,
    /// a value that does not fit an integer type fails the read.
    ///
    /// # Errors
    /// If the entry is unreadable, or there is no such cast: from complex to real, from or to
    /// `float128` and what is no number, and to block types and `float8_e8m0fnu`. An entry whose
    /// header has not been read yet gives that error when it is first used.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        self.guard(|| self.cast_if(dtype, |_| true))
    }

    /// Whether the stored elements stand for other numbers, which [`cast`](Self::cast) gives: they
    /// are blocks, or integers with a scale.
    pub fn is_quantized(&self) -> bool {
        let is_quantized =
            || Ok(self.dequantizer()?.is_some() || self.content()?.dtype.kind() == Kind::Block);
        self.guard(is_quantized).unwrap_or(false)
    }

    /// Lets an entry of a block type be [cast](Self::cast). `decode` is given whole blocks, and
    /// room for exactly their values.
    #[must_use]
    pub fn with_block_decoder(self, decode: fn(&[u8], &mut [f32])) -> Self {
        Self { dequantizer: Some(Dequantizer::Blocks(decode)), ..self }
    }

    /// For integers that stand for other numbers: a [cast](Self::cast) to a float type then takes
    /// the elements and attributes of `values`, which has this entry's shape and no selection.
    #[must_use]
    pub fn with_dequantized(self, values: Entry) -> Self {
        Self { dequantizer: Some(Dequantizer::Values(Arc::new(values))), ..self }
    }

    /// The cast of [`Archive::cast`](crate::Archive::cast), which never fails by itself.
    pub(crate) fn cast_among_many(&self, dtype: DType) -> Self {
        let is_wanted: fn(&Self) -> bool = if dtype.kind() == Kind::Float {
            |entry| entry.is_quantized() || entry.dtype().is_ok_and(|own| own.kind() == Kind::Float)
        } else {
            |entry| entry.dtype().is_ok_and(is_numeric)
        };
        self.cast_if(dtype, is_wanted)
            .unwrap_or_else(|error| Self { body: Body::Unreadable(error), ..self.clone() })
    }

    fn cast_if(&self, dtype: DType, is_wanted: fn(&Self) -> bool) -> Result<Self> {
        let attributes = match &self.dequantizer {
            Some(Dequantizer::Values(values)) if is_fractional(&dtype) => &values.attributes,
            _ => &self.attributes,
        };
        let stored = self.clone();
        let cast = move || {
            // A failure that may go away on another try must not settle that no cast is wanted.
            stored.content()?;
            if is_wanted(&stored) { stored.cast_now(&dtype) } else { Ok(stored.clone()) }
        };
        if !matches!(self.body, Body::Deferred(_)) {
            return cast();
        }
        // Learning the stored type may take a read, or even the opening of a shard.
        let (body, attributes) = (Self::deferred("", cast).body, attributes.clone());
        Ok(Self { body, attributes, dequantizer: None, ..self.clone() })
    }

    fn cast_now(&self, dtype: &DType) -> Result<Self> {
        let (source, decoder, attributes) = match self.dequantizer()? {
            Some(Dequantizer::Values(values)) if is_fractional(dtype) => {
                (values.readable_content()?, None, &values.attributes)
            }
            _ if self.content()?.dtype == *dtype => return Ok(self.clone()),
            Some(Dequantizer::Blocks(decode)) => (self.content()?, Some(*decode), &self.attributes),
            _ => (self.content()?, None, &self.attributes),
        };
        let content = if source.dtype == *dtype {
            source.clone()
        } else {
            Arc::new(Content::cast(source.clone(), dtype.clone(), decoder)?)
        };
        Ok(Self {
            body: Body::Ready(content),
            attributes: attributes.clone(),
            dequantizer: None,
            axes: self.stored_axes()?,
            view: self.selected()?.cloned(),
            obstacle: self.readable_content().err(),
            ..self.clone()
        })
    }

    fn dequantizer(&self) -> Result<Option<&Dequantizer>> {
        match (&self.dequantizer, &self.body) {
            (None, Body::Deferred(deferred)) => deferred.entry()?.dequantizer(),
            (dequantizer, _) => Ok(dequantizer.as_ref()),
        }
    }
}

fn is_fractional(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Float | Kind::Complex)
}

fn is_numeric(dtype: &DType) -> bool {
    is_fractional(dtype)
        || matches!(dtype.kind(), Kind::Bool | Kind::Int | Kind::Uint | Kind::Block)
}
