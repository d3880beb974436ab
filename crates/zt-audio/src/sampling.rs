//! What part of a recording is wanted, and at what rate.

use std::ops::Range;

use zt_core::{Error, Result};

/// A time window, a sample rate and a mix to mono. By default the audio is read as it is stored.
///
/// A window equals the same slice of the whole, resampled or not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    window: Option<(f64, Option<f64>)>,
    pub(crate) rate: Option<u32>,
    pub(crate) mono: bool,
}

impl Sampling {
    /// All of the audio, as it is stored.
    pub const fn new() -> Self {
        Self { window: None, rate: None, mono: false }
    }

    /// Keeps the samples from `start` up to `end`, or to the last. Each time is rounded to the
    /// nearest sample of the result, and a window that reaches past the audio is cut to it.
    #[must_use]
    pub const fn seconds(self, start: f64, end: Option<f64>) -> Self {
        Self { window: Some((start, end)), ..self }
    }

    /// Resamples to `rate` samples a second, with no shift in time.
    #[must_use]
    pub const fn rate(self, rate: u32) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// Averages the channels, which gives the shape `(samples, 1)`.
    #[must_use]
    pub const fn mono(self, mono: bool) -> Self {
        Self { mono, ..self }
    }

    /// The start and end that [`seconds`](Self::seconds) set, if any.
    pub const fn window(&self) -> Option<(f64, Option<f64>)> {
        self.window
    }

    /// The window as positions at `rate`, before it is cut to the audio.
    pub(crate) fn positions(&self, rate: u32) -> Result<Range<u64>> {
        let (start, end) = self.window.unwrap_or((0.0, None));
        let end = end.unwrap_or(f64::INFINITY);
        if !(0.0..=end).contains(&start) {
            return Err(Error::invalid(format!(
                "the window from {start} to {end} seconds must start at 0 or later, and not after its end"
            )));
        }
        let position = |seconds: f64| (seconds * f64::from(rate)).round() as u64;
        Ok(position(start)..position(end))
    }
}
