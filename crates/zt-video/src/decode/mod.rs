//! The decoders, which are all that differs between builds.

mod backend;
#[cfg(feature = "h264")]
mod builtin;
#[cfg(feature = "mjpeg")]
mod jpeg;
mod libavcodec;

use zt_core::{Error, Result};

pub(crate) use self::backend::{Backend, Decoded, Pixels, Raster};
use crate::bitstream::Parser;
use crate::codec::Codec;
use crate::track::Coding;

/// Opens a decoder.
pub(crate) type Opener<'a> = Box<dyn Fn() -> Box<dyn Backend> + Sync + 'a>;

fn uses_libavcodec(coding: &Coding, builtin_only: bool) -> bool {
    // Motion JPEG never does, as libavcodec rounds differently: a feature must not change a value.
    zt_avcodec::IS_ENABLED
        && !builtin_only
        && !matches!(coding.codec, Codec::Jpeg | Codec::Unknown(_))
}

/// Fails if the headers show that this build cannot decode the track.
pub(crate) fn check(coding: &Coding, parser: &Parser, builtin_only: bool) -> Result<()> {
    if uses_libavcodec(coding, builtin_only) {
        return zt_avcodec::check_decoder(coding.codec.name(), &coding.codec.title());
    }
    built_in(coding, parser).map(drop)
}

pub(crate) fn open(
    coding: &Coding,
    parser: &Parser,
    builtin_only: bool,
) -> Result<Box<dyn Backend>> {
    if uses_libavcodec(coding, builtin_only) {
        return Ok(Box::new(libavcodec::Libavcodec::open(coding, parser)?));
    }
    built_in(coding, parser).map(|open| open())
}

fn built_in<'a>(coding: &'a Coding, parser: &'a Parser) -> Result<Opener<'a>> {
    let lacking = |feature| {
        Error::unsupported(format!("{} needs the \"{feature}\" feature", coding.codec.title()))
    };
    match (&coding.codec, parser.framing()) {
        #[cfg(feature = "mjpeg")]
        (Codec::Jpeg, _) => Ok(Box::new(|| Box::new(jpeg::Jpeg::default()))),
        #[cfg(feature = "h264")]
        (Codec::H264, Some(framing)) => {
            builtin::check(parser)?;
            Ok(Box::new(move || Box::new(builtin::H264::new(coding, framing, parser.prelude()))))
        }
        (codec, _) if matches!(codec, Codec::H264 | Codec::Jpeg) => Err(lacking(codec.name())),
        (Codec::Unknown(tag), _) => Err(Error::unsupported(format!(
            "there is no decoder for video of type `{tag}`; re-encode it"
        ))),
        (codec, _) => Err(zt_avcodec::refusal(codec.title())),
    }
}

/// A second decoder that finds damage which the one that [`open`] chooses would miss.
pub(crate) fn checker<'a>(
    coding: &'a Coding,
    parser: &'a Parser,
    builtin_only: bool,
) -> Option<Opener<'a>> {
    match (&coding.codec, parser.framing()) {
        _ if uses_libavcodec(coding, builtin_only) => None,
        #[cfg(feature = "h264")]
        (Codec::H264, Some(framing)) => Some(Box::new(move || {
            Box::new(builtin::H264::new(coding, framing, parser.prelude()).with_spare_row())
        })),
        _ => None,
    }
}
