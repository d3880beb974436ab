//! Reads and writes safetensors checkpoints.
//!
//! [`Safetensors`] is one file, and [`SafetensorsIndex`] a model split over several, opened by its
//! `.safetensors.index.json`. A file's metadata is the archive's attributes. Every tensor is
//! stored raw, so those of a mapped file are read without a copy.
//! [`Safetensors::max_shard_bytes`] writes shards.
//!
//! ```
//! use zt_safetensors::Safetensors;
//! use zt_safetensors::zt_core::{Archive, Context, Entry, Format, Source, Tensor};
//!
//! let mut model = Archive::new();
//! model.push(Entry::from_tensor("bias", Tensor::from_vec(&[2], vec![0.5_f32, -1.0])?))?;
//! model.attributes_mut().insert("format", "pt");
//! let file = Safetensors::new().encode(&model, &Context::new())?;
//!
//! let model = Safetensors::new().open(&Source::from_bytes(file), &Context::new())?;
//! assert_eq!(model.entry("bias")?.read()?.as_slice::<f32>()?, [0.5, -1.0]);
//! # Ok::<(), zt_safetensors::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod dtype;
mod format;
mod header;
mod index;
mod read;
mod shards;
mod write;

pub use format::Safetensors;
pub use index::SafetensorsIndex;
pub use zt_core;
