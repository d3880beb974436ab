//! Reads the datasets of HDF5 files, without the HDF5 library.
//!
//! Every dataset is an entry, named by its path without the leading `/`, with the type that h5py
//! gives it. A contiguous dataset is read without a copy from a mapped file. Of a chunked one, a
//! selection decodes only the chunks that it touches, on several threads.
//!
//! A dataset's attributes are its entry's. Those of a group are the archive's, each named by the
//! group's path, a `/` and its own name. What cannot be an array, such as references, stays
//! listed and fails when read. Strings of variable length are as wide as the longest.
//!
//! ```
//! use zt_hdf5::Hdf5;
//! use zt_hdf5::zt_core::{Context, Format, Source};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/hdf5/keras.h5");
//! let model = Hdf5::new().open(&Source::open(path)?, &Context::new())?;
//! assert_eq!(model.attributes().get("backend"), Some(&"tensorflow".into()));
//! let column = model.entry("dense/dense/kernel:0")?.select(":, 1")?.read()?;
//! assert_eq!(column.as_slice::<f32>()?, [1.0, 4.0, 7.0, 10.0]);
//! # Ok::<(), zt_hdf5::zt_core::Error>(())
//! ```
//!
//! Comments cite the *HDF5 File Format Specification*, version 3.0.

#![forbid(unsafe_code)]

mod attribute;
mod checksum;
mod chunk;
mod contain;
mod dataset;
mod dataspace;
mod datatype;
mod dimensions;
mod fields;
mod fill;
mod format;
mod group;
mod header;
#[cfg(feature = "keras")]
mod keras;
mod metadata;
mod objects;
mod shared;
mod storage;
mod strings;
mod structure;
mod superblock;
mod tree;

pub use format::Hdf5;
#[cfg(feature = "keras")]
pub use keras::Keras;
pub use zt_core;
