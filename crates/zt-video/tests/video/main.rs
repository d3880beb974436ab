//! Tests on the clips that tests/fixtures/make_video.py makes.

#![allow(clippy::unwrap_used)]

mod clips;
mod color;
mod containers;
mod damage;
#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
mod libavformat;
mod options;
mod salvage;
mod selection;
mod sound;
mod untidy;
mod write;
