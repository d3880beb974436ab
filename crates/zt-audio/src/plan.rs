//! A [`Sampling`], resolved against the stored rate and channels.

use std::ops::Range;

use zt_core::{Attributes, Result};

use crate::resample::Ratio;
use crate::sampling::Sampling;
use crate::stream::Spec;

pub(crate) struct Plan {
    rate: u32,
    pub(crate) channels: usize,
    pub(crate) ratio: Option<Ratio>,
    pub(crate) window: Range<u64>,
}

impl Plan {
    pub(crate) fn new(spec: &Spec, sampling: Sampling) -> Result<Self> {
        let rate = sampling.rate.unwrap_or(spec.rate);
        Ok(Self {
            rate,
            channels: if sampling.mono { 1 } else { spec.channels },
            ratio: (rate != spec.rate).then(|| Ratio::new(spec.rate, rate)).transpose()?,
            window: sampling.positions(rate)?,
        })
    }

    /// Whether the values are those that are stored.
    pub(crate) fn keeps_values(&self, spec: &Spec) -> bool {
        self.ratio.is_none() && self.channels == spec.channels
    }

    /// The positions of the result that are kept, out of `stored` samples.
    pub(crate) fn window(&self, stored: u64) -> Range<u64> {
        let len = self.ratio.map_or(stored, |ratio| ratio.len(stored));
        self.window.start.min(len)..self.window.end.min(len)
    }

    pub(crate) fn len(&self, stored: u64) -> u64 {
        let window = self.window(stored);
        window.end - window.start
    }

    /// Whether the window ends within the first `stored` samples.
    pub(crate) fn ends_within(&self, stored: u64) -> bool {
        self.window(stored).end == self.window.end
    }

    pub(crate) fn attributes(&self, spec: &Spec, stored: Option<u64>) -> Attributes {
        let mut attributes = Attributes::new();
        attributes.insert("sample_rate", self.rate);
        attributes.insert("channels", self.channels);
        attributes.insert("codec", spec.codec);
        attributes.insert("time_base", format!("1/{}", self.rate));
        if let Some(stored) = stored {
            attributes.insert("duration", self.len(stored) as f64 / f64::from(self.rate));
        }
        if let Some(format) = &spec.sample_format {
            attributes.insert("sample_format", format.as_str());
        }
        if let Some(frame_size) = spec.frame_size {
            attributes.insert("frame_size", frame_size);
        }
        attributes
    }
}
