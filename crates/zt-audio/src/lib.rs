//! Decodes audio files to sample-exact arrays, and encodes WAV and FLAC.

#![forbid(unsafe_code)]

pub mod codec;
mod sampling;

pub use sampling::Sampling;
pub use zt_core;
