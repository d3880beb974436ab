//! Ogg with Theora: the video through libavformat, and the sound as in any other Ogg file.

use zt_avcodec::Container;
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, ErrorKind, Format, Result, Source};

use crate::audio::starting_at;
use crate::libavformat;
use crate::movie::Movie;
use crate::options::Options;

/// The first packet of each stream. A file starts with all of them, each on a page of its own
/// (RFC 3533, section 4).
fn first_packets(mut head: &[u8]) -> impl Iterator<Item = &[u8]> {
    const BEGINS_STREAM: u8 = 2;
    std::iter::from_fn(move || {
        let (header, rest) = head.split_first_chunk::<27>()?;
        let (lens, rest) = rest.split_at_checked(header[26].into())?;
        let (packet, rest) =
            rest.split_at_checked(lens.iter().map(|&len| usize::from(len)).sum())?;
        head = rest;
        (header.starts_with(b"OggS") && header[5] & BEGINS_STREAM != 0).then_some(packet)
    })
}

/// The seconds that Opus drops from its first packet on (RFC 7845, section 5.1).
fn pre_skip(header: &[u8]) -> f64 {
    match header.strip_prefix(b"OpusHead") {
        Some(&[_, _, low, high, ..]) => f64::from(u16::from_le_bytes([low, high])) / 48_000.0,
        _ => 0.0,
    }
}

pub(crate) fn sniff(head: &[u8]) -> Confidence {
    Confidence::Certain.when(first_packets(head).any(|packet| packet.starts_with(b"\x80theora")))
}

pub(crate) fn open(source: &Source, options: &Options, context: &Context) -> Result<Archive> {
    let mut movie = match libavformat::parse(source, Container::Ogg, context) {
        Ok(movie) => movie,
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            Movie { video: vec![Err(error)], ..Movie::default() }
        }
        Err(error) => return Err(error),
    };
    let first_time = match std::mem::take(&mut movie.audio).first() {
        Some(Ok(track)) => (track.start)(context)?,
        _ => 0.0,
    };
    let mut archive = movie.into_archive(source, options, context)?;
    let head = source.bytes(0, source.size().min(64 << 10))?;
    let codecs: [&[u8]; 4] = [b"\x01vorbis", b"OpusHead", b"\x7fFLAC", b"Speex   "];
    let is_sound = |packet: &&[u8]| codecs.iter().any(|codec| packet.starts_with(codec));
    if let Some(header) = first_packets(&head).find(is_sound) {
        // Samples before granule position 0 are dropped.
        let start = (first_time + pre_skip(header)).max(0.0);
        archive.push(starting_at(start, options.sampling, |sampling| {
            let sound = zt_audio::Ogg::new().sampling(sampling).parse(source, context);
            let entry = sound.and_then(|sound| sound.entry("audio").cloned());
            entry.unwrap_or_else(|error| Entry::unreadable("audio", error))
        }))?;
        if !options.concern_frames() {
            archive.set_primary("audio");
        }
    }
    Ok(archive)
}
