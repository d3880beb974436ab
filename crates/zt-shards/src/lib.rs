//! Models in several files: the JSON index that transformers writes, and a model's folder.
//!
//! This crate serves zt's formats, and may change in any release.

#![forbid(unsafe_code)]

mod folder;
mod index;
mod name;

pub use folder::find_model;
pub use index::{read_index, sniff_index};
pub use name::ShardName;
