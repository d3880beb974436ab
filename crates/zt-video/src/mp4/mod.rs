//! MP4 and QuickTime movies.

mod description;
mod headers;
mod tracks;

use std::sync::Arc;

use zt_bmff::{Mp4Box, Outline, handler};
use zt_core::codec::Confidence;
use zt_core::{Context, Error, Result, Source};

use self::headers::Headers;
use self::tracks::Track;
use crate::listing::{Ending, check_packet_count};
use crate::movie::Movie;
use crate::track::{Lister, VideoTrack};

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

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Movie> {
    let file = Mp4Box::root(source);
    let outline = Outline::read(&file, context)?;
    outline.report(context)?;
    let is_fragmented = outline.is_fragmented();
    let Outline { moov, fragments, is_still, cut, lacks_listed_fragments, .. } = outline;
    let still = || {
        Error::unsupported(
            "it is a HEIC or AVIF picture, which needs the \"heic\" or \"avif\" feature",
        )
    };
    let (moov, cut) = match (moov, cut) {
        (None, _) if is_still => return Err(still()),
        (None, Some((error, _))) => return Err(error),
        (None, None) => return Err(Error::damaged("there is no `moov` box: it may be unfinished")),
        (Some(moov), cut) => (moov, cut.filter(|&(_, is_lossy)| is_lossy).map(|(error, _)| error)),
    };
    if moov.find(b"cmov")?.is_some() {
        return Err(Error::unsupported("compressed QuickTime headers; remux the movie"));
    }
    // A table lists its samples wherever the file ends.
    let ending = match cut.clone().filter(|_| is_fragmented) {
        Some(error) if lacks_listed_fragments => Ending::Cut(error),
        Some(error) => Ending::Stopped(error),
        None => Ending::Whole,
    };
    let headers = Arc::new(Headers::new(file, moov, fragments, ending)?);
    let duration = headers.duration.filter(|_| !is_fragmented);
    let mut movie = Movie { duration, ..Movie::default() };
    let mut listed = 0;
    for (position, trak) in headers.moov.all(b"trak").enumerate() {
        Movie::check_track_count(position + 1)?;
        let trak = trak?;
        let track = || Track::new(&headers, trak.clone(), context);
        match &handler(&trak)? {
            b"vide" => {
                let video = track().and_then(|track| track.video(context));
                if let Ok(VideoTrack { lister: Lister::Table(listing), .. }) = &video {
                    listed += listing.packets.len();
                    check_packet_count(listed, context)?;
                }
                movie.video.push(video);
            }
            b"soun" => movie.audio.push(track().and_then(|track| track.audio(context))),
            b"pict" if is_still => return Err(still()),
            _ => {}
        }
    }
    if let Some(error) = cut {
        movie.check = Some(Box::new(move |_| Err(error.clone())));
    }
    Ok(movie)
}
