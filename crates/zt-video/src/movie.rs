//! Turns the tracks of any container into an archive.

use std::sync::{Arc, OnceLock};

use zt_audio::Sampling;
use zt_core::{Archive, Context, Entry, Error, Result, Source};
use zt_picture::Transform;

use crate::audio::AudioTrack;
use crate::track::VideoTrack;
use crate::video;

/// Far above any real movie. Each track costs a pass over the headers.
const MAX_TRACKS: usize = 1024;

/// How a movie is to be read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub(crate) transform: Transform,
    pub(crate) sampling: Sampling,
    pub(crate) builtin_only: bool,
}

/// Fails if the container is cut short or fails a checksum, and tells whether checksums cover it.
pub(crate) type Check = Box<dyn Fn(&Context) -> Result<bool> + Send + Sync>;

/// What a container holds. A track that cannot be read is still listed.
#[derive(Default)]
pub(crate) struct Movie {
    pub(crate) video: Vec<Result<VideoTrack>>,
    pub(crate) audio: Vec<Result<AudioTrack>>,
    pub(crate) duration: Option<f64>,
    pub(crate) check: Option<Check>,
}

impl Movie {
    pub(crate) fn check_track_count(count: usize) -> Result<()> {
        if count > MAX_TRACKS {
            return Err(Error::unsupported(format!("there are more than {MAX_TRACKS} tracks")));
        }
        Ok(())
    }

    pub(crate) fn into_archive(
        self,
        source: &Source,
        options: &Options,
        context: &Context,
    ) -> Result<Archive> {
        let window = match options.sampling.window() {
            None => f64::NEG_INFINITY..f64::INFINITY,
            Some((start, end)) if start >= 0.0 && end.is_none_or(|end| end >= start) => {
                start..end.unwrap_or(f64::INFINITY)
            }
            Some(_) => {
                return Err(Error::invalid("a time window must run forwards from 0 or later"));
            }
        };
        let mut archive = Archive::new();
        archive.set_primary("video");
        if let Some(duration) = self.duration.filter(|duration| duration.is_finite()) {
            archive.attributes_mut().insert("duration", duration);
        }
        if self.video.is_empty() {
            archive.add_remark("the file has no video");
        }
        // Checks run before any entry is verified.
        let is_checksummed = Arc::new(OnceLock::new());
        if let Some(check) = self.check {
            let outcome = is_checksummed.clone();
            archive.add_check(move |context| check(context).map(|found| _ = outcome.set(found)));
        }
        let opening = video::Opening { source, options, window, is_checksummed, context };
        for (number, track) in self.video.into_iter().enumerate() {
            let names = ["video", "timestamps"].map(|kind| name(kind, number));
            let entries = track.and_then(|track| opening.entries(track, &names));
            let unreadable =
                |error: Error| names.map(|name| Entry::unreadable(&name, error.clone()));
            entries
                .unwrap_or_else(unreadable)
                .into_iter()
                .try_for_each(|entry| archive.push(entry))?;
        }
        for (number, track) in self.audio.into_iter().enumerate() {
            let name = name("audio", number);
            archive.push(match track {
                Ok(track) => track.into_entry(&name, source, options.sampling, context),
                Err(error) => Entry::unreadable(&name, error),
            })?;
        }
        Ok(archive)
    }
}

fn name(kind: &str, number: usize) -> String {
    if number == 0 { kind.to_owned() } else { format!("{kind}.{number}") }
}
