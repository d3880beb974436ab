//! ISO base media files (ISO/IEC 14496-12) and QuickTime movies, for sound and video alike.
//!
//! Symphonia's demuxer applies no edit list and does not tell where packets lie, so the boxes are
//! read here. How an edit trims a track is left to the format. Section numbers are the standard's.
//!
//! [`Mp4Box`] walks any tree of boxes, HEIF's too. [`Outline`] finds a movie's headers and
//! fragments, and [`Mp4Track`] lists where the samples of one track lie and when they are shown.
//!
//! This crate is a part of zt's formats. Its interface may change in any release.

mod boxes;
mod description;
mod fragments;
mod full_box;
mod outline;
mod samples;
mod table;
mod track;

pub use boxes::{Kind, Mp4Box, damaged};
pub use description::elementary_stream;
pub use fragments::Fragments;
pub use full_box::FullBox;
pub use outline::Outline;
pub use track::{Clock, Edit, Mp4Track, Sample, handler, track_id};
