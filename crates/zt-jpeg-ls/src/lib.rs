//! Decodes JPEG-LS (ITU-T T.87), lossless and near-lossless, for the formats that embed it.
//!
//! [`JpegLsStream`] reads the marker segments. Its scans are decoded by `lines` (prediction and
//! runs) over `model` (the contexts and their Golomb codes).

#![forbid(unsafe_code)]

mod bits;
mod lines;
mod model;
mod stream;

pub use crate::stream::JpegLsStream;
