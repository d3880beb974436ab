//! MP4 and QuickTime movies.

mod description;
mod tracks;

use std::sync::Arc;

use zt_audio::codec::four_cc;
use zt_audio::codec::mp4::{Clock, Mp4Box, handler, indexed_len};
use zt_core::codec::Confidence;
use zt_core::{Context, Error, ErrorKind, Result, Source};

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

/// What a walk over the top-level boxes finds.
#[derive(Default)]
struct Outline {
    moov: Option<Mp4Box>,
    fragments: Vec<Mp4Box>,
    is_still: bool,
    /// Why the file seems to be cut short, and whether fragments may be lost with it.
    cut: Option<(Error, bool)>,
}

impl Outline {
    fn read(file: &Mp4Box, context: &Context) -> Result<Self> {
        let mut outline = Self::default();
        let (mut left, mut held, mut last) = (file.end, 0, [0; 4]);
        let mut cut_kind = None;
        for child in file.children() {
            context.check_interrupt()?;
            let child = match child {
                Ok(child) if !child.is_cut => child,
                Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                child => {
                    cut_kind = child.ok().map(|child| child.kind);
                    break;
                }
            };
            (left, last) = (file.end - child.end, child.kind);
            let mut load = || {
                held += child.end - child.offset;
                context.limits().check_header_bytes(held)?;
                child.clone().load(context).map(Mp4Box::strict)
            };
            match &last {
                b"moov" if outline.moov.is_none() => outline.moov = Some(load()?),
                b"moof" => outline.fragments.push(load()?),
                b"meta" => outline.is_still = true,
                b"sidx" if indexed_len(&load()?, context)? > left => {
                    outline.cut = Some((Error::damaged("cut short: fragments are missing"), true));
                }
                _ => {}
            }
        }
        if left > 0 {
            outline.end_early(cut_kind, last);
        }
        Ok(outline)
    }

    /// Tells a box that was cut from stray bytes after the last one.
    fn end_early(&mut self, kind: Option<[u8; 4]>, last: [u8; 4]) {
        let cut = |what: &str| Error::damaged(format!("cut short inside {what}"));
        match kind.as_ref() {
            Some(kind @ (b"mdat" | b"moov" | b"moof" | b"sidx" | b"styp" | b"free" | b"mfra")) => {
                self.cut = Some((cut(&format!("the `{}` box", four_cc(*kind))), kind != b"mfra"));
            }
            None if &last != b"mfra" && self.is_fragmented() => {
                self.cut = Some((cut("the header of a box"), true));
            }
            _ => {}
        }
    }

    fn is_fragmented(&self) -> bool {
        self.moov.as_ref().is_some_and(|moov| matches!(moov.find(b"mvex"), Ok(Some(_))))
    }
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
