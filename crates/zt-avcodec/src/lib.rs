//! FFmpeg's decoders, some of its demuxers and its AAC encoder, behind a safe API for zt's formats.
//!
//! With the `system` feature it links the FFmpeg that is installed, of version 5 to 9. With
//! `bundled` it builds a minimal one, and loads it when first needed. With neither, every
//! constructor gives a [`refusal`], so that the formats need no `cfg`.
//!
//! The `openh264` feature adds an H.264 encoder, since FFmpeg has none of its own.
//!
//! Codecs go by the names of FFmpeg's descriptors, such as `hevc`, `av1` and `amr_nb`.

// Calling C is this crate's job.
#![allow(unsafe_code)]

mod aac;
mod audio;
mod codec;
mod demuxer;
mod ffi;
mod frame;
mod h264;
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
pub use h264::H264Encoder;
pub use library::{IS_ENABLED, refusal};
pub use parameters::{Color, Parameters};
pub use stream::{Kind, Packet, Stream};
pub use video::{VideoDecoder, VideoOptions};
