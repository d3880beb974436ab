//! Decodes audio files to sample-exact arrays, and encodes WAV, FLAC and Opus.
//!
//! A file has the entry `audio`: `(samples, channels)` of `float32` at a full scale of 1.0, with
//! the channels in WAV order and the encoder's delay and padding removed. Its length is exact or
//! unknown, never estimated. Any window equals the same slice of a full decode, on any number of
//! threads, and costs a seek rather than a decode from the start. [`Sampling`] chooses a window
//! in seconds, a sample rate and a mix to mono.
//!
//! | feature | format | codecs |
//! |---|---|---|
//! | `wav` | `Wav`, `W64` | PCM, float, A-law, mu-law and ADPCM |
//! | `flac` | `Flac` | FLAC |
//! | `mp3` | `Mp3` | MPEG layers I, II and III |
//! | `ogg` | `Ogg` | Vorbis and Opus |
//! | `m4a` | `M4a` | AAC-LC and ALAC |
//! | `adts` | `Adts` | AAC-LC |
//! | `aiff`, `au`, `caf`, `sphere` | `Aiff`, `Au`, `Caf`, `Sphere` | as WAV; in CAF also as M4A |
//! | `ac3`, `amr` | `Ac3`, `Amr` | only with libavcodec |
//!
//! A container also reads the codecs of the other features that are on. `ffmpeg` links the system's
//! libavcodec and `ffmpeg-bundled` builds one, for HE-AAC, AAC of more than two channels, AC-3,
//! E-AC-3, AMR, WMA and GSM. Neither changes a value that the plain build gives.
//!
//! A file that has lost samples fails the reads that reach them, unless the
//! [`Context`](zt_core::Context) salvages: then a cut file ends early, and a damaged stretch is
//! silence. [`track`] is for zt's other containers, and its API may change in any release.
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
        feature = "ac3",
        feature = "adts",
        feature = "aiff",
        feature = "amr",
        feature = "au",
        feature = "caf",
        feature = "flac",
        feature = "mp3",
        feature = "ogg",
        feature = "sphere",
        feature = "wav"
    )),
    allow(dead_code, unused_imports, unused_macros)
)]

mod ahead;
#[cfg(feature = "aiff")]
mod aiff;
#[cfg(feature = "au")]
mod au;
mod bare;
#[cfg(feature = "caf")]
mod caf;
mod chain;
mod chunk;
mod codec;
mod coder;
mod entry;
#[cfg(feature = "flac")]
mod flac;
mod flat;
mod frames;
mod id3;
mod index;
mod indexed;
#[cfg(any(feature = "flac", feature = "ogg", feature = "wav"))]
mod input;
#[cfg(feature = "m4a")]
mod m4a;
mod mono;
#[cfg(feature = "mp3")]
mod mp3;
mod number;
#[cfg(feature = "ogg")]
mod ogg;
mod options;
mod plan;
mod resample;
mod sampling;
mod spans;
#[cfg(feature = "sphere")]
mod sphere;
mod stream;
mod tags;
mod timeline;
pub mod track;
#[cfg(feature = "wav")]
mod wav;

#[cfg(feature = "aiff")]
pub use aiff::Aiff;
#[cfg(feature = "au")]
pub use au::Au;
#[cfg(feature = "ac3")]
pub use bare::Ac3;
#[cfg(feature = "adts")]
pub use bare::Adts;
#[cfg(feature = "amr")]
pub use bare::Amr;
#[cfg(feature = "caf")]
pub use caf::Caf;
#[cfg(feature = "flac")]
pub use flac::Flac;
#[cfg(feature = "m4a")]
pub use m4a::M4a;
#[cfg(feature = "mp3")]
pub use mp3::Mp3;
#[cfg(feature = "ogg")]
pub use ogg::Ogg;
pub use sampling::Sampling;
#[cfg(feature = "sphere")]
pub use sphere::Sphere;
#[cfg(feature = "wav")]
pub use wav::{W64, Wav};
pub use zt_core;
