//! NIfTI-1 and NIfTI-2 volumes: `.nii`, `.nii.gz`, and `.hdr` with `.img`, in either byte order.
//!
//! The one entry, `image`, has nibabel's axes and the stored values. Its `affine` attribute takes
//! an index to RAS+ millimetres, and is kept in writing.
//!
//! ```
//! use zt_nifti::Nifti;
//! use zt_nifti::zt_core::{Context, Format, Source, Tensor};
//!
//! let volume = Tensor::from_vec(&[2, 3, 4], (0..24_i16).collect())?;
//! let two_mm = [[2.0, 0.0, 0.0, -9.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 2.0, 0.0]];
//! let file = Nifti::new().affine(two_mm).compress(true).encode(&(&volume).into(), &Context::new())?;
//!
//! let archive = Nifti::new().open(&Source::from_bytes(file), &Context::new())?;
//! assert_eq!(archive.primary()?.read()?, volume);
//! assert_eq!(archive.primary()?.attributes().get("spacing"), Some(&vec![2.0; 3].into()));
//! # Ok::<(), zt_nifti::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod datatype;
mod format;
mod header;
mod read;
mod rescale;
mod space;
mod write;

pub use format::Nifti;
pub use zt_core;
