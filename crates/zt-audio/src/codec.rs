//! For containers with demuxers of their own, such as movies: a [`Track`] becomes an [`Entry`].
#![allow(dead_code)]

use zt_core::{ByteOrder, Context, Entry, Error, Result, Source};

use crate::Sampling;

/// How a track's samples are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// AAC. The configuration is the AudioSpecificConfig.
    Aac,
    /// Apple Lossless. The configuration is the magic cookie, with or without its box header.
    Alac,
    /// FLAC. The configuration is the metadata blocks, with or without `fLaC` before them.
    Flac,
    /// MPEG audio of layer I, II or III. Packets need not begin and end with frames.
    Mpeg,
    /// Opus. The configuration is the `OpusHead` packet, or the body of a `dOps` box.
    Opus,
    /// Interleaved samples. Packets need not begin and end with them.
    Pcm(Pcm, ByteOrder),
    /// Vorbis. The configuration is the three header packets, in Xiph lacing.
    Vorbis,
}

/// How one uncompressed sample is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pcm {
    /// 8 bits, with silence at 128.
    U8,
    /// 8 bits, signed.
    I8,
    /// 16 bits, signed.
    I16,
    /// 24 bits in three bytes, signed.
    I24,
    /// 32 bits, signed.
    I32,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// G.711 A-law.
    ALaw,
    /// G.711 mu-law.
    MuLaw,
}

/// A length of time, in a container's own unit.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    ticks: u64,
    per_second: u64,
}

impl Time {
    /// `ticks`, of which `per_second` make a second. It is rounded to the nearest sample.
    pub const fn new(ticks: u64, per_second: u64) -> Self {
        Self { ticks, per_second }
    }
}

/// Where a track's packets lie, in decoding order.
#[derive(Debug, Default)]
pub struct Packets {
    spans: Vec<(u64, u32)>,
    padding: Option<Time>,
    length: Option<Time>,
}

impl Packets {
    /// No packets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the packet of `len` bytes at `offset` of the track's source.
    pub fn push(&mut self, offset: u64, len: u32) {
        self.spans.push((offset, len));
    }

    /// Drops `padding` from the end of the decoded samples.
    pub fn set_padding(&mut self, padding: Time) {
        self.padding = Some(padding);
    }

    /// Keeps no more than `length` of the samples after those that are skipped.
    pub fn set_length(&mut self, length: Time) {
        self.length = Some(length);
    }
}

/// An audio track of a container.
#[derive(Debug)]
pub struct Track {
    codec: Codec,
    rate: u32,
    channels: usize,
    config: Vec<u8>,
    skip: Option<Time>,
}

impl Track {
    /// A track as its container describes it. The codec's own headers outrank `rate` and `channels`.
    pub fn new(codec: Codec, rate: u32, channels: usize) -> Self {
        Self { codec, rate, channels, config: Vec::new(), skip: None }
    }

    /// Sets the configuration that the [`Codec`] needs.
    #[must_use]
    pub fn config(self, config: &[u8]) -> Self {
        Self { config: config.to_vec(), ..self }
    }

    /// Drops `skip` from the start of the decoded samples. By default that is Opus's own
    /// pre-skip, and nothing for other codecs.
    #[must_use]
    pub fn skip(self, skip: Time) -> Self {
        Self { skip: Some(skip), ..self }
    }

    /// The track as a `(samples, channels)` entry of `float32`, which is unreadable if the codec
    /// or its configuration is. `packets` is called when a length or samples are first needed.
    pub fn into_entry(
        self,
        name: &str,
        source: &Source,
        sampling: Sampling,
        packets: impl Fn(&Context) -> Result<Packets> + Send + Sync + 'static,
    ) -> Entry {
        let _ = (source, sampling, packets);
        Entry::unreadable(name, Error::unsupported("no audio codec is built in"))
    }
}
