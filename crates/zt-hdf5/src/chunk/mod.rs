//! Datasets stored as a grid of chunks, each filtered on its own.

mod array;
mod decoder;
mod filter;
mod index;
mod lzf;
mod plugin;
mod scale_offset;

pub(crate) use decoder::Chunked;
pub(crate) use filter::Pipeline;
