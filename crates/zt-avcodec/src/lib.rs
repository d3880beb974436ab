//! FFmpeg's decoders, some of its demuxers and its AAC encoder, behind a safe API for zt's formats.
//!
//! With the `system` feature it links the FFmpeg that is installed, of version 5 to 9. With
//! `bundled` it builds a minimal one, and loads it when first needed. With neither, every
//! constructor gives a [`refusal`], so that the formats need no `cfg`.
//!
//! Codecs go by the names of FFmpeg's descriptors, such as `hevc`, `av1` and `amr_nb`.

// Every module but `parameters` calls the shim.
#![allow(unsafe_code)]

mod aac;
mod audio;
mod codec;
mod demuxer;
mod ffi;
mod frame;
mod input;
mod library;
mod parameters;
mod stream;
mod video;

pub use aac::AacEncoder;
pub use audio::{AudioDecoder, Samples, Sound};
pub use codec::check_decoder;
pub use demuxer::{Container, Demuxer, check_demuxer};
pub use frame::{Frame, Model, PixelFormat, Plane};
pub use library::{IS_ENABLED, refusal};
pub use parameters::{Color, Parameters};
pub use stream::{Kind, Packet, Stream};
pub use video::{VideoDecoder, VideoOptions};
