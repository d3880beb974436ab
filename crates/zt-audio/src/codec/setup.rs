//! What a container knows of how a track is coded.

use zt_core::ByteOrder;

use super::pcm::Pcm;
use crate::coder::Packing;

/// How a track's samples are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// AAC. The configuration is the AudioSpecificConfig, or empty for AAC-LC and for packets
    /// with ADTS headers.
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
    /// Any other, by libavcodec's name and with its extradata. [`named`](Self::named) makes one.
    Other(&'static str),
}

impl Codec {
    /// The codec that libavcodec calls `name`, such as `mp3`, `pcm_s16le` or `ac3`. Those with a
    /// variant of their own, and IMA's and Microsoft's ADPCM, are decoded without libavcodec.
    pub fn named(name: &'static str) -> Self {
        match name {
            "aac" => Self::Aac,
            "alac" => Self::Alac,
            "flac" => Self::Flac,
            "mp1" | "mp2" | "mp3" => Self::Mpeg,
            "opus" => Self::Opus,
            "vorbis" => Self::Vorbis,
            _ => name.strip_prefix("pcm_").and_then(pcm_named).unwrap_or(Self::Other(name)),
        }
    }
}

fn pcm_named(name: &str) -> Option<Codec> {
    let (kind, order) = match name.strip_suffix("be") {
        Some(kind) => (kind, ByteOrder::Big),
        None => (name.strip_suffix("le").unwrap_or(name), ByteOrder::Little),
    };
    let pcm = match kind {
        "u8" => Pcm::U8,
        "s8" => Pcm::I8,
        "s16" => Pcm::I16,
        "s24" => Pcm::I24,
        "s32" => Pcm::I32,
        "s64" => Pcm::I64,
        "f32" => Pcm::F32,
        "f64" => Pcm::F64,
        "alaw" => Pcm::ALaw,
        "mulaw" => Pcm::MuLaw,
        _ => return None,
    };
    Some(Codec::Pcm(pcm, order))
}

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) codec: Codec,
    pub(crate) rate: u32,
    pub(crate) channels: usize,
    pub(crate) config: Vec<u8>,
    /// The bytes in a block, the bits in a coded sample, and the bits in a second; 0 if unknown.
    pub(crate) block_len: u32,
    pub(crate) bits: u32,
    pub(crate) bit_rate: u64,
    /// The first packet, or the first bytes of a stream that is not in packets.
    pub(crate) head: Vec<u8>,
    /// Whether only the mean of the channels is wanted, which a decoder may then give.
    pub(crate) mixes: bool,
}

impl Setup {
    pub(crate) fn new(codec: Codec, rate: u32, channels: usize) -> Self {
        let (config, head) = (Vec::new(), Vec::new());
        Self {
            codec,
            rate,
            channels,
            config,
            block_len: 0,
            bits: 0,
            bit_rate: 0,
            head,
            mixes: false,
        }
    }

    /// The first packet as a decoder takes it, if the head holds one.
    pub(crate) fn first_packet(&self, packing: Packing) -> Option<&[u8]> {
        let head = &self.head[..];
        match packing {
            Packing::Listed => Some(head).filter(|head| !head.is_empty()),
            Packing::Blocks(len) => head.get(..len as usize),
            Packing::Frames(framing) => {
                let starts = |&start: &usize| framing.run_at(&head[start..]).is_some();
                let start = (framing.parse)(head).map(|_| 0);
                let head = &head[start.or_else(|| (0..head.len()).find(starts))?..];
                let mut len = (framing.parse)(head)?.len as usize;
                while let Some(added) = head.get(len..).and_then(framing.parse)
                    && added.samples == 0
                {
                    len += added.len as usize;
                }
                head.get(..len)
            }
        }
    }
}
