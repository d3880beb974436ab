//! NumPy's `.npz` archives: stored or deflated, of any size.
//!
//! Members lose their `.npy` suffix, and one that is not an array reads as its bytes. Rows of a
//! stored member cost only those rows, and a deflated one streams in bounded memory. Reading a
//! whole member checks its CRC, unless it is lent from a mapping.
//!
//! ```
//! use zt_npz::Npz;
//! use zt_npz::zt_core::{Archive, Context, Entry, Format, Source, Tensor};
//!
//! let mut arrays = Archive::new();
//! arrays.push(Entry::from_tensor("labels", Tensor::from_vec(&[3], vec![7_i64, 8, 9])?))?;
//! let bytes = Npz::new().compress(true).encode(&arrays, &Context::new())?;
//!
//! let archive = Npz::new().open(&Source::from_bytes(bytes), &Context::new())?;
//! assert_eq!(archive.entry("labels")?.select(1..)?.read()?.as_slice::<i64>()?, [8, 9]);
//! # Ok::<(), zt_npz::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod format;
mod read;

pub use format::Npz;
pub use zt_core;
