//! Reads what the codec's own headers say about each packet, without decoding it.
//!
//! Containers leave out or misstate which packets are keyframes, which make a frame, and the
//! order in which frames are shown. The bitstream does not.

mod av1;
mod bits;
pub(crate) mod h264;
mod header;
mod hevc;
pub(crate) mod mpeg;
pub(crate) mod nal;
mod predicted;
pub(crate) mod vpx;

use memchr::memmem;
use zt_core::Result;

use self::av1::Av1;
use self::h264::H264;
pub(crate) use self::header::{Access, Extent, Header, ShowOrder};
use self::hevc::Hevc;
use self::mpeg::Mpeg;
use self::nal::Framing;
use self::predicted::TypeField;
use crate::codec::Codec;
use crate::color::ColorTags;
use crate::listing::Packet;
use crate::track::Coding;

#[derive(Clone, Debug)]
enum Syntax {
    H264(Framing, H264),
    Hevc(Framing, Hevc),
    Mpeg(Mpeg),
    Vp8,
    Vp9,
    Av1(Av1),
    Jpeg,
    Opaque(Option<TypeField>),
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
            Codec::Other("av1") => Syntax::Av1(Av1::default()),
            Codec::Other(_) | Codec::Unknown(_) => {
                Syntax::Opaque(TypeField::of(coding.codec.name(), &coding.config))
            }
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
            Syntax::Av1(av1) => drop(av1.shared_len(packet)),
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
            Syntax::H264(_, h264) => h264.parameters.sequences().any(|sps| sps.reorder_depth() > 0),
            Syntax::Hevc(_, hevc) => hevc.reorder_depth() > 0,
            Syntax::Mpeg(_) => true,
            _ => false,
        }
    }

    /// The bits of a sample, and the colours, as far as the codec's header tells.
    pub(crate) fn samples(&self) -> (Option<u32>, ColorTags) {
        let stated = match &self.syntax {
            Syntax::H264(_, h264) => {
                h264.parameters.sequences().next().map(|sps| (sps.depth, sps.color))
            }
            Syntax::Hevc(_, hevc) => hevc.samples(),
            _ => None,
        };
        (stated.map(|(depth, _)| depth), stated.map(|(_, color)| color).unwrap_or_default())
    }

    /// The parameter sets of an H.264 stream.
    #[cfg(feature = "h264")]
    pub(crate) fn h264_parameters(&self) -> Option<&h264::parameters::Parameters> {
        let Syntax::H264(_, h264) = &self.syntax else { return None };
        Some(&h264.parameters)
    }

    /// Of the frames that end a stream which was cut, `sorted` as they are shown, how many of the
    /// last may have lost one that is shown before them.
    pub(crate) fn unsure(&self, sorted: &[ShowOrder]) -> usize {
        // A frame is overtaken by at most `depth` that were coded before it (H.264, section E.2.1),
        // and H.264 usually counts two for a frame.
        let (depth, usual_step) = match &self.syntax {
            Syntax::H264(_, h264) => {
                (h264.parameters.sequences().map(|sps| sps.reorder_depth()).max().unwrap_or(0), 2)
            }
            Syntax::Hevc(_, hevc) => (hevc.reorder_depth(), 1),
            // B pictures follow the anchor that they are shown before, and nothing says how many.
            Syntax::Mpeg(mpeg) => return usize::from(!mpeg.is_low_delay).min(sorted.len()),
            _ => return 0,
        };
        // All that precedes a new start of the count is complete.
        let period = sorted.chunk_by(|a, b| a.0 == b.0).next_back().unwrap_or_default();
        let steps = || period.windows(2).map(|pair| pair[1].1.abs_diff(pair[0].1));
        let step = steps().fold(usual_step, u64::min);
        let mut last_steps = steps().rev().zip(1..depth as usize + 1);
        last_steps.rfind(|&(own, _)| own > step).map_or(0, |(_, count)| count)
    }

    /// Whether the order of frames is beyond what is parsed of this codec.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self.syntax, Syntax::Av1(_) | Syntax::Opaque(_))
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
        // A hole that takes a slice's start code leaves what looks like parameters alone.
        let unless_holed =
            |header: Header| match header.shows || memmem::find(packet, &[0; 16]).is_none() {
                true => Ok(header),
                false => Err(header::no_picture()),
            };
        match &mut self.syntax {
            Syntax::H264(framing, h264) => {
                unless_holed(h264.parse(&framing.units(packet, extent)?, extent)?)
            }
            Syntax::Hevc(framing, hevc) => {
                unless_holed(hevc.parse(&framing.units(packet, extent)?, extent)?)
            }
            Syntax::Mpeg(mpeg) => mpeg.parse(packet),
            Syntax::Vp8 => vpx::vp8(packet),
            Syntax::Vp9 => vpx::vp9(packet),
            Syntax::Av1(av1) => {
                let shared_len = av1.shared_len(packet);
                let is_disposable = shared_len == Some(0);
                Ok(Header { access: Access::Unknown, is_disposable, shared_len, ..shown })
            }
            Syntax::Jpeg => Ok(Header { access: Access::Closed, is_disposable: true, ..shown }),
            Syntax::Opaque(field) => {
                let is_predicted =
                    field.is_some_and(|field| matches!(field.is_predicted(packet), Ok(true)));
                Ok(Header {
                    access: if is_predicted { Access::No } else { Access::Unknown },
                    ..shown
                })
            }
        }
    }
}
