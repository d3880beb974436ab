//! The image formats, each against files that its reference library wrote.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "apng")]
mod apng;
#[cfg(all(
    feature = "apng",
    feature = "gif",
    feature = "ico",
    feature = "pcx",
    feature = "pnm",
    feature = "sgi",
    feature = "tga",
    feature = "webp",
    feature = "xbm"
))]
mod bitmap_salvage;
#[cfg(feature = "bmp")]
mod bmp;
#[allow(dead_code)]
mod cuts;
#[allow(dead_code)]
mod fixtures;
#[cfg(feature = "gif")]
mod gif;
#[cfg(feature = "ico")]
mod ico;
#[cfg(feature = "jpeg")]
mod jpeg;
#[cfg(feature = "jpeg2000")]
mod jpeg2000;
#[cfg(feature = "jpeg")]
mod jpeg_crop;
#[cfg(feature = "jpeg")]
mod jpeg_damage;
#[cfg(feature = "jpeg")]
mod jpeg_salvage;
#[cfg(feature = "pcx")]
mod pcx;
#[cfg(feature = "png")]
mod png;
#[cfg(feature = "pnm")]
mod pnm;
#[allow(dead_code)]
mod round_trip;
#[cfg(feature = "sgi")]
mod sgi;
#[cfg(feature = "tga")]
mod tga;
#[cfg(feature = "tiff")]
mod tiff;
#[cfg(feature = "tiff")]
mod tiff_salvage;
#[cfg(feature = "png")]
mod transform;
#[cfg(feature = "webp")]
mod webp;
#[cfg(feature = "wmf")]
mod wmf;
#[cfg(feature = "xbm")]
mod xbm;
