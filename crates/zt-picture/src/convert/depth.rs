//! Scales samples of any depth to 8 or 16 bits.

use zt_core::{DType, Kind, Result};

use super::sample::{Sample, samples, with_sample};
use super::view::View;
use crate::picture::Picture;

/// The linear map from a frame's samples to the whole range of an unsigned type.
pub(super) struct Depth {
    dtype: DType,
    black: f64,
    gain: f64,
}

impl Depth {
    /// `None` if the samples of `frame` need no scaling to be of the type `to`.
    pub(super) fn of(picture: &Picture, frame: View<'_>, to: &DType) -> Result<Option<Self>> {
        let levels = f64::from(picture.bits).exp2();
        let (least, most) = match picture.dtype.kind() {
            Kind::Bool => (0.0, 1.0),
            Kind::Uint => (0.0, levels - 1.0),
            Kind::Int => (-levels / 2.0, levels / 2.0 - 1.0),
            _ => with_sample!(picture.dtype, float_range(frame))?,
        };
        let (black, white) = if picture.min_is_white { (most, least) } else { (least, most) };
        let full_scale = (8.0 * to.size() as f64).exp2() - 1.0;
        let depth =
            Self { dtype: picture.dtype.clone(), black, gain: full_scale / (white - black) };
        Ok((depth.dtype != *to || depth.gain != 1.0).then_some(depth))
    }

    pub(super) fn scale(&self, row: &[u8], scaled: &mut [impl Sample]) -> Result<()> {
        with_sample!(self.dtype, scale(self, row, scaled))
    }
}

/// From 0 to 1, and further where finite samples lie outside, so that none is clipped.
fn float_range<T: Sample>(frame: View<'_>) -> Result<(f64, f64)> {
    let (mut least, mut most) = (0.0, 1.0);
    for row in frame.rows() {
        let values = samples::<T>(row)?.iter().map(|sample| sample.widen());
        for value in values.filter(|value| value.is_finite()) {
            (least, most) = (value.min(least), value.max(most));
        }
    }
    Ok((least, most))
}

fn scale<T: Sample>(depth: &Depth, row: &[u8], scaled: &mut [impl Sample]) -> Result<()> {
    for (sample, scaled) in samples::<T>(row)?.iter().zip(scaled) {
        *scaled = Sample::narrow((sample.widen() - depth.black) * depth.gain);
    }
    Ok(())
}
