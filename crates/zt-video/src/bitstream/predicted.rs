//! The one thing that is read from the packets of older codecs: whether a picture is predicted.
//!
//! Some writers call every packet a keyframe, and these decoders then predict from grey without a
//! word. Nothing else of them is parsed, so the container's word must do for the rest.

use zt_core::Result;

use super::bits::Bits;

/// Where a codec says that a picture is not intra.
#[derive(Clone, Copy, Debug)]
pub(super) enum TypeField {
    /// This many bits, after that many; all zeros for an intra picture.
    Fixed {
        offset: u32,
        len: u32,
    },
    H263,
    Sorenson,
    /// WMV 9, after this many bits (SMPTE 421M, section 7.1.1).
    Wmv3 {
        offset: u32,
        has_b_frames: bool,
    },
}

impl TypeField {
    /// `codec` is FFmpeg's name.
    pub(super) fn of(codec: &str, config: &[u8]) -> Option<Self> {
        Some(match (codec, config) {
            ("msmpeg4v1", _) => Self::Fixed { offset: 37, len: 2 },
            ("msmpeg4v2" | "msmpeg4v3" | "wmv1", _) => Self::Fixed { offset: 0, len: 2 },
            ("wmv2" | "vp6" | "vp6f", _) => Self::Fixed { offset: 0, len: 1 },
            ("vp6a", _) => Self::Fixed { offset: 24, len: 1 },
            ("theora", _) => Self::Fixed { offset: 1, len: 1 },
            ("h263" | "h263p", _) => Self::H263,
            ("flv1", _) => Self::Sorenson,
            // A frame count of two bits, and a bit each for range reduction and interpolation if
            // the sequence header turns them on (annex J.2).
            ("wmv3", &[_, _, _, flags, ..]) => Self::Wmv3 {
                offset: 2 + u32::from(flags >> 7) + u32::from(flags >> 1 & 1),
                has_b_frames: flags & 0x70 != 0,
            },
            _ => return None,
        })
    }

    pub(super) fn is_predicted(self, packet: &[u8]) -> Result<bool> {
        let bits = &mut Bits::new(packet);
        match self {
            Self::Fixed { offset, len } => Ok(bits.skip(offset)?.take(len)? != 0),
            // H.263, section 5.1. Source format 7 moves the type into an extension.
            Self::H263 if Bits::new(packet).skip(35)?.take(3)? != 7 => bits.skip(38)?.flag(),
            Self::H263 => {
                let options_len = if bits.skip(38)?.take(3)? == 1 { 18 } else { 0 };
                Ok(bits.skip(options_len)?.take(3)? != 0)
            }
            // Two of the size codes are followed by a width and a height.
            Self::Sorenson => {
                let size_len = [16, 32].get(bits.skip(30)?.take(3)? as usize).copied();
                Ok(bits.skip(size_len.unwrap_or(0))?.take(2)? != 0)
            }
            Self::Wmv3 { offset, has_b_frames } => {
                Ok(bits.skip(offset)?.flag()? || has_b_frames && !bits.flag()?)
            }
        }
    }
}
