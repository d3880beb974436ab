//! AVI movies, with the OpenDML extensions.

mod chunks;
pub(crate) mod streams;

use zt_audio::codec::Packets;
use zt_core::codec::Confidence;
use zt_core::codec::Fields;
use zt_core::{Context, Error, Result, Source};

use self::chunks::{Chunk, Layout, Stream};
use crate::audio::AudioTrack;
use crate::codec::Codec;
use crate::movie::Movie;
use crate::track::{Listing, Timeline, VideoTrack};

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
    let mut headers = list(riff, b"hdrl")?;
    let (mut movie, mut number) = (Movie::default(), 0);
    while let Some(chunk) = Chunk::next(&mut reader, &mut headers)? {
        if &chunk.id == b"strl" && number < MAX_STREAMS {
            let header = StreamHeader::read(source, &chunk, number, context)?;
            match &header.kind {
                b"vids" => movie.video.push(header.video()),
                b"auds" => movie.audio.push(header.audio()),
                _ => {}
            }
            number += 1;
        }
    }
    let source = source.clone();
    movie.check = Some(Box::new(move |context| Layout::read(&source, context).map(|_| false)));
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
        Ok(Self {
            kind,
            timeline: Timeline { tick, edits: Vec::new() },
            start,
            len,
            format,
            stream,
        })
    }

    fn video(self) -> Result<VideoTrack> {
        let Self { timeline, start, len, format, mut stream, .. } = self;
        let coding = streams::video_coding(&format)?;
        stream.marks_keyframes = !matches!(coding.codec, Codec::Other(_));
        let scan = move |context: &Context| {
            let mut packets = stream.packets(context)?;
            packets.iter_mut().for_each(|packet| packet.time += i64::from(start));
            Ok(packets)
        };
        Ok(VideoTrack {
            coding,
            listing: Listing::Scan(Box::new(scan)),
            orientation: 1,
            pixel_aspect: None,
            fps: Some(timeline.tick.1 as f64 / timeline.tick.0 as f64),
            duration: Some(timeline.seconds(len.into())),
            timeline,
        })
    }

    fn audio(self) -> Result<AudioTrack> {
        let start = self.timeline.seconds(self.start.into());
        Ok(AudioTrack {
            coding: streams::audio_coding(&self.format)?,
            skip: None,
            start: Box::new(move |_| Ok(start)),
            packets: Box::new(move |context| {
                let mut packets = Packets::new();
                for packet in self.stream.packets(context)?.iter().filter(|packet| packet.len > 0) {
                    packets.push(packet.offset, packet.len);
                }
                Ok(packets)
            }),
        })
    }
}
