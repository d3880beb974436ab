//! Scales samples of any depth to 8 bits.

use zt_core::{DType, Kind, Result};

use super::sample::{Sample, samples, with_sample};
use crate::picture::Picture;

/// The linear map from a frame's samples to 0..=255.
pub(super) struct Depth {
    dtype: DType,
    black: f64,
    gain: f64,
}

impl Depth {
    /// `None` if the samples of `frame` need no scaling.
    pub(super) fn of(picture: &Picture, frame: &[u8]) -> Result<Option<Self>> {
        let levels = f64::from(picture.bits).exp2();
        let (least, most) = match picture.dtype.kind() {
            Kind::Bool => (0.0, 1.0),
            Kind::Uint => (0.0, levels - 1.0),
            Kind::Int => (-levels / 2.0, levels / 2.0 - 1.0),
            _ => with_sample!(picture.dtype, float_range(frame))?,
        };
        let (black, white) = if picture.min_is_white { (most, least) } else { (least, most) };
        let depth = Self { dtype: picture.dtype.clone(), black, gain: 255.0 / (white - black) };
        Ok((depth.dtype != DType::U8 || depth.gain != 1.0).then_some(depth))
    }

    pub(super) fn scale(&self, row: &[u8], scaled: &mut [u8]) -> Result<()> {
        with_sample!(self.dtype, scale(self, row, scaled))
    }
}

/// From 0 to 1, and further where finite samples lie outside, so that none is clipped.
fn float_range<T: Sample>(frame: &[u8]) -> Result<(f64, f64)> {
    let values = samples::<T>(frame)?.iter().map(|sample| sample.widen());
    let finite = values.filter(|value| value.is_finite());
    Ok(finite.fold((0.0, 1.0), |(least, most), value| (value.min(least), value.max(most))))
}

fn scale<T: Sample>(depth: &Depth, row: &[u8], scaled: &mut [u8]) -> Result<()> {
    for (sample, scaled) in samples::<T>(row)?.iter().zip(scaled) {
        *scaled = u8::narrow((sample.widen() - depth.black) * depth.gain);
    }
    Ok(())
}
