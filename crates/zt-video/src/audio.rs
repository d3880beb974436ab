//! Hands a movie's sound to `zt-audio`.

use zt_audio::Sampling;
use zt_audio::track::{Packets, Pcm, Time, Track};
use zt_core::{Context, Entry, Error, ErrorKind, Result, Source, Value};

type Lazy<T> = Box<dyn Fn(&Context) -> Result<T> + Send + Sync>;

pub(crate) struct AudioTrack {
    pub(crate) coding: Track,
    /// What the container drops from the start.
    pub(crate) skip: Option<Time>,
    /// The presentation time of the first sample kept, in seconds.
    pub(crate) start: Lazy<f64>,
    pub(crate) packets: Lazy<Packets>,
}

impl AudioTrack {
    pub(crate) fn into_entry(
        self,
        name: &str,
        source: &Source,
        sampling: Sampling,
        has_video: bool,
        context: &Context,
    ) -> Entry {
        // Damage that hides the start is met again, and reported, when the packets are listed.
        let start = match (self.start)(context) {
            Ok(start) => start,
            Err(error) if error.kind() == ErrorKind::Damaged && sampling.window().is_none() => 0.0,
            Err(error) => return Entry::unreadable(name, error),
        };
        let Self { coding, skip, packets, .. } = self;
        // With no picture to keep in step with, a .wma counts from its first sample, as a WAV does.
        let start = if has_video { start + coding.withheld_seconds() } else { start };
        let track = match skip {
            Some(skip) => coding.skip(skip),
            None => coding,
        };
        starting_at(start, sampling, |sampling| track.into_entry(name, source, sampling, packets))
    }
}

/// The sound that `open` gives, with its first sample at `start` in the movie's time.
pub(crate) fn starting_at(
    start: f64,
    sampling: Sampling,
    open: impl FnOnce(Sampling) -> Entry,
) -> Entry {
    // The window is in the movie's time, which the sound may join late.
    let own = |time: f64| (time - start).max(0.0);
    let (sampling, skipped) = match sampling.window() {
        Some((from, to)) => (sampling.seconds(own(from), to.map(own)), own(from)),
        None => (sampling, 0.0),
    };
    let entry = open(sampling);
    let mut attributes = entry.attributes().clone();
    let Some(rate) = attributes.get("sample_rate").and_then(Value::as_float) else {
        return entry;
    };
    attributes.insert("start", start + (skipped * rate).round() / rate);
    entry.with_attributes(attributes)
}

/// The usual sample type of that many bits.
pub(crate) fn pcm(bits: u32, is_float: bool) -> Result<Pcm> {
    match (bits, is_float) {
        (8, false) => Ok(Pcm::U8),
        (16, false) => Ok(Pcm::I16),
        (24, false) => Ok(Pcm::I24),
        (32, false) => Ok(Pcm::I32),
        (32, true) => Ok(Pcm::F32),
        (64, true) => Ok(Pcm::F64),
        _ => Err(unsupported_codec(&format!("{bits}-bit PCM"))),
    }
}

pub(crate) fn unsupported_codec(name: &str) -> Error {
    Error::unsupported(format!("there is no decoder for audio of type `{}`", name.escape_debug()))
}
