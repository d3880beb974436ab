//! Decodes audio files to sample-exact arrays, and encodes WAV and FLAC.
//!
//! A file has the entry `audio`: `(samples, channels)` of `float32` at a full scale of 1.0, with
//! the channels in WAV order and the encoder's delay and padding removed. Its length is exact or
//! unknown, never estimated. Any window equals the same slice of a full decode, on any number of
//! threads, and costs a seek rather than a decode from the start. [`Sampling`] chooses a window
//! in seconds, a sample rate and a mix to mono.
//!
//! | feature | format | codecs |
//! |---|---|---|
//! | `wav` | `Wav` | PCM, float, A-law and mu-law |
//! | `flac` | `Flac` | FLAC |
//! | `mp3` | `Mp3` | MPEG layers I, II and III |
//! | `ogg` | `Ogg` | Vorbis and Opus |
//! | `m4a` | `M4a` | AAC-LC and ALAC |
//!
//! A container also reads the codecs of the other features that are on.
//!
//! ```
//! # #[cfg(feature = "flac")] {
//! use zt_audio::zt_core::{Context, Format, Source, Tensor};
//! use zt_audio::{Flac, Sampling};
//!
//! let context = Context::new();
//! let silence = Tensor::from_vec(&[88_200, 2], vec![0_i16; 176_400])?;
//! let file = Flac::new().sample_rate(44_100).encode(&silence.into(), &context)?;
//!
//! let speech = Sampling::new().seconds(0.5, Some(1.5)).rate(16_000).mono(true);
//! let archive = Flac::new().sampling(speech).open(&Source::from_bytes(file), &context)?;
//! assert_eq!(archive.entry("audio")?.read()?.shape(), [16_000, 1]);
//! # }
//! # Ok::<(), zt_audio::zt_core::Error>(())
//! ```

// The formats share these modules, and each uses a different part of them.
#![cfg_attr(
    not(all(
        feature = "flac",
        feature = "m4a",
        feature = "mp3",
        feature = "ogg",
        feature = "wav"
    )),
    allow(dead_code, clippy::match_single_binding)
)]

mod ahead;
#[doc(hidden)]
pub mod codec;
mod entry;
#[cfg(feature = "flac")]
mod flac;
mod id3;
mod index;
#[cfg(any(feature = "flac", feature = "wav"))]
mod input;
#[cfg(feature = "m4a")]
mod m4a;
mod mono;
#[cfg(feature = "mp3")]
mod mp3;
#[cfg(feature = "ogg")]
mod ogg;
mod resample;
mod sampling;
mod spans;
mod stream;
mod tags;
#[cfg(feature = "wav")]
mod wav;

#[cfg(feature = "flac")]
pub use flac::Flac;
#[cfg(feature = "m4a")]
pub use m4a::M4a;
#[cfg(feature = "mp3")]
pub use mp3::Mp3;
#[cfg(feature = "ogg")]
pub use ogg::Ogg;
pub use sampling::Sampling;
#[cfg(feature = "wav")]
pub use wav::Wav;
pub use zt_core;
