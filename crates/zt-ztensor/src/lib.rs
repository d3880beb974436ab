//! Reads and writes `.zt` tensor containers.
//!
//! [`Ztensor`] reads containers 0.1, 1.x and 2, and writes 2 or 1.2. A tensor stored raw in a
//! mapped file is read without a copy. Digests are checked by `verify` and by every whole read
//! that copies.
//!
//! ```
//! use zt_ztensor::Ztensor;
//! use zt_ztensor::zt_core::{Context, Entry, Format, Source, Tensor};
//!
//! let bias = Entry::from_tensor("bias", Tensor::from_vec(&[2], vec![0.5_f32, -1.0])?);
//! let file = Ztensor::new().compress(true).encode(&bias.into(), &Context::new())?;
//!
//! let model = Ztensor::new().open(&Source::from_bytes(file), &Context::new())?;
//! assert_eq!(model.entry("bias")?.read()?.as_slice::<f32>()?, [0.5, -1.0]);
//! # Ok::<(), zt_ztensor::zt_core::Error>(())
//! ```
//!
//! # Objects of several parts
//!
//! A dense object is one entry, and so is one of ggml's quantized blocks. Any other object, such
//! as a sparse matrix or a quantized group, is an entry named `<object>.<part>` for each part.
//! Parts are flat, except that `coords` has a row for each axis. Their attributes are:
//!
//! | attribute | value |
//! |---|---|
//! | `part` | The part's name. |
//! | `layout` | `sparse_csr`, `sparse_coo`, or the name that the file gives any other layout. |
//! | `logical_shape` | The shape of the array that the parts make up. |
//! | `parameters` | The object's own attributes, if it has any. |
//!
//! On writing, entries so named and described are joined into one object again.

#![forbid(unsafe_code)]

mod cbor;
mod container;
mod digest;
mod dtype;
mod encoding;
mod format;
mod manifest;
mod object;
mod profile;
mod read;
mod shard;
mod sparse;
mod version;
mod write;

pub use format::Ztensor;
pub use version::Version;
pub use zt_core;
