//! MP4 and QuickTime movies.

mod boxes;
mod description;
mod fragments;
mod samples;
mod tracks;

use std::sync::Arc;

use zt_core::codec::Confidence;
use zt_core::{Bytes, Context, Error, Result, Source};

use self::boxes::{Boxes, Header};
use self::fragments::Fragment;
use self::tracks::Track;
use crate::fields::four_cc;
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
    file_size: u64,
    movie: Bytes,
    fragments: Vec<Fragment>,
}

/// What a walk over the top-level boxes finds.
#[derive(Default)]
struct Outline {
    movie: Option<Bytes>,
    fragments: Vec<Fragment>,
    is_still: bool,
    /// Why the file seems to be cut short, and whether fragments may be lost with it.
    cut: Option<(Error, bool)>,
}

impl Outline {
    fn read(source: &Source, context: &Context) -> Result<Self> {
        let mut outline = Self::default();
        let (mut offset, mut held, mut last) = (0, 0, [0; 4]);
        while offset < source.size() {
            context.check_interrupt()?;
            let available = source.size() - offset;
            let header = Header::parse(&source.bytes(offset, available.min(16))?, available);
            let Header { kind, header_len, len } = match header {
                Ok(header) if header.len <= available => header,
                header => {
                    outline.end_early(header.ok().map(|header| header.kind), last);
                    break;
                }
            };
            let mut body = || {
                held += len;
                context.limits().check_header_bytes(held)?;
                source.bytes(offset + header_len, len - header_len)
            };
            match &kind {
                b"moov" if outline.movie.is_none() => outline.movie = Some(body()?),
                b"moof" => outline.fragments.push(Fragment { offset, body: body()? }),
                b"meta" => outline.is_still = true,
                b"sidx" if fragments::indexed_len(&body()?)? > available - len => {
                    outline.cut = Some((Error::damaged("cut short: fragments are missing"), true));
                }
                _ => {}
            }
            (offset, last) = (offset + len, kind);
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
        let movie = self.movie.as_deref().and_then(|movie| Boxes::parse(movie).ok());
        movie.is_some_and(|movie| movie.find(b"mvex").is_some())
    }
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Movie> {
    let outline = Outline::read(source, context)?;
    let is_fragmented = outline.is_fragmented();
    let Outline { movie, fragments, is_still, cut } = outline;
    let still =
        || Error::unsupported("HEIF and AVIF images are not supported; convert them to PNG");
    let (movie, cut) = match (movie, cut) {
        (None, _) if is_still => return Err(still()),
        (None, Some((error, _))) => return Err(error),
        (None, None) => return Err(Error::damaged("there is no `moov` box: it may be unfinished")),
        // Without all the fragments, the number of frames is unknown.
        (Some(_), Some((error, true))) if is_fragmented => return Err(error),
        (Some(movie), cut) => (movie, cut),
    };
    let headers = Arc::new(Headers { file_size: source.size(), movie, fragments });
    let boxes = Boxes::parse(&headers.movie)?;
    if boxes.find(b"cmov").is_some() {
        return Err(Error::unsupported("compressed QuickTime headers; remux the movie"));
    }
    let duration = tracks::clock(boxes.require(b"mvhd")?)?.1.filter(|_| !is_fragmented);
    let mut movie = Movie { duration, ..Movie::default() };
    let mut listed = 0;
    for (position, trak) in boxes.all(b"trak").enumerate() {
        Movie::check_track_count(position + 1)?;
        let track = || Track::parse(&headers, position);
        match &tracks::handler(trak)? {
            b"vide" => {
                let video = track().and_then(|track| track.video(context));
                if let Ok(VideoTrack { listing: Listing::Table(packets), .. }) = &video {
                    listed += packets.len();
                    check_packet_count(listed, context)?;
                }
                movie.video.push(video);
            }
            b"soun" => movie.audio.push(track().and_then(Track::audio)),
            b"pict" if is_still => return Err(still()),
            _ => {}
        }
    }
    if let Some((error, _)) = cut {
        movie.check = Some(Box::new(move |_| Err(error.clone())));
    }
    Ok(movie)
}
