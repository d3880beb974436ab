//! Writes H.264 and AAC in MP4, a few frames at a time.

mod boxes;
mod colors;
mod muxer;
mod pictures;
mod sound;
mod sps;
mod timing;

use zt_core::codec::Sink;
use zt_core::{Archive, Context, Entry, Error, Result};

use self::muxer::Muxer;
use self::pictures::Pictures;
use self::sound::Sound;
use self::timing::Timing;

/// How far sound is stored ahead of its frames, in seconds.
const INTERLEAVE: f64 = 0.5;

/// The options of writing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Encoding {
    pub(crate) fps: Option<f64>,
    pub(crate) quality: Option<u8>,
    pub(crate) sample_rate: Option<u32>,
}

pub(crate) fn mp4(
    archive: &Archive,
    encoding: Encoding,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let Parts { video, timestamps, audio } = Parts::of(archive)?;
    let quality = encoding.quality.unwrap_or(75);
    if !(1..=100).contains(&quality) {
        return Err(Error::invalid(format!("quality is from 1 to 100, not {quality}")));
    }
    if audio.is_none() && encoding.sample_rate.is_some() {
        return Err(Error::invalid("`rate` is for sound, and there is no entry `audio`"));
    }
    let mut sound = audio.map(|entry| Sound::new(entry, encoding.sample_rate)).transpose()?;
    let mut pictures = match video {
        Some(entry) => {
            let timing = Timing::of(entry, timestamps, encoding.fps)?;
            Some(Pictures::new(entry, timing, quality)?)
        }
        None => None,
    };

    // Only a movie's own entries say when each begins. The earlier then starts at zero.
    let starts =
        pictures.as_ref().and_then(Pictures::start).zip(sound.as_ref().and_then(Sound::start));
    let lead = starts.map_or(0.0, |(pictures, sound)| sound - pictures);
    let (picture_delay, sound_delay) = ((-lead).max(0.0), lead.max(0.0));

    let seconds = pictures.as_ref().map_or(0.0, Pictures::seconds);
    let frames = pictures.as_ref().map_or(0, Pictures::len);
    let turns = frames.min((seconds / INTERLEAVE) as usize) + 2;
    let room = pictures.as_ref().map_or(0, Pictures::table_len)
        + sound.as_ref().map_or(0, Sound::table_len);
    let mut muxer = Muxer::begin(sink, room, 2 * turns)?;

    if let Some(pictures) = &mut pictures {
        let mut heard = 0.0;
        while let Some(time) = pictures.next_time() {
            context.check_interrupt()?;
            if let Some(sound) = sound.as_mut().filter(|_| time >= heard) {
                heard = time + INTERLEAVE;
                sound.write_until(heard - lead, &mut muxer, context)?;
            }
            pictures.write_next(&mut muxer)?;
        }
    }
    if let Some(sound) = &mut sound {
        sound.write_until(f64::INFINITY, &mut muxer, context)?;
    }
    let pictures = pictures.map(|pictures| pictures.finish(picture_delay)).transpose()?;
    let sound = sound.map(|sound| sound.finish(sound_delay));
    muxer.finish(&pictures.into_iter().chain(sound).collect::<Vec<_>>())
}

/// The entries that a movie is made of.
struct Parts<'a> {
    video: Option<&'a Entry>,
    timestamps: Option<&'a Entry>,
    audio: Option<&'a Entry>,
}

impl<'a> Parts<'a> {
    fn of(archive: &'a Archive) -> Result<Self> {
        let (timestamps, audio) = (archive.entry("timestamps").ok(), archive.entry("audio").ok());
        let is_other = |entry: &&Entry| !matches!(entry.name(), "timestamps" | "audio");
        let mut others = archive.entries().iter().filter(is_other);
        let video = others.next();
        if let Some((first, second)) = video.zip(others.next()) {
            return Err(Error::unsupported(format!(
                "an MP4 is written from one array of frames and `audio`, not from both `{}` and `{}`; choose the entries",
                first.name(),
                second.name()
            )));
        }
        if video.is_none() && audio.is_none() {
            return Err(Error::invalid("an MP4 needs frames or `audio`"));
        }
        Ok(Self { video, timestamps, audio })
    }
}
