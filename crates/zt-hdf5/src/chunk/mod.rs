//! Datasets stored as a grid of chunks, each filtered on its own.

mod array;
mod decoder;
mod filter;
mod grid;
mod index;
mod lzf;

pub(crate) use decoder::Chunked;
pub(crate) use filter::Pipeline;
