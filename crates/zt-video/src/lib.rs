//! Decodes exact frames of MP4, Matroska and AVI movies to arrays.
//!
//! A movie opens as the entries `video`, `(N, H, W, 3)` RGB in presentation order; `timestamps`,
//! `(N,)` seconds; and `audio`. Further tracks are `video.1`, `timestamps.1`, `audio.1` and so on.
//! Frame `i` is the `i`-th frame of a full decode, however it is selected, and a frame that cannot
//! be decoded is an error.
//!
//! H.264 and Motion JPEG are built in. The `ffmpeg` feature links libavcodec, which decodes H.264
//! faster, to the same bytes, and adds HEVC, VP8, VP9, AV1, MPEG-4, MPEG-2 and others. Shapes,
//! timestamps and attributes need no decoder.
//!
//! ```
//! use zt_video::Mp4;
//! use zt_video::zt_core::{Context, Format, Source};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/video/b_frames.mp4");
//! let clip = Mp4::new().open(&Source::open(path)?, &Context::new())?;
//! let every_tenth = clip.entry("video")?.select("::10")?.read()?;
//! assert_eq!(every_tenth.shape(), [4, 48, 64, 3]);
//!
//! // Batches stream a film of any length, and decode each frame once.
//! for batch in clip.entry("video")?.batches(8)? {
//!     assert_eq!(batch?.shape(), [8, 48, 64, 3]);
//! }
//! # Ok::<(), zt_video::zt_core::Error>(())
//! ```

#![cfg_attr(not(feature = "ffmpeg"), forbid(unsafe_code))]

mod audio;
mod avi;
mod bitstream;
mod codec;
mod color;
mod cursor;
mod decode;
mod formats;
mod frames;
mod index;
mod matroska;
mod movie;
mod mp4;
mod track;
mod video;

pub use {zt_audio, zt_core, zt_image};

pub use crate::formats::{Avi, Matroska, Mp4};
