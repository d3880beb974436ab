//! Reads the tensors of ONNX models.
//!
//! The entries are the initializers and the values of `Constant` nodes, in the main graph and in
//! every subgraph and function. Opening skips over their data, which may lie in files beside the
//! model. What the model says about itself becomes the archive's attributes.
//!
//! ```
//! use zt_onnx::Onnx;
//! use zt_onnx::zt_core::{Context, Format, Source};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/onnx/graphs.onnx");
//! let model = Onnx::new().open(&Source::open(path)?, &Context::new())?;
//! let bias = model.entry("bias")?.read()?;
//! assert_eq!(bias.as_slice::<f32>()?, [1.0, 2.0, 3.0]);
//! # Ok::<(), zt_onnx::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod external;
mod format;
mod graph;
mod model;
mod tensor;
mod typed;
mod types;
mod wire;

pub use format::Onnx;
pub use zt_core;
