//! Decodes exact frames of movies to arrays.
//!
//! A movie opens as the entries `video`, `(N, H, W, 3)` RGB in presentation order; `timestamps`,
//! `(N,)` seconds; and `audio`. Further tracks are `video.1`, `timestamps.1`, `audio.1` and so on.
//! Frame `i` is the `i`-th frame of a full decode, however it is selected, and a frame that cannot
//! be decoded is an error.
//!
//! MP4, Matroska and AVI are parsed here, so their shapes, timestamps and attributes need no
//! decoder. The default features `h264` and `mjpeg` are the built-in decoders. `ffmpeg` links the
//! system's FFmpeg libraries and `ffmpeg-bundled` builds its own. They decode H.264 faster, to the
//! same bytes, and add HEVC, VP8, VP9, AV1 and others, and the containers MPEG-TS, MPEG-PS, FLV,
//! ASF and, with `ogv`, Ogg.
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

#![forbid(unsafe_code)]

mod audio;
mod avi;
mod bitstream;
mod codec;
mod color;
mod cursor;
mod decode;
mod entries;
mod formats;
mod frames;
mod index;
mod last_frame;
mod libavformat;
mod listing;
mod matroska;
mod movie;
mod mp4;
#[cfg(feature = "ogv")]
mod ogv;
mod options;
mod planes;
mod track;
mod video;
mod write;

pub use {zt_audio, zt_core, zt_image};

#[cfg(feature = "ogv")]
pub use crate::formats::Ogv;
pub use crate::formats::{Asf, Avi, Flv, Matroska, Mp4, MpegPs, MpegTs};
