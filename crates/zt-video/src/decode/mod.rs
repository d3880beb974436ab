//! The decoders, which are all that differs between builds.

mod builtin;
mod jpeg;
#[cfg(feature = "ffmpeg")]
#[allow(unsafe_code)]
mod libavcodec;

use zt_core::{Context, Error, Result};

use crate::bitstream::Parser;
use crate::codec::Codec;
use crate::color::ColorTags;
use crate::track::Coding;

/// A frame that has not been converted yet.
pub(crate) trait Picture: Send {
    /// The width and height.
    fn size(&self) -> (usize, usize);

    /// Fills `rgb`, which is of that size. `container` counts where the bitstream says nothing.
    fn write_rgb(&self, container: ColorTags, rgb: &mut [u8], context: &Context) -> Result<()>;
}

pub(crate) struct Decoded {
    /// The number that its packet was sent with.
    pub(crate) packet: usize,
    pub(crate) picture: Box<dyn Picture>,
    /// False if the decoder left out or made up any of it.
    pub(crate) is_whole: bool,
}

/// Turns packets into pictures, which may come out in any order.
pub(crate) trait Backend: Send {
    /// Forgets all packets, so that a keyframe can follow. It comes before the first packet too.
    fn restart(&mut self) -> Result<()>;

    /// Decodes a packet, which the container may call a keyframe. Every picture must have been
    /// received first.
    fn send(&mut self, packet: usize, bytes: &[u8], is_key: bool) -> Result<()>;

    /// Releases the pictures held back for reordering. Only a restart may follow.
    fn drain(&mut self) -> Result<()> {
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Decoded>>;
}

/// Chooses a decoder. Motion JPEG never goes to libavcodec, whose rounding differs: a feature
/// must not change a value.
pub(crate) fn open(
    coding: &Coding,
    parser: &Parser,
    builtin_only: bool,
) -> Result<Box<dyn Backend>> {
    match (&coding.codec, parser.framing()) {
        (Codec::Jpeg, _) => Ok(Box::new(jpeg::Jpeg::default())),
        (Codec::Unknown(tag), _) => Err(Error::unsupported(format!(
            "there is no decoder for video of type `{tag}`; re-encode it"
        ))),
        #[cfg(feature = "ffmpeg")]
        _ if !builtin_only => Ok(Box::new(libavcodec::Libavcodec::open(coding, parser)?)),
        (Codec::H264, Some(framing)) => {
            Ok(Box::new(builtin::H264::new(coding, framing, parser.prelude())))
        }
        (codec, _) => {
            let _ = builtin_only;
            Err(needs_ffmpeg(&codec.title()))
        }
    }
}

/// A second decoder that finds damage which the one that [`open`] chooses would miss.
pub(crate) fn open_checker(
    coding: &Coding,
    parser: &Parser,
    builtin_only: bool,
) -> Option<Box<dyn Backend>> {
    let is_builtin = coding.codec == Codec::H264 && (builtin_only || !cfg!(feature = "ffmpeg"));
    let framing = parser.framing().filter(|_| is_builtin)?;
    Some(Box::new(builtin::H264::new(coding, framing, parser.prelude()).with_spare_row()))
}

fn needs_ffmpeg(what: &str) -> Error {
    Error::unsupported(format!("{what} needs the \"ffmpeg\" feature"))
}
