//! What every container says about a video track.

use zt_core::{Context, Result, Source};

use crate::codec::Codec;
use crate::color::ColorTags;

/// One coded frame, as a container lists it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) offset: u64,
    pub(crate) len: u32,
    /// The presentation time in ticks, before edits.
    pub(crate) time: i64,
    /// Whether the container claims that decoding can start here.
    pub(crate) is_key: bool,
}

/// Checks that an index of `count` packets fits the limit on headers.
pub(crate) fn check_packet_count(count: usize, context: &Context) -> Result<()> {
    context.limits().check_header_bytes((count as u64).saturating_mul(size_of::<Packet>() as u64))
}

/// Lists a track's packets in decoding order.
pub(crate) type Scan = Box<dyn Fn(&Context) -> Result<Vec<Packet>> + Send + Sync>;

/// Where a track's packets come from.
pub(crate) enum Listing {
    /// The headers held them.
    Table(Vec<Packet>),
    /// Finding them takes a pass over the file.
    Scan(Scan),
}

/// A part of a track that is shown, in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edit {
    pub(crate) start: i64,
    pub(crate) end: i64,
    /// When its start is presented.
    pub(crate) shown_at: i64,
}

/// How packets' times become timestamps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    /// The seconds in a tick, as a numerator and a denominator that is not zero.
    pub(crate) tick: (u64, u64),
    /// With no edits, every frame is shown.
    pub(crate) edits: Vec<Edit>,
}

impl Timeline {
    pub(crate) fn seconds(&self, ticks: i64) -> f64 {
        ticks as f64 * self.tick.0 as f64 / self.tick.1 as f64
    }
}

/// What a decoder must know besides the packets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coding {
    pub(crate) codec: Codec,
    /// The codec's own header, such as the body of an `avcC` box.
    pub(crate) config: Vec<u8>,
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Older codecs need the container's tag and bits a pixel to tell their variants apart.
    #[cfg_attr(not(feature = "ffmpeg"), allow(dead_code))]
    pub(crate) variant: ([u8; 4], u16),
    pub(crate) color: ColorTags,
    /// Bytes that the container took off the front of every packet.
    pub(crate) stripped: Vec<u8>,
}

impl Coding {
    /// Replaces `bytes` with the packet, or with only `most` bytes of it.
    pub(crate) fn read_packet(
        &self,
        source: &Source,
        packet: &Packet,
        most: u32,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let stored = source.slice(packet.offset, packet.len.min(most).into())?;
        bytes.clone_from(&self.stripped);
        bytes.resize(self.stripped.len() + stored.size() as usize, 0);
        stored.read_at(0, &mut bytes[self.stripped.len()..])
    }
}

pub(crate) struct VideoTrack {
    pub(crate) coding: Coding,
    pub(crate) listing: Listing,
    pub(crate) timeline: Timeline,
    /// How to turn frames upright, as an EXIF orientation.
    pub(crate) orientation: u8,
    /// A pixel's width over its height.
    pub(crate) pixel_aspect: Option<f64>,
    pub(crate) fps: Option<f64>,
    pub(crate) duration: Option<f64>,
}
