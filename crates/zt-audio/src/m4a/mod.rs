//! ISO base media files (ISO/IEC 14496-12) and QuickTime movies that hold only audio.
//!
//! Symphonia's demuxer applies no edit list and does not tell where packets lie, so the few boxes
//! that audio needs are read here.

mod boxes;
mod description;
mod edits;
mod fragments;
mod items;
mod table;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Error, Format, Result, Source};

use self::boxes::Mp4Box;
use self::edits::Edit;
use self::table::Table;
use crate::Sampling;
use crate::codec::{Codec, Time};
use crate::entry::Audio;
use crate::tags::Tags;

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
        for (number, trak) in tracks.iter().enumerate() {
            let name = if number == 0 { "audio".to_owned() } else { format!("audio.{number}") };
            let audio = open_track(source, &moov, trak, gapless, context);
            let entry = audio.and_then(|audio| audio.into_entry(&name, self.sampling));
            archive.push(entry.unwrap_or_else(|error| Entry::unreadable(&name, error)))?;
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
                chapters.extend(
                    references
                        .head()?
                        .rest()
                        .as_chunks()
                        .0
                        .iter()
                        .map(|id| u32::from_be_bytes(*id)),
                );
            }
            match &trak.require(b"mdia")?.require(b"hdlr")?.head()?.skip(8).array()? {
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

/// The field that follows the times of creation and modification in `mvhd`, `tkhd` and `mdhd`.
fn field_after_times(header: &Mp4Box) -> Result<u32> {
    let mut fields = header.head()?;
    let (version, _) = fields.version_and_flags()?;
    fields.skip(if version == 1 { 16 } else { 8 }).u32()
}

fn track_id(trak: &Mp4Box) -> Result<u32> {
    field_after_times(&trak.require(b"tkhd")?)
}

fn timescale(header: &Mp4Box) -> Result<u64> {
    match field_after_times(header)? {
        0 => Err(Error::damaged("a timescale is 0")),
        timescale => Ok(timescale.into()),
    }
}

fn open_track(
    source: &Source,
    moov: &Mp4Box,
    trak: &Mp4Box,
    gapless: Option<&str>,
    context: &Context,
) -> Result<Audio> {
    let mdia = trak.require(b"mdia")?;
    let stbl = mdia.require(b"minf")?.require(b"stbl")?;
    let scale = timescale(&mdia.require(b"mdhd")?)?;
    let mut track = description::read(&stbl.require(b"stsd")?, scale)?;
    let edit = match gapless
        .filter(|_| track.codec == Codec::Aac)
        .and_then(|tag| Edit::from_gapless_tag(tag, scale))
    {
        Some(edit) => Some(edit),
        None => Edit::read(trak, timescale(&moov.require(b"mvhd")?)?, scale)?,
    };
    if let Some(edit) = edit {
        track = track.skip(Time::new(edit.start, scale));
    }
    let row_len = match track.codec {
        Codec::Pcm(pcm, _) => Some((pcm.width() * track.channels) as u64),
        _ => None,
    };
    if track.codec == Codec::Mpeg
        && let Some(offset) = table::first_offset(&stbl)?
    {
        track = track.config(&source.array::<4>(offset)?);
    }

    let (id, mvex, file) = (track_id(trak)?, moov.find(b"mvex")?, source.clone());
    // For these codecs the tables tell the length, with no need to read every packet.
    let is_tabled =
        mvex.is_none() && matches!(track.codec, Codec::Aac | Codec::Alac | Codec::Pcm(..));
    let audio = track.into_audio(source, move |context| {
        let mut table = Table::new(file.size(), context);
        table.read(&stbl, row_len)?;
        if let Some(mvex) = &mvex {
            fragments::read(&Mp4Box::root(&file), mvex, id, &mut table)?;
        }
        let length = edit.and_then(|edit| edit.length(table.duration()));
        let mut packets = table.finish(scale);
        if let Some(length) = length {
            packets.set_length(length);
        }
        Ok(packets)
    })?;
    if is_tabled { audio.opened(context) } else { Ok(audio) }
}
