//! For containers with demuxers of their own, such as movies: a [`Track`] becomes an
//! [`Entry`](zt_core::Entry).
//!
//! ```
//! use zt_audio::Sampling;
//! use zt_audio::codec::{Codec, Packets, Pcm, Track};
//! use zt_audio::zt_core::{ByteOrder, Source};
//!
//! let movie = Source::from_bytes(b"video\x00\x40video\x00\xc0".to_vec());
//! let track = Track::new(Codec::Pcm(Pcm::I16, ByteOrder::Little), 8_000, 1);
//! let audio = track.into_entry("audio", &movie, Sampling::new(), |_| {
//!     let mut packets = Packets::new();
//!     packets.push(5, 2);
//!     packets.push(12, 2);
//!     Ok(packets)
//! });
//! assert_eq!(audio.read()?.as_slice::<f32>()?, [0.5, -0.5]);
//! # Ok::<(), zt_audio::zt_core::Error>(())
//! ```

#[cfg(feature = "m4a")]
mod aac;
#[cfg(feature = "m4a")]
mod alac;
#[cfg(feature = "ogg")]
mod libopus;
pub mod mp4;
#[cfg(feature = "ogg")]
mod opus;
pub(crate) mod pcm;
#[cfg(feature = "m4a")]
mod symphonia;
mod track;
#[cfg(feature = "ogg")]
mod vorbis;

use std::sync::Arc;

pub use pcm::Pcm;
pub use track::{Packets, Time, Track};
use zt_core::{ByteOrder, Error, Result};

use crate::index::Coder;

/// How a track's samples are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// AAC. The configuration is the AudioSpecificConfig, or empty for AAC-LC.
    Aac,
    /// Apple Lossless. The configuration is the magic cookie, with or without its box header.
    Alac,
    /// FLAC. The configuration is the metadata blocks, with or without `fLaC` before them.
    Flac,
    /// MPEG audio of layer I, II or III. Packets need not begin and end with frames. The
    /// configuration is optional: the start of the first frame, for a container whose own idea
    /// of the rate and channels may be wrong.
    Mpeg,
    /// Opus. The configuration is the `OpusHead` packet, or the body of a `dOps` box.
    Opus,
    /// Interleaved samples. Packets need not begin and end with them.
    Pcm(Pcm, ByteOrder),
    /// Vorbis. The configuration is the three header packets, in Xiph lacing.
    Vorbis,
}

impl Codec {
    /// Sets up a codec of packets, which PCM is not.
    #[cfg_attr(not(feature = "m4a"), allow(unused_variables))]
    pub(crate) fn configure(
        self,
        config: &[u8],
        rate: u32,
        channels: usize,
    ) -> Result<Arc<dyn Coder>> {
        match self {
            #[cfg(feature = "m4a")]
            Self::Aac => Ok(Arc::new(aac::Aac::new(config, rate, channels)?)),
            #[cfg(feature = "m4a")]
            Self::Alac => Ok(Arc::new(alac::Alac::new(config)?)),
            #[cfg(feature = "flac")]
            Self::Flac => Ok(Arc::new(crate::flac::FlacCoder::new(config)?)),
            #[cfg(feature = "mp3")]
            Self::Mpeg => Ok(Arc::new(crate::mp3::Mpeg::new(config, rate, channels)?)),
            #[cfg(feature = "ogg")]
            Self::Opus => Ok(Arc::new(opus::Opus::new(config)?)),
            #[cfg(feature = "ogg")]
            Self::Vorbis => Ok(Arc::new(vorbis::Vorbis::new(config)?)),
            _ => Err(self.missing_feature()),
        }
    }

    fn missing_feature(self) -> Error {
        let (name, feature) = match self {
            Self::Aac => ("AAC", "m4a"),
            Self::Alac => ("ALAC", "m4a"),
            Self::Flac => ("FLAC", "flac"),
            Self::Mpeg => ("MPEG audio", "mp3"),
            Self::Opus => ("Opus", "ogg"),
            Self::Vorbis => ("Vorbis", "ogg"),
            Self::Pcm(..) => return Error::invalid("PCM is not coded in packets"),
        };
        Error::unsupported(format!("{name} needs the \"{feature}\" feature"))
    }
}
