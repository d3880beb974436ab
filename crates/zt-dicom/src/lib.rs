//! Reads the pixel data of DICOM files as arrays.
//!
//! A file opens as one entry, `image`: `(H, W)` if it is grey, else `(H, W, C)`, and
//! `(N, H, W, C)` if it has several frames. The values are the stored ones, as pydicom's
//! `pixel_array` gives them: YBR becomes RGB, and no rescale, window or palette is applied unasked.
//! Attributes hold what it takes to apply those, and nothing about the patient.
//! [`Dicom::open_series`] stacks the slices of many files.
//!
//! ```
//! use zt_dicom::Dicom;
//! use zt_dicom::zt_core::{Context, Format, Source};
//!
//! // A bare data set: each element is a tag, a length and a value.
//! let file = [
//!     &b"\x08\0\x60\0\x02\0\0\0CT"[..],      // modality
//!     b"\x28\0\x10\0\x02\0\0\0\x01\0",       // rows
//!     b"\x28\0\x11\0\x02\0\0\0\x02\0",       // columns
//!     b"\x28\0\x00\x01\x02\0\0\0\x10\0",     // bits allocated
//!     b"\x28\0\x52\x10\x06\0\0\0-1024 ",     // rescale intercept
//!     b"\xE0\x7F\x10\0\x04\0\0\0\0\0\0\x04", // pixel data
//! ];
//! let scan = Dicom::new().open(&Source::from_bytes(file.concat()), &Context::new())?;
//! let image = scan.primary()?;
//! assert_eq!(image.read()?.as_slice::<u16>()?, [0, 1024]);
//! assert_eq!(image.attributes().get("rescale_intercept"), Some(&(-1024.0).into()));
//! # Ok::<(), zt_dicom::zt_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod attributes;
mod compressed;
mod data_set;
mod elements;
mod format;
mod fragments;
mod frames;
mod inflate;
mod levels;
mod native;
mod palette;
mod pixels;
mod rle;
mod samples;
mod series;
mod syntax;
mod tag;

pub use zt_core;
pub use zt_image;

pub use crate::format::Dicom;
pub use crate::levels::Window;
