//! What every container says about a video track.

use zt_core::{Context, Result};

use crate::codec::Codec;
use crate::color::ColorTags;
use crate::listing::Listing;

/// Where a track's packets come from.
pub(crate) enum Lister {
    /// The headers held them.
    Table(Listing),
    /// Finding them takes a pass over the file.
    Scan(Scan),
}

pub(crate) type Scan = Box<dyn Fn(&Context) -> Result<Listing> + Send + Sync>;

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
    /// Whether a frame whose time has been passed is one that was sent twice, as where the
    /// fragments of a stream overlap.
    pub(crate) may_overlap: bool,
}

impl Timeline {
    pub(crate) fn new(tick: (u64, u64)) -> Self {
        Self { tick, ..Self::default() }
    }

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
    pub(crate) variant: ([u8; 4], u16),
    /// The bits of a sample, if the container tells.
    pub(crate) depth: Option<u32>,
    pub(crate) color: ColorTags,
    /// Bytes that the container took off the front of every packet.
    pub(crate) stripped: Vec<u8>,
}

/// How a container would have frames shown. None of it is applied unless the caller asks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Display {
    /// How to turn frames upright, as an EXIF orientation.
    pub(crate) orientation: u8,
    /// A pixel's width over its height.
    pub(crate) pixel_aspect: Option<f64>,
    /// The top, left, height and width of the part to show.
    pub(crate) crop: Option<[u32; 4]>,
}

impl Default for Display {
    fn default() -> Self {
        Self { orientation: 1, pixel_aspect: None, crop: None }
    }
}

pub(crate) struct VideoTrack {
    pub(crate) coding: Coding,
    pub(crate) lister: Lister,
    pub(crate) timeline: Timeline,
    pub(crate) display: Display,
    pub(crate) fps: Option<f64>,
    pub(crate) duration: Option<f64>,
}
