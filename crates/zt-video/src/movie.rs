//! Turns the tracks of any container into an archive.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use zt_core::{Archive, Context, Entry, Error, Result, Source};

use crate::audio::AudioTrack;
use crate::entries::Opening;
use crate::options::Options;
use crate::track::VideoTrack;

/// Far above any real movie. Each track costs a pass over the headers.
const MAX_TRACKS: usize = 1024;

/// Fails if the container is cut short or fails a checksum, and tells whether checksums cover it.
pub(crate) type Check = Box<dyn Fn(&Context) -> Result<bool> + Send + Sync>;

/// What a container holds. A track that cannot be read is still listed.
#[derive(Default)]
pub(crate) struct Movie {
    pub(crate) video: Vec<Result<VideoTrack>>,
    pub(crate) audio: Vec<Result<AudioTrack>>,
    pub(crate) duration: Option<f64>,
    pub(crate) check: Option<Check>,
    /// The file again, as a source whose reads fail where a checksum does.
    pub(crate) checked: Option<Source>,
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
        let choice = options.choice()?;
        let mut archive = Archive::new();
        let has_video = !self.video.is_empty();
        let has_only_sound = !has_video && !self.audio.is_empty();
        let is_sound_meant = has_only_sound || options.concern_only_sound();
        archive.set_primary(if is_sound_meant { "audio" } else { "video" });
        if let Some(duration) = self.duration.filter(|duration| duration.is_finite()) {
            archive.attributes_mut().insert("duration", duration);
        }
        if !has_video {
            archive.add_remark("the file has no video");
        }
        // Checks run before any entry is verified.
        let is_checksummed = Arc::new(AtomicBool::new(false));
        if let Some(check) = self.check {
            let outcome = is_checksummed.clone();
            archive.add_check(move |context| {
                check(context).map(|found| outcome.store(found, Ordering::Relaxed))
            });
        }
        let checked = self.checked.as_ref().unwrap_or(source);
        let opening = Opening { source, checked, options, choice, is_checksummed, context };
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
        // Counting samples reads every packet, so a checksum that fails anywhere would fail a window.
        let sound = if options.sampling.window().is_some() { source } else { checked };
        for (number, track) in self.audio.into_iter().enumerate() {
            let name = name("audio", number);
            archive.push(match track {
                Ok(track) => track.into_entry(&name, sound, options.sampling, has_video, context),
                Err(error) => Entry::unreadable(&name, error),
            })?;
        }
        Ok(archive)
    }
}

fn name(kind: &str, number: usize) -> String {
    if number == 0 { kind.to_owned() } else { format!("{kind}.{number}") }
}
