//! The codecs that containers hold.

#[cfg(feature = "m4a")]
mod aac;
#[cfg(feature = "m4a")]
mod aac_config;
pub(crate) mod ac3;
mod adpcm;
#[cfg(feature = "m4a")]
pub(crate) mod adts;
#[cfg(feature = "m4a")]
mod alac;
mod amr;
#[cfg(feature = "ogg")]
mod lewton;
mod libavcodec;
#[cfg(feature = "ogg")]
pub(crate) mod libopus;
#[cfg(feature = "ogg")]
mod opus;
pub(crate) mod pcm;
pub(crate) mod setup;
#[cfg(any(feature = "m4a", feature = "ogg"))]
mod symphonia;
#[cfg(feature = "ogg")]
pub(crate) mod vorbis;
#[cfg(feature = "ogg")]
mod vorbis_setup;

use std::sync::Arc;

use zt_core::{Error, Result};

use self::libavcodec::Libavcodec;
use self::setup::{Codec, Setup};
use crate::coder::{Coder, Packing};

/// Sets up a codec of packets, which PCM is not.
pub(crate) fn configure(setup: &Setup) -> Result<Arc<dyn Coder>> {
    match setup.codec {
        #[cfg(feature = "m4a")]
        Codec::Aac => aac::configure(setup),
        #[cfg(feature = "m4a")]
        Codec::Alac => Ok(Arc::new(alac::Alac::new(&setup.config)?)),
        #[cfg(feature = "flac")]
        Codec::Flac => Ok(Arc::new(crate::flac::FlacCoder::new(&setup.config)?)),
        #[cfg(feature = "mp3")]
        Codec::Mpeg => {
            let Setup { ref head, rate, channels, mixes, .. } = *setup;
            Ok(Arc::new(crate::mp3::Mpeg::new(head, rate, channels, mixes)?))
        }
        #[cfg(feature = "ogg")]
        Codec::Opus => Ok(Arc::new(opus::Opus::new(&setup.config)?)),
        #[cfg(feature = "ogg")]
        Codec::Vorbis => Ok(Arc::new(vorbis::Vorbis::new(&setup.config)?)),
        Codec::Other(name @ ("ac3" | "eac3")) => {
            Ok(Arc::new(Libavcodec::new(name, setup, Packing::Frames(ac3::FRAMING))?))
        }
        Codec::Other(name @ ("amr_nb" | "amr_wb")) => Ok(Arc::new(amr::Amr::new(name, setup)?)),
        Codec::Other(name) => match adpcm::Adpcm::new(name, setup)? {
            Some(adpcm) => Ok(Arc::new(adpcm)),
            None => Ok(Arc::new(Libavcodec::new(name, setup, libavcodec::packing(name, setup))?)),
        },
        codec => Err(missing_feature(codec)),
    }
}

fn missing_feature(codec: Codec) -> Error {
    let (name, feature) = match codec {
        Codec::Aac => ("AAC", "m4a"),
        Codec::Alac => ("ALAC", "m4a"),
        Codec::Flac => ("FLAC", "flac"),
        Codec::Mpeg => ("MPEG audio", "mp3"),
        Codec::Opus => ("Opus", "ogg"),
        Codec::Vorbis => ("Vorbis", "ogg"),
        Codec::Pcm(..) | Codec::Other(_) => return Error::invalid("PCM is not coded in packets"),
    };
    Error::unsupported(format!("{name} needs the \"{feature}\" feature"))
}
