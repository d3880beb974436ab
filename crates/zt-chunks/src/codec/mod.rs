//! The compressors, shuffles and checksums that chunks pass through.

mod blosc;
mod blosclz;
mod codecs;
mod fault;
mod fletcher;
mod shuffle;
mod stream;

pub use codecs::{Codec, Codecs};
pub use fault::{Fault, copy};
pub use fletcher::strip_fletcher32;
pub use shuffle::{swap_words, unshuffle, unshuffle_bits};
