//! MPEG-TS, MPEG-PS, FLV, ASF and Ogg. libavformat only splits them into packets: those are then
//! indexed, ordered and decoded as in any other container.

mod breaks;
pub(crate) mod framing;
mod scan;
mod spool;

use zt_audio::track::{Codec as AudioCodec, Time, Track as AudioCoding};
use zt_avcodec::{Container, Demuxer, Kind, Packet, Stream};
use zt_core::{Context, Error, Result, Source};

use self::scan::Scanner;
use crate::audio::{AudioTrack, unsupported_codec};
use crate::codec::Codec;
use crate::index::unless_damaged;
use crate::movie::Movie;
use crate::track::{Coding, Display, Lister, Timeline, VideoTrack};

/// How many packets opening passes in search of each sound's first.
const MAX_PACKETS_AHEAD: usize = 2048;

/// The sound that these containers hold, by FFmpeg's names.
const SOUND_CODECS: &str = "aac aac_latm ac3 adpcm_g726 adpcm_ima_wav adpcm_ms adpcm_swf amr_nb amr_wb \
    dts eac3 flac gsm_ms metasound mp1 mp2 mp3 nellymoser opus pcm_alaw pcm_bluray pcm_dvd pcm_f32le \
    pcm_mulaw pcm_s16be pcm_s16le pcm_s24le pcm_s32le pcm_u8 speex truehd vorbis wmalossless wmapro \
    wmav1 wmav2 wmavoice";

pub(crate) fn parse(source: &Source, container: Container, context: &Context) -> Result<Movie> {
    let mut demuxer = Demuxer::open(source, container, context)?;
    let streams = demuxer.streams().to_vec();
    Movie::check_track_count(streams.len())?;
    let first_packets = first_sounds(&mut demuxer, &streams)?;
    let mut movie = Movie::default();
    for (number, (stream, first)) in streams.into_iter().zip(first_packets).enumerate() {
        let scanner = Scanner { source: source.clone(), container, stream: number };
        let (numerator, denominator) = stream.time_base;
        let timeline = Timeline::new((numerator.into(), denominator.max(1).into()));
        let duration = stream.duration.map(|ticks| timeline.seconds(ticks));
        match stream.kind {
            Kind::Video => movie.video.push(Ok(video(stream, scanner, timeline, duration))),
            Kind::Audio => movie.audio.push(audio(stream, first, scanner, &timeline)),
            _ => continue,
        }
        movie.duration = movie.duration.into_iter().chain(duration).reduce(f64::max);
    }
    if movie.video.is_empty() && movie.audio.is_empty() {
        return Err(Error::damaged("no video or sound can be found in it"));
    }
    Ok(movie)
}

/// The first packet of each stream of sound, which alone tells some codecs' true rate and channels.
fn first_sounds(demuxer: &mut Demuxer, streams: &[Stream]) -> Result<Vec<Option<Packet>>> {
    let mut firsts: Vec<_> = streams.iter().map(|_| None).collect();
    let mut left = streams.iter().filter(|stream| stream.kind == Kind::Audio).count();
    for _ in 0..MAX_PACKETS_AHEAD {
        let packet = if left > 0 { unless_damaged(demuxer.read())?.flatten() } else { None };
        let Some(packet) = packet else { break };
        let number = packet.stream;
        if streams.get(number).is_some_and(|stream| stream.kind == Kind::Audio)
            && firsts[number].is_none()
        {
            firsts[number] = Some(packet);
            left -= 1;
        }
    }
    Ok(firsts)
}

fn video(
    stream: Stream,
    scanner: Scanner,
    timeline: Timeline,
    duration: Option<f64>,
) -> VideoTrack {
    let Stream { parameters, frame_rate, color, depth, .. } = stream;
    let coding = Coding {
        codec: Codec::from_name(&parameters.codec),
        config: parameters.extradata,
        width: parameters.width,
        height: parameters.height,
        variant: (parameters.tag, parameters.bits_per_sample as u16),
        depth,
        color: color.into(),
        stripped: Vec::new(),
    };
    VideoTrack {
        coding,
        lister: Lister::Scan(Box::new(move |context| scanner.video(context))),
        timeline,
        display: Display::default(),
        fps: frame_rate.map(|(frames, seconds)| f64::from(frames) / f64::from(seconds)),
        duration,
    }
}

fn audio(
    stream: Stream,
    first: Option<Packet>,
    scanner: Scanner,
    timeline: &Timeline,
) -> Result<AudioTrack> {
    let Stream { parameters, start, .. } = stream;
    let name = SOUND_CODECS.split_whitespace().find(|name| *name == parameters.codec);
    let codec = AudioCodec::named(name.ok_or_else(|| unsupported_codec(&parameters.codec))?);
    let mut coding = AudioCoding::new(codec, parameters.rate, parameters.channels as usize)
        .config(&parameters.extradata)
        .blocks(parameters.block_align, parameters.bits_per_sample, parameters.bit_rate);
    if let Some(first) = &first {
        coding = coding.first_packet(&first.bytes);
    }
    let start = timeline.seconds(first.and_then(|first| first.pts).or(start).unwrap_or(0));
    let tick = Time::new(timeline.tick.0, timeline.tick.1);
    Ok(AudioTrack {
        coding,
        skip: None,
        start: Box::new(move |_| Ok(start)),
        packets: Box::new(move |context| scanner.audio(tick, context)),
    })
}
