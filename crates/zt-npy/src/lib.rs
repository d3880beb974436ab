//! NumPy's `.npy` files: versions 1 to 3, and every dtype. An array of objects is a pickle, which
//! is never run: it gives the numeric arrays that it holds. [`Header`] serves formats that embed
//! `.npy` data.
//!
//! ```
//! use zt_npy::Npy;
//! use zt_npy::zt_core::{Context, Format, Source, Tensor};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rows.npy");
//! let context = Context::new();
//! Npy::new().save(&Tensor::from_vec(&[1, 2], vec![1_u8, 2])?.into(), &path, &context)?;
//! zt_npy::append(&path, Tensor::from_vec(&[1, 2], vec![3_u8, 4])?)?;
//!
//! let rows = Npy::new().open(&Source::open(&path)?, &context)?.primary()?.read()?;
//! assert_eq!(rows.shape(), [2, 2]);
//! assert_eq!(rows.as_slice::<u8>()?, [1, 2, 3, 4]);
//! # Ok::<(), zt_npy::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod append;
mod descr;
mod format;
mod header;
mod literal;
mod objects;
mod write;

pub use append::append;
pub use format::Npy;
pub use header::Header;
pub use write::RowWriter;
pub use zt_core;
