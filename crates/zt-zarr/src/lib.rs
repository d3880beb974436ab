//! Reads Zarr stores of versions 2 and 3, and writes version 3.
//!
//! A store is opened by the metadata file at its root (`zarr.json`, `.zmetadata`, `.zarray` or
//! `.zgroup`), on disk or with [siblings](zt_core::Source::with_siblings), or as a zip file. Every
//! array is an entry, named by its path; a store that is one array has the entry `data`. A
//! selection fetches and decodes only the chunks that it touches, on several threads.
//!
//! ```
//! use zt_zarr::Zarr;
//! use zt_zarr::zt_core::{Context, Format, Source, Tensor};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("grid.zarr");
//! let grid = Tensor::from_vec(&[3, 2], vec![0_i32, 1, 2, 3, 4, 5])?;
//! Zarr::new().chunks(&[2, 1]).save(&grid.into(), &path, &Context::new())?;
//!
//! let store = Zarr::new().open(&Source::open(path.join("zarr.json"))?, &Context::new())?;
//! assert_eq!(store.primary()?.select(":, 1")?.read()?.as_slice::<i32>()?, [1, 3, 5]);
//! # Ok::<(), zt_zarr::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod array;
mod block;
mod chain;
mod entry;
mod filter;
mod format;
mod json;
mod keys;
mod metadata;
mod shard;
mod store;
mod tree;
mod write;

pub use format::Zarr;
pub use zt_core;
