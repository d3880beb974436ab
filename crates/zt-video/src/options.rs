//! How a movie is to be read or written.

use std::ops::Range;

use zt_audio::Sampling;
use zt_core::{Error, Result};
use zt_picture::Transform;

use crate::write::Encoding;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub(crate) transform: Transform,
    pub(crate) sampling: Sampling,
    pub(crate) frames: Option<usize>,
    pub(crate) fps: Option<f64>,
    pub(crate) builtin_only: bool,
    pub(crate) encoding: Encoding,
}

/// Which frames of a track are listed.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    /// The presentation times to keep.
    pub(crate) window: Range<f64>,
    pub(crate) spacing: Spacing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spacing {
    Every,
    /// This many, from the first to the last.
    Count(usize),
    /// This many a second.
    Rate(f64),
}

impl Options {
    pub(crate) fn choice(&self) -> Result<Choice> {
        let window = match self.sampling.window() {
            None => f64::NEG_INFINITY..f64::INFINITY,
            Some((start, end)) if start >= 0.0 && end.is_none_or(|end| end >= start) => {
                start..end.unwrap_or(f64::INFINITY)
            }
            Some(_) => {
                return Err(Error::invalid("a time window must run forwards from 0 or later"));
            }
        };
        let spacing = match (self.frames, self.fps) {
            (None, None) => Spacing::Every,
            (Some(count @ 1..), None) => Spacing::Count(count),
            (None, Some(rate)) if rate > 0.0 && rate.is_finite() => Spacing::Rate(rate),
            (Some(_), None) => return Err(Error::invalid("frames must be 1 or more")),
            (None, Some(rate)) => {
                return Err(Error::invalid(format!("fps must be a number above 0, not {rate}")));
            }
            (Some(_), Some(_)) => {
                return Err(Error::invalid("frames and fps both choose the frames; give only one"));
            }
        };
        Ok(Choice { window, spacing })
    }

    /// Whether some option concerns the sound alone, and none the frames alone.
    pub(crate) fn concern_only_sound(&self) -> bool {
        let as_stored = match self.sampling.window() {
            Some((start, end)) => Sampling::new().seconds(start, end),
            None => Sampling::new(),
        };
        self.sampling != as_stored && !self.concern_frames()
    }

    pub(crate) fn concern_frames(&self) -> bool {
        self.transform != Transform::new() || self.frames.is_some() || self.fps.is_some()
    }
}
