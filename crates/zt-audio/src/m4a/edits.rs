//! Which part of a track is the recording: edit lists (section 8.6.6) and iTunes' gapless tag.

use zt_core::{Error, Result};

use crate::track::Time;

/// The longest delay that the gapless tag is believed for.
const MAX_PRIMING: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Edit {
    /// In the track's ticks.
    pub(super) start: u64,
    track_scale: u64,
    /// In ticks of its own; 0 for all of the rest.
    duration: u64,
    duration_scale: u64,
}

impl Edit {
    /// The one edit that plays audio. Empty edits delay the track, and add no samples.
    pub(super) fn from_list(
        list: &[zt_bmff::Edit],
        movie_scale: u64,
        track_scale: u64,
    ) -> Result<Option<Self>> {
        let mut played = list.iter().filter(|edit| edit.start >= 0);
        let Some(edit) = played.next() else { return Ok(None) };
        if edit.changes_speed || played.next().is_some() {
            return Err(Error::unsupported(
                "an edit list that joins several parts or changes the speed is not supported",
            ));
        }
        let (start, duration) = (edit.start.unsigned_abs(), edit.duration);
        Ok(Some(Self { start, track_scale, duration, duration_scale: movie_scale }))
    }

    /// From `iTunSMPB`: a zero, the delay, the padding and the length, in hexadecimal.
    pub(super) fn from_gapless_tag(tag: &str, track_scale: u64) -> Option<Self> {
        let mut fields = tag.split_whitespace().map(|field| u64::from_str_radix(field, 16).ok());
        let (start, duration) = (fields.nth(1)??, fields.nth(1)??);
        (1..MAX_PRIMING).contains(&start).then_some(Self {
            start,
            track_scale,
            duration,
            duration_scale: track_scale,
        })
    }

    /// The length to cut a track of `track_duration` ticks to. An edit that ends within one of its
    /// own ticks of the track means the track's end, which the finer ticks of the track tell better.
    pub(super) fn length(self, track_duration: u64) -> Option<Time> {
        let rest =
            u128::from(track_duration.saturating_sub(self.start)) * u128::from(self.duration_scale);
        let ends_early = (u128::from(self.duration) + 1) * u128::from(self.track_scale) <= rest;
        (self.duration > 0 && ends_early).then_some(Time::new(self.duration, self.duration_scale))
    }
}
