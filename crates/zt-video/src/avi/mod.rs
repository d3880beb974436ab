//! AVI movies, with the OpenDML extensions.

pub(crate) mod bitmap;
mod chunks;
mod riff;

use std::ops::Range;

use zt_audio::track::Track as AudioCoding;
use zt_core::codec::{Confidence, Fields};
use zt_core::{Context, Error, Result, Source};

use self::chunks::Stream;
use self::riff::{Chunk, Outline};
use crate::audio::AudioTrack;
use crate::codec::Codec;
use crate::index::unless_damaged;
use crate::movie::Movie;
use crate::track::{Display, Lister, Timeline, VideoTrack};

/// Chunks carry their stream's number in two digits.
const MAX_STREAMS: usize = 100;

pub(crate) fn sniff(head: &[u8]) -> Confidence {
    Confidence::Certain.when(head.starts_with(b"RIFF") && head.get(8..12) == Some(b"AVI "))
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Movie> {
    let mut reader = source.reader();
    let mut list = |mut span, id: &[u8; 4]| loop {
        match Chunk::next(&mut reader, &mut span)? {
            Some(chunk) if chunk.is_list && &chunk.id == id => return Ok(chunk.body),
            Some(_) => context.check_interrupt()?,
            None => return Err(Error::damaged("there is no list of streams")),
        }
    };
    let riff = list(0..source.size(), b"AVI ")?;
    let mut headers = list(riff.clone(), b"hdrl")?;
    let data = unless_damaged(list(riff, b"movi"))?.unwrap_or_default();
    let data = data.start..data.end.min(source.size());
    let (mut movie, mut number) = (Movie::default(), 0);
    while let Some(chunk) = Chunk::next(&mut reader, &mut headers)? {
        if &chunk.id == b"strl" && number < MAX_STREAMS {
            let header = StreamHeader::read(source, &chunk, number, context)?;
            match &header.kind {
                b"vids" => movie.video.push(header.video()),
                b"auds" => movie.audio.push(header.audio(data.clone(), context)),
                _ => {}
            }
            number += 1;
        }
    }
    let source = source.clone();
    movie.check =
        Some(Box::new(move |context| Outline::read(&source, context)?.cut.map_or(Ok(false), Err)));
    Ok(movie)
}

struct StreamHeader {
    kind: [u8; 4],
    timeline: Timeline,
    /// When the stream starts and how long it claims to be, in ticks.
    start: u32,
    len: u32,
    format: Vec<u8>,
    stream: Stream,
}

impl StreamHeader {
    fn read(source: &Source, list: &Chunk, number: usize, context: &Context) -> Result<Self> {
        let (mut header, mut format, mut super_index) = (Vec::new(), Vec::new(), Vec::new());
        let (mut reader, mut span) = (source.reader(), list.body.clone());
        while let Some(chunk) = Chunk::next(&mut reader, &mut span)? {
            let body = match &chunk.id {
                b"strh" => &mut header,
                b"strf" => &mut format,
                b"indx" => &mut super_index,
                _ => continue,
            };
            *body = chunk.read(source, context)?.to_vec();
        }
        let mut fields = Fields(&header);
        let kind = fields.array()?;
        let tick = match (fields.skip(16)?.u32_le()?, fields.u32_le()?) {
            // FFmpeg's choice for a header with no rate.
            (0, _) | (_, 0) => (1, 25),
            (scale, rate) => (scale.into(), rate.into()),
        };
        let (start, len) = (fields.u32_le()?, fields.u32_le()?);
        let stream = Stream { source: source.clone(), number, super_index, marks_keyframes: false };
        Ok(Self { kind, timeline: Timeline::new(tick), start, len, format, stream })
    }

    fn video(self) -> Result<VideoTrack> {
        let Self { timeline, start, len, format, mut stream, .. } = self;
        let coding = bitmap::video_coding(&format)?;
        stream.marks_keyframes = !matches!(coding.codec, Codec::Other(_));
        let scan = move |context: &Context| {
            let mut listing = stream.list(len as usize, context)?;
            listing.packets.iter_mut().for_each(|packet| packet.time += i64::from(start));
            Ok(listing)
        };
        Ok(VideoTrack {
            coding,
            lister: Lister::Scan(Box::new(scan)),
            display: Display::default(),
            fps: Some(timeline.tick.1 as f64 / timeline.tick.0 as f64),
            duration: Some(timeline.seconds(len.into())),
            timeline,
        })
    }

    /// `data` is the first `movi` list.
    fn audio(self, data: Range<u64>, context: &Context) -> Result<AudioTrack> {
        let start = self.timeline.seconds(self.start.into());
        let mut coding = AudioCoding::from_wave_format(&self.format)?;
        if let Some(first) = self.stream.first(data, context)? {
            coding = coding.first_packet(&first.head(&self.stream.source)?);
        }
        Ok(AudioTrack {
            coding,
            skip: None,
            start: Box::new(move |_| Ok(start)),
            packets: Box::new(move |context| {
                self.stream.list(0, context)?.into_sound(None, context)
            }),
        })
    }
}
