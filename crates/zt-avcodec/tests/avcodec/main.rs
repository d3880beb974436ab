//! Tests of what this crate adds to FFmpeg. The formats' own tests compare it with other libraries.

#![allow(clippy::unwrap_used)]

#[cfg(any(feature = "system", feature = "bundled"))]
mod audio;
#[cfg(any(feature = "system", feature = "bundled"))]
mod demuxer;
mod refusals;
#[cfg(any(feature = "system", feature = "bundled"))]
mod video;
