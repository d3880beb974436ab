//! The values of a quantized tensor, as `Tensor.dequantize()` gives them.

use std::sync::OnceLock;

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, DType, Entry, Error, Integrity, Result};

use crate::rows;

pub(crate) struct Dequantized {
    integers: Entry,
    /// The scale and zero point, and their values once they are read.
    parameters: [Entry; 2],
    channels: OnceLock<Vec<(f64, f32)>>,
    /// Whether axis 0 can be selected: the tensor has one, and it does not split bytes.
    has_rows: bool,
    /// The elements that follow each other with one scale.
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
            let scales = if axis.is_some() { scales.clone() } else { scales.cast(DType::F32)? };
            let decoder = Self {
                integers: integers.clone(),
                parameters: [scales.cast(DType::F64)?, zero_points.cast(DType::F32)?],
                channels: OnceLock::new(),
                has_rows: shape.len() > usize::from(integers.dtype()?.block_len() > 1),
                stretch_len: inner.iter().copied().fold(1, usize::saturating_mul),
                has_checksum,
            };
            Entry::decoded("", DType::F32, &shape, decoder)
        })
    }

    fn channels(&self, context: &Context) -> Result<&[(f64, f32)]> {
        if let Some(channels) = self.channels.get() {
            return Ok(channels);
        }
        // A stride of zero can make any number of them out of one.
        let count = self.parameters[0].exact_shape()?.first().map_or(1, |&len| len as u64);
        context.check_decoded_bytes(count.saturating_mul(2 * size_of::<(f64, f32)>() as u64))?;
        let (scales, zero_points) = (self.parameters[0].read()?, self.parameters[1].read()?);
        let pairs = scales.as_slice()?.iter().copied().zip(zero_points.as_slice()?.iter().copied());
        let pairs = pairs.collect();
        Ok(self.channels.get_or_init(|| pairs))
    }

    /// Turns the codes of neighbouring elements into values, from element `position` on.
    fn apply(&self, channels: &[(f64, f32)], mut position: usize, mut values: &mut [f32]) {
        while !values.is_empty() {
            let (scale, zero_point) = channels[position / self.stretch_len % channels.len()];
            let len = values.len().min(self.stretch_len - position % self.stretch_len);
            let (stretch, rest) = values.split_at_mut(len);
            for value in stretch {
                *value = (f64::from(*value - zero_point) * scale) as f32;
            }
            (position, values) = (position + len, rest);
        }
    }
}

/// Fills `codes` with the integers in `bytes`.
fn widen(dtype: &DType, bytes: &[u8], codes: &mut [f32]) -> Result<()> {
    fn fill(codes: &mut [f32], values: impl Iterator<Item = f32>) {
        codes.iter_mut().zip(values).for_each(|(code, value)| *code = value);
    }
    match (dtype, dtype.block_len()) {
        (&DType::U8, _) => fill(codes, bytes.iter().map(|&byte| byte.into())),
        (&DType::I8, _) => fill(codes, bytes.iter().map(|byte| byte.cast_signed().into())),
        (&DType::I32, _) => {
            fill(codes, bytes.as_chunks().0.iter().map(|word| i32::from_ne_bytes(*word) as f32))
        }
        (_, per_byte @ 2..) => {
            let bits = 8 / per_byte;
            let code =
                |at: usize| bytes[at / per_byte] >> (at % per_byte * bits) & ((1 << bits) - 1);
            fill(codes, (0..bytes.len() * per_byte).map(|at| code(at).into()));
        }
        _ => return Err(Error::damaged(format!("a quantized tensor cannot hold {dtype}"))),
    }
    Ok(())
}

impl Decoder for Dequantized {
    fn selectable_axes(&self) -> usize {
        self.has_rows.into()
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let (dtype, channels) = (self.integers.dtype()?, self.channels(context)?);
        let rows = self.has_rows.then(|| output.rows());
        let mut pass = output.resume();
        let (values, mut filled) = (output.values()?, 0);
        let mut consume = |bytes: &[u8]| {
            let start = filled;
            filled += bytes.len() / dtype.size() * dtype.block_len();
            widen(dtype, bytes, &mut values[start..filled])
        };
        let Some(rows) = rows else {
            self.integers.pieces()?.try_for_each(|piece| consume(&piece?))?;
            self.apply(channels, 0, values);
            return Ok(());
        };
        rows::stream(&self.integers, rows.iter(), &mut pass, &mut consume)?;
        let row_len = values.len() / rows.len();
        for (row, values) in rows.iter().zip(values.chunks_mut(row_len)) {
            self.apply(channels, row * row_len, values);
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
