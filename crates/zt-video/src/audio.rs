//! Hands a movie's sound to `zt-audio`.

use std::sync::Arc;

use zt_audio::Sampling;
use zt_audio::codec::{Packets, Pcm, Time, Track};
use zt_core::{Context, Entry, Error, Result, Source};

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
        context: &Context,
    ) -> Entry {
        let track = Arc::new(self);
        let entry = track.entry(name, source, sampling);
        let Some((from, to)) = sampling.window() else { return entry };
        // The window is in the movie's time, which the sound may join late.
        let (source, context) = (source.clone(), context.clone());
        let shifted = Entry::deferred(name, move || {
            let start = (track.start)(&context)?;
            let own = |time: f64| (time - start).max(0.0);
            Ok(track.entry("", &source, sampling.seconds(own(from), to.map(own))))
        });
        shifted.with_attributes(entry.attributes().clone())
    }

    fn entry(self: &Arc<Self>, name: &str, source: &Source, sampling: Sampling) -> Entry {
        let mut track = self.coding.clone();
        if let Some(skip) = self.skip {
            track = track.skip(skip);
        }
        let this = self.clone();
        track.into_entry(name, source, sampling, move |context| (this.packets)(context))
    }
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
