//! MATLAB's MAT-files of versions 5 to 7, compressed or not, in either byte order. Those of
//! version 7.3 are HDF5 files.
//!
//! Each variable is an entry with the shape that `scipy.io.loadmat` gives it, in MATLAB's own
//! class. The fields of a struct and the items of a cell are entries too, named as in `data.X`
//! and `labels.0`.

#![forbid(unsafe_code)]

mod element;
mod format;
mod listing;
mod matrix;
mod numbers;
mod text;

pub use format::Mat;
pub use zt_core;
