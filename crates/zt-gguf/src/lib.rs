//! Reads the tensors and metadata of GGUF models.
//!
//! Versions 2 and 3 are read, in both byte orders. Every tensor is an entry, with its outermost
//! axis first: the reverse of ggml's order. A quantized tensor keeps its blocks, under a block
//! type such as `q4_0`, until it is [cast](zt_core::Entry::cast). The metadata becomes the archive's
//! attributes. [`GgufSplit`] joins the parts of a split model.
//!
//! ```
//! use zt_gguf::Gguf;
//! use zt_gguf::zt_core::{Context, Format, Source};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/gguf/little.gguf");
//! let model = Gguf::new().open(&Source::open(path)?, &Context::new())?;
//! assert_eq!(model.attributes().get("general.architecture"), Some(&"llama".into()));
//! let weights = model.entry("f32")?.read()?;
//! assert_eq!(weights.shape(), [2, 3, 4]);
//! # Ok::<(), zt_gguf::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod format;
mod header;
mod metadata;
mod q8_1;
mod split;
mod tensors;
mod types;

pub use format::Gguf;
pub use split::GgufSplit;
pub use zt_core;
