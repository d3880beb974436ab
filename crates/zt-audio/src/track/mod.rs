//! For containers with demuxers of their own, such as movies: a [`Track`] and its [`Packets`]
//! become an [`Entry`](zt_core::Entry).
//!
//! **This module serves `zt-video`, and its API may change in any release.**
//!
//! Sample `i` sounds `i / rate` after the first, so a gap in the packets' times is silence.
//!
//! ```
//! use zt_audio::Sampling;
//! use zt_audio::track::{Codec, Packets, Time, Track};
//! use zt_audio::zt_core::Source;
//!
//! let movie = Source::from_bytes(b"video\x00\x40video\x00\xc0".to_vec());
//! let track = Track::new(Codec::named("pcm_s16le"), 10, 1);
//! let audio = track.into_entry("audio", &movie, Sampling::new(), |_| {
//!     let mut packets = Packets::timed(Time::new(1, 1000));
//!     packets.push_at(5, 2, 0);
//!     packets.push_at(12, 2, 400);
//!     Ok(packets)
//! });
//! assert_eq!(audio.read()?.as_slice::<f32>()?, [0.5, 0.0, 0.0, 0.0, -0.5]);
//! # Ok::<(), zt_audio::zt_core::Error>(())
//! ```

mod count;
mod description;
mod gaps;
mod mp4;
mod open;
mod packets;
mod time;
pub(crate) mod wave;

pub use self::description::Track;
pub use self::packets::Packets;
pub use self::time::Time;
pub use crate::codec::pcm::Pcm;
pub use crate::codec::setup::Codec;
