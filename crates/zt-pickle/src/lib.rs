//! Lists the arrays in a Python pickle without running it, for PyTorch's and NumPy's files.
//!
//! [`load`] parses protocols 2 to 5 into a graph that records calls instead of making them, and
//! [`walk`] lists that graph: arrays as entries and scalars as attributes, under their keys and
//! positions joined with dots. This crate serves zt's formats, and may change in any release.

#![forbid(unsafe_code)]

mod bytes;
mod graph;
mod input;
mod listing;
mod machine;
mod numpy;
mod opcode;
mod scalar;
mod walk;

pub use graph::{Node, Pickle};
pub use listing::Listing;
pub use machine::load;
pub use walk::{NoTensors, Tensors, walk};
