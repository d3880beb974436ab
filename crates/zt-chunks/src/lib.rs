//! What HDF5 and Zarr share: an array cut into a [`Grid`] of chunks, of which a selection
//! [decodes](decode) only those that it touches, and the [`Codecs`] that chunks pass through.
//!
//! This crate serves zt's formats, and may change in any release.

#![forbid(unsafe_code)]

mod bind;
mod codec;
mod decode;
mod grid;
mod scratch;
mod text;
mod window;

pub use bind::bind;
pub use codec::{
    Codec, Codecs, Fault, copy, strip_fletcher32, swap_words, unshuffle, unshuffle_bits,
};
pub use decode::{Chunks, decode, decode_each};
pub use grid::{Axis, Grid};
pub use scratch::{Reused, Scratch};
pub use text::TextWidth;
pub use window::Window;
