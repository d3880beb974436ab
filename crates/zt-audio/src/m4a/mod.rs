//! ISO base media files (ISO/IEC 14496-12) and QuickTime movies that hold only audio.

mod edits;
mod items;

use zt_bmff::{Clock, Fragments, Mp4Box, Mp4Track, Outline, handler, track_id};
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Error, Format, Result, Source};

use self::edits::Edit;
use crate::entry::Audio;
use crate::sampling::Sampling;
use crate::tags::Tags;
use crate::track::{Codec, Packets, Time, Track};

/// What a file may start with.
const FIRST_BOXES: [&[u8]; 7] = [b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"styp"];

/// MP4, M4A, 3GP and QuickTime files with audio and no video: AAC-LC, ALAC and PCM, and the codecs
/// of the other features that are on. The edit list, or iTunes' gapless tag, trims both ends.
/// Further tracks are the entries `audio.1`, `audio.2` and so on.
#[derive(Clone, Debug, Default)]
pub struct M4a {
    sampling: Sampling,
}

impl M4a {
    /// Reads all of the audio, as it is stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window, rate and mix that are read.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling }
    }
}

impl Format for M4a {
    fn name(&self) -> &'static str {
        "m4a"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["m4a", "m4b", "m4r"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        if !head.get(4..8).is_some_and(|kind| FIRST_BOXES.contains(&kind)) {
            return Confidence::No;
        }
        let tracks = Mp4Box::root(source).require(b"moov").and_then(|moov| Tracks::of(&moov));
        match tracks {
            Ok(tracks) => Confidence::Certain.when(!tracks.has_video && !tracks.audio.is_empty()),
            Err(_) => Confidence::IfNamed,
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let moov = Mp4Box::root(source).require(b"moov")?;
        let mut tags = Tags::default();
        items::read(&moov, &mut tags);
        let mut archive = Archive::new();
        let tracks = Tracks::of(&moov)?.audio;
        if tracks.is_empty() {
            return Err(Error::unsupported("there is no audio track"));
        }
        let gapless = tags.get("itunsmpb").filter(|_| tracks.len() == 1);
        for (number, trak) in tracks.into_iter().enumerate() {
            let name = if number == 0 { "audio".to_owned() } else { format!("audio.{number}") };
            let audio = open_track(source, &moov, trak, gapless, self.sampling, context);
            let entry = audio.and_then(|audio| audio.into_entry(&name, self.sampling));
            archive.push(entry.unwrap_or_else(|error| Entry::unreadable(&name, error)))?;
        }
        if moov.find(b"mvex")?.is_none() {
            Outline::read(&Mp4Box::root(source), context)?.report(context)?;
        }
        Ok(tags.attach(archive))
    }
}

struct Tracks {
    audio: Vec<Mp4Box>,
    has_video: bool,
}

impl Tracks {
    fn of(moov: &Mp4Box) -> Result<Self> {
        let (mut audio, mut videos, mut chapters) = (Vec::new(), Vec::new(), Vec::new());
        for trak in moov.all(b"trak") {
            let trak = trak?;
            if let Some(references) = trak.find_path(&[b"tref", b"chap"])? {
                let ids = references.head()?;
                chapters.extend(ids.as_chunks().0.iter().map(|id| u32::from_be_bytes(*id)));
            }
            match &handler(&trak)? {
                b"soun" => audio.push(trak),
                b"vide" => videos.push(track_id(&trak)?),
                _ => {}
            }
        }
        // An audiobook's chapters may have a track of pictures, which is cover art.
        chapters.sort_unstable();
        Ok(Self { audio, has_video: videos.iter().any(|id| chapters.binary_search(id).is_err()) })
    }
}

fn timescale(clock: Clock) -> Result<u64> {
    match clock.timescale {
        0 => Err(Error::damaged("a timescale is 0")),
        timescale => Ok(timescale.into()),
    }
}

fn open_track(
    source: &Source,
    moov: &Mp4Box,
    trak: Mp4Box,
    gapless: Option<&str>,
    sampling: Sampling,
    context: &Context,
) -> Result<Audio> {
    let file = Mp4Box::root(source);
    let track = Mp4Track::new(&file, moov, trak)?;
    let scale = timescale(track.clock)?;
    let mut sound = Track::from_mp4(&track, Fragments::InFile, context)?;
    let codec = sound.setup.codec;
    let gapless = gapless.filter(|_| codec == Codec::Aac);
    let edit = match gapless.and_then(|tag| Edit::from_gapless_tag(tag, scale)) {
        Some(edit) => Some(edit),
        None => {
            let movie_scale = timescale(Clock::read(&moov.require(b"mvhd")?)?)?;
            Edit::from_list(&track.edits(context)?, movie_scale, scale)?
        }
    };
    if let Some(edit) = edit {
        sound = sound.skip(Time::new(edit.start, scale));
    }

    // For these codecs the tables tell the length, with no need to read every packet.
    let is_fragmented = moov.find(b"mvex")?.is_some();
    let is_tabled = !is_fragmented && matches!(codec, Codec::Aac | Codec::Alac | Codec::Pcm(..));
    let audio = sound.clone().into_audio(source, sampling, move |context| {
        let outline =
            if is_fragmented { Outline::read(&file, context)? } else { Outline::default() };
        outline.report(context)?;
        let fragments = Fragments::Listed(&outline.fragments);
        let (mut packets, duration, last) =
            Packets::with_mp4_durations(&track, &sound, fragments, context)?;
        match outline.cut {
            Some((error, _)) if outline.lacks_listed_fragments => {
                // The fragments that are there do not add up to the whole.
                packets.duration = None;
                packets.set_cut(error);
            }
            Some((error, true)) if duration == 0 => return Err(error),
            Some((error, true)) => context.warn(error.message())?,
            _ => {}
        }
        packets.last_duration = last.map(|ticks| Time::new(ticks, scale));
        if let Some(length) = edit.and_then(|edit| edit.length(duration)) {
            packets.set_length(length);
        }
        Ok(packets)
    })?;
    if is_tabled { audio.opened(context) } else { Ok(audio) }
}
