//! The values of a quantized tensor, as `Tensor.dequantize()` gives them.

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, DType, Entry, Error, Integrity, Result};

use crate::rows;

pub(crate) struct Dequantized {
    /// The stored integers, cast to `float32`.
    codes: Entry,
    scales: Vec<f64>,
    zero_points: Vec<f32>,
    /// The elements in a row, and in a stretch that has one scale.
    row_len: usize,
    stretch_len: usize,
    has_checksum: bool,
}

impl Dequantized {
    /// `parameters` are the scale and zero point: one, or one for each position on `axis`.
    pub(crate) fn entry(
        integers: Entry,
        parameters: [Entry; 2],
        axis: Option<i64>,
        has_checksum: bool,
    ) -> Entry {
        Entry::deferred("", move || {
            let misfit = || Error::damaged("the scales and zero points do not fit the tensor");
            let shape = integers.exact_shape()?;
            let (wanted, inner) = match axis.map(usize::try_from) {
                None => (&[][..], &shape[..]),
                Some(Ok(axis)) if axis < shape.len() => shape[axis..].split_at(1),
                Some(_) => return Err(misfit()),
            };
            let [scales, zero_points] = &parameters;
            if scales.exact_shape()? != wanted || zero_points.exact_shape()? != wanted {
                return Err(misfit());
            }
            // torch multiplies by a channel's scale in double precision, and by a lone one in single.
            let precision = if axis.is_some() { DType::F64 } else { DType::F32 };
            let count = |shape: &[usize]| shape.iter().copied().fold(1, usize::saturating_mul);
            let decoder = Self {
                codes: integers.cast(DType::F32)?,
                scales: scales.cast(precision)?.cast(DType::F64)?.read()?.as_slice()?.to_vec(),
                zero_points: zero_points.cast(DType::F32)?.read()?.as_slice()?.to_vec(),
                row_len: count(shape.get(1..).unwrap_or_default()),
                stretch_len: count(inner),
                has_checksum,
            };
            Entry::decoded("", DType::F32, &shape, decoder)
        })
    }

    /// Turns the codes of neighbouring elements into values, from element `position` on.
    fn apply(&self, mut position: usize, mut values: &mut [f32]) {
        while !values.is_empty() {
            let channel = position / self.stretch_len % self.scales.len();
            let (scale, zero_point) = (self.scales[channel], self.zero_points[channel]);
            let len = values.len().min(self.stretch_len - position % self.stretch_len);
            let (stretch, rest) = values.split_at_mut(len);
            for value in stretch {
                *value = (f64::from(*value - zero_point) * scale) as f32;
            }
            (position, values) = (position + len, rest);
        }
    }
}

impl Decoder for Dequantized {
    fn selectable_axes(&self) -> usize {
        usize::from(self.codes.shape().is_ok_and(|shape| !shape.is_empty()))
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let wanted = output.axes().first();
        let rows = (0..wanted.map_or(1, |rows| rows.len()))
            .map(|slot| wanted.map_or(0, |rows| rows.get(slot)));
        let mut pass = output.resume();
        let (bytes, mut filled) = (output.bytes()?, 0);
        rows::stream(&self.codes, rows.clone(), &mut pass, &mut |codes| {
            bytes[filled..][..codes.len()].copy_from_slice(codes);
            filled += codes.len();
            Ok(())
        })?;
        for (row, values) in rows.zip(output.values()?.chunks_mut(self.row_len)) {
            self.apply(row * self.row_len, values);
        }
        if let Some(pass) = pass {
            output.suspend(pass);
        }
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        Ok(if self.has_checksum { Integrity::Checksummed } else { Integrity::Decoded })
    }
}
