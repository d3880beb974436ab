//! Matroska and WebM movies.

mod checksums;
mod clusters;
mod ebml;
mod segment;
mod tracks;

use zt_core::codec::Confidence;
use zt_core::{Context, Error, Result, Source};

use self::ebml::{Children, Walker};
use self::segment::Segment;
use self::tracks::{NANOSECONDS, Track};
use crate::movie::Movie;

const DOC_TYPE: u32 = 0x4282;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const DURATION: u32 = 0x4489;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_TYPE: u32 = 0x83;

pub(crate) fn sniff(head: &[u8]) -> Confidence {
    Confidence::Certain.when(head.starts_with(&ebml::HEADER.to_be_bytes()))
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Movie> {
    let segment = find_segment(source, context)?;
    segment.report_what_follows(context)?;
    let [info, tracks] = segment.headers(context)?;
    let info = Children::parse(info.as_deref().unwrap_or_default())?;
    let tick = info.uint(TIMESTAMP_SCALE).filter(|&tick| tick > 0).unwrap_or(1_000_000);
    let duration = info.float(DURATION).map(|ticks| ticks * tick as f64 / f64::from(NANOSECONDS));
    let mut movie = Movie { duration, ..Movie::default() };
    let tracks = tracks.ok_or_else(|| Error::damaged("there is no list of tracks"))?;
    for (position, entry) in Children::parse(&tracks)?.all(TRACK_ENTRY).enumerate() {
        Movie::check_track_count(position + 1)?;
        let track = Track { entry: Children::parse(entry)?, segment: segment.clone(), tick };
        match track.entry.uint(TRACK_TYPE) {
            Some(1) => movie.video.push(track.video(duration, context)),
            Some(2) => movie.audio.push(track.audio(context)),
            _ => {}
        }
    }
    movie.checked = Some(Source::from_reader(segment.checksums.clone()));
    movie.check = Some(Box::new(move |context| segment.check(context)));
    Ok(movie)
}

fn find_segment(source: &Source, context: &Context) -> Result<Segment> {
    let mut walker = Walker::new(source);
    let mut element = walker.element(0)?;
    if element.id != ebml::HEADER {
        return Err(Error::damaged("it does not start with an EBML header"));
    }
    let header = element.body(source, context)?;
    let kind = Children::parse(&header)?.text(DOC_TYPE).unwrap_or("matroska");
    if !matches!(kind, "matroska" | "webm") {
        return Err(Error::unsupported(format!("EBML documents of type {kind:?} are not movies")));
    }
    while element.id != ebml::SEGMENT {
        element = walker.element(element.end_within(source.size())?)?;
    }
    Ok(Segment::new(source, element))
}
