//! MP4 and QuickTime movies.

mod description;
mod tracks;

use std::sync::Arc;

use zt_bmff::{Clock, Mp4Box, Outline, handler};
use zt_core::codec::Confidence;
use zt_core::{Context, Error, Result, Source};

use self::tracks::Track;
use crate::movie::Movie;
use crate::track::{Listing, VideoTrack, check_packet_count};

pub(crate) fn sniff(head: &[u8]) -> Confidence {
    match head.get(4..8) {
        Some(b"ftyp") => Confidence::Likely,
        // QuickTime files may start with any box. Text that has these words fails the length.
        Some(b"moov" | b"free" | b"skip" | b"wide" | b"pnot") => {
            Confidence::Likely.when(head[0] == 0)
        }
        Some(b"mdat") => Confidence::Likely,
        _ => Confidence::No,
    }
}

/// The boxes that describe a movie.
struct Headers {
    file: Mp4Box,
    moov: Mp4Box,
    /// The ticks in a second of the movie's own time.
    timescale: u32,
    fragments: Vec<Mp4Box>,
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Movie> {
    let file = Mp4Box::root(source);
    let outline = Outline::read(&file, context)?;
    let is_fragmented = outline.is_fragmented();
    let Outline { moov, fragments, is_still, cut } = outline;
    let still =
        || Error::unsupported("HEIF and AVIF images are not supported; convert them to PNG");
    let (moov, cut) = match (moov, cut) {
        (None, _) if is_still => return Err(still()),
        (None, Some((error, _))) => return Err(error),
        (None, None) => return Err(Error::damaged("there is no `moov` box: it may be unfinished")),
        // Without all the fragments, the number of frames is unknown.
        (Some(_), Some((error, true))) if is_fragmented => return Err(error),
        (Some(moov), cut) => (moov, cut),
    };
    if moov.find(b"cmov")?.is_some() {
        return Err(Error::unsupported("compressed QuickTime headers; remux the movie"));
    }
    let clock = Clock::read(&moov.require(b"mvhd")?)?;
    let timescale = tracks::timescale(clock);
    let duration = clock.duration.filter(|_| !is_fragmented);
    let duration = duration.map(|ticks| ticks as f64 / f64::from(timescale));
    let headers = Arc::new(Headers { file, moov, timescale, fragments });
    let mut movie = Movie { duration, ..Movie::default() };
    let mut listed = 0;
    for (position, trak) in headers.moov.all(b"trak").enumerate() {
        Movie::check_track_count(position + 1)?;
        let trak = trak?;
        let track = || Track::new(&headers, trak.clone(), context);
        match &handler(&trak)? {
            b"vide" => {
                let video = track().and_then(|track| track.video(context));
                if let Ok(VideoTrack { listing: Listing::Table(packets), .. }) = &video {
                    listed += packets.len();
                    check_packet_count(listed, context)?;
                }
                movie.video.push(video);
            }
            b"soun" => movie.audio.push(track().and_then(|track| track.audio(context))),
            b"pict" if is_still => return Err(still()),
            _ => {}
        }
    }
    if let Some((error, _)) = cut {
        movie.check = Some(Box::new(move |_| Err(error.clone())));
    }
    Ok(movie)
}
