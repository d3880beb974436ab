//! LZ4 in two layouts: frames, as the `lz4` command writes them, and one block behind its size,
//! as numcodecs and Activeloop Hub do. Neither stores a shape or a dtype.
//!
//! ```
//! use zt_lz4::zt_core::{Context, DType, Format, Tensor};
//! use zt_lz4::{Framing, Lz4};
//!
//! let context = Context::new();
//! assert_eq!(zt_lz4::compress(b"a", Framing::Block)?, [1, 0, 0, 0, 0x10, b'a']);
//!
//! let array = Tensor::from_vec(&[2, 2], vec![1_u16, 2, 3, 4])?;
//! let buffer = Lz4::new().encode(&(&array).into(), &context)?;
//! let bytes = zt_lz4::decompress(&buffer, &context)?;
//! assert_eq!(Tensor::from_bytes(DType::U16, &[2, 2], bytes)?, array);
//! # Ok::<(), zt_lz4::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod block;
mod format;
mod frame;

pub use format::{Framing, Lz4, compress, decompress};
pub use zt_core;
