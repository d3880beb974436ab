//! Reads what the codec's own headers say about each packet, without decoding it.
//!
//! Containers leave out or misstate which packets are keyframes, which make a frame, and the
//! order in which frames are shown. The bitstream does not.

mod bits;
pub(crate) mod h264;
mod hevc;
pub(crate) mod mpeg;
pub(crate) mod nal;
mod vpx;

use zt_core::{Error, Result};

use self::h264::H264;
use self::hevc::Hevc;
use self::mpeg::Mpeg;
use self::nal::Framing;
use crate::codec::Codec;
use crate::track::{Coding, Packet};

/// Whether decoding can start at a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    No,
    /// It needs no other picture, but nothing says that later ones need none from before it.
    FirstOnly,
    /// Yes, except for leading frames: those that follow it but are shown before it.
    Open,
    Closed,
    /// The codec's headers are not parsed here, so the container's word must do.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// Whether the packet makes a frame.
    pub(crate) shows: bool,
    pub(crate) access: Access,
    /// Whether no other packet depends on it.
    pub(crate) is_disposable: bool,
    /// Whether a reference frame is missing between the last packet parsed and this one.
    pub(crate) follows_gap: bool,
    /// Sorts the packets of one parser into the order in which they are shown.
    pub(crate) order: (u64, i64),
}

impl Header {
    const HIDDEN: Self = Self {
        shows: false,
        access: Access::No,
        is_disposable: false,
        follows_gap: false,
        order: (0, 0),
    };
}

/// How much of a packet is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Head,
    Whole,
}

fn no_picture() -> Error {
    Error::damaged("a packet holds no picture")
}

#[derive(Clone, Debug)]
enum Syntax {
    H264(Framing, H264),
    Hevc(Framing, Hevc),
    Mpeg(Mpeg),
    Vp8,
    Vp9,
    Jpeg,
    Opaque,
}

/// Parses packets in decoding order, from any keyframe on.
#[derive(Clone, Debug)]
pub(crate) struct Parser {
    syntax: Syntax,
    prelude: Vec<u8>,
}

impl Parser {
    pub(crate) fn new(coding: &Coding) -> Result<Self> {
        let bare = |syntax| Self { syntax, prelude: Vec::new() };
        let syntax = match coding.codec {
            Codec::H264 | Codec::Hevc => {
                let (framing, sets) = Framing::of(coding)?;
                let mut parser = bare(match coding.codec {
                    Codec::H264 => Syntax::H264(framing, H264::default()),
                    _ => Syntax::Hevc(framing, Hevc::default()),
                });
                return parser.store(&sets).map(|()| parser);
            }
            Codec::Mpeg4 | Codec::Mpeg2 => {
                let mut parser = bare(Syntax::Mpeg(Mpeg::new(coding.codec == Codec::Mpeg4)));
                return parser.learn(&coding.config).map(|()| parser);
            }
            Codec::Vp8 => Syntax::Vp8,
            Codec::Vp9 => Syntax::Vp9,
            Codec::Jpeg => Syntax::Jpeg,
            Codec::Other(_) | Codec::Unknown(_) => Syntax::Opaque,
        };
        Ok(Self { syntax, prelude: coding.config.clone() })
    }

    /// Takes in the parameters of the first packet, which a stream need not repeat.
    pub(crate) fn learn(&mut self, packet: &[u8]) -> Result<()> {
        match &mut self.syntax {
            Syntax::H264(framing, _) | Syntax::Hevc(framing, _) => {
                let units = framing.units(packet, Extent::Whole)?;
                self.store(&units)?;
            }
            Syntax::Mpeg(mpeg) => self.prelude.extend_from_slice(mpeg.store(packet)?),
            _ => {}
        }
        Ok(())
    }

    fn store(&mut self, units: &[&[u8]]) -> Result<()> {
        for unit in units {
            let is_kept = match &mut self.syntax {
                Syntax::H264(_, h264) => h264.store(unit)?,
                Syntax::Hevc(_, hevc) => hevc.store(unit)?,
                _ => false,
            };
            if is_kept {
                nal::append(&mut self.prelude, unit);
            }
        }
        Ok(())
    }

    /// What a decoder must see before its first packet. NAL units come with start codes.
    pub(crate) fn prelude(&self) -> &[u8] {
        &self.prelude
    }

    /// How packets hold NAL units, if the codec has them.
    pub(crate) fn framing(&self) -> Option<Framing> {
        match self.syntax {
            Syntax::H264(framing, _) | Syntax::Hevc(framing, _) => Some(framing),
            _ => None,
        }
    }

    /// The width and height of a frame. The bitstream outranks the container.
    pub(crate) fn size(&self, coding: &Coding) -> (u32, u32) {
        let container = (coding.width, coding.height);
        let own = match &self.syntax {
            Syntax::H264(_, h264) => {
                h264.parameters.sequences().next().map(|sps| sps.size(container))
            }
            Syntax::Hevc(_, hevc) => hevc.size(),
            Syntax::Mpeg(mpeg) => mpeg.size,
            _ => None,
        };
        own.unwrap_or(container)
    }

    /// Whether [`Header::order`] may differ from decoding order.
    pub(crate) fn may_reorder(&self) -> bool {
        match &self.syntax {
            Syntax::H264(_, h264) => h264.parameters.sequences().any(|sps| sps.may_reorder()),
            Syntax::Hevc(_, hevc) => hevc.may_reorder(),
            Syntax::Mpeg(_) => true,
            _ => false,
        }
    }

    /// Whether even a well-made container may list packets that make no frame.
    pub(crate) fn may_hide(&self, packets: &[Packet]) -> bool {
        /// An MPEG-4 picture that is not coded is no longer than this.
        const BARE_HEADER: u32 = 16;
        match &self.syntax {
            Syntax::H264(_, h264) => h264.parameters.sequences().any(|sps| sps.is_interlaced),
            Syntax::Mpeg(_) => packets.iter().any(|packet| packet.len <= BARE_HEADER),
            Syntax::Vp8 => true,
            _ => false,
        }
    }

    /// Whether the start of a packet can tell all that an index needs: one of an interlaced stream
    /// may end with a second field.
    pub(crate) fn reads_heads(&self) -> bool {
        !matches!(self.syntax, Syntax::H264(..)) || !self.may_hide(&[])
    }

    /// Parses the next packet. With only its head, a packet that seems damaged or to make no frame
    /// must be given again whole.
    pub(crate) fn parse(&mut self, packet: &[u8], extent: Extent) -> Result<Header> {
        let shown = Header { shows: true, ..Header::HIDDEN };
        match &mut self.syntax {
            Syntax::H264(framing, h264) => h264.parse(&framing.units(packet, extent)?, extent),
            Syntax::Hevc(framing, hevc) => hevc.parse(&framing.units(packet, extent)?, extent),
            Syntax::Mpeg(mpeg) => mpeg.parse(packet),
            Syntax::Vp8 => vpx::vp8(packet),
            Syntax::Vp9 => vpx::vp9(packet),
            Syntax::Jpeg => Ok(Header { access: Access::Closed, is_disposable: true, ..shown }),
            Syntax::Opaque => Ok(Header { access: Access::Unknown, ..shown }),
        }
    }
}
