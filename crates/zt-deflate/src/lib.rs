//! Deflate streams, bare or wrapped as zlib or gzip, for the formats that embed them.
//!
//! Everything here is Rust, on zlib-rs. The `libdeflate` feature hands whole buffers to that C
//! library, which is faster; it changes the bytes that are written, and never those that are read.
//! This crate serves zt's formats, and may change in any release.

#![forbid(unsafe_code)]

mod deflate;
mod inflate;
mod measured;
mod stream;

pub use deflate::{Deflater, deflate_segment, zlib_in_segments};
pub use inflate::{End, Inflated, Inflater};
pub use measured::measured_layout;
pub use stream::{Deflated, Stream};

/// What stands around a deflate stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// Nothing (RFC 1951), as in zip and DICOM.
    Raw,
    /// A header and an Adler-32 (RFC 1950), as in PNG, TIFF and HDF5.
    Zlib,
    /// A header, a CRC-32 and a length (RFC 1952). Members that follow one another are one stream.
    Gzip,
}

/// The base-2 logarithm of the largest window, which reads streams of any smaller one too.
const WINDOW_BITS: u8 = 15;

/// What zlib's interface adds to the window bits to ask for a gzip wrapper.
const GZIP_BITS: u8 = 16;
