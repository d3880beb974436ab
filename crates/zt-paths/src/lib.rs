//! What a path or a URL stands for, and how it is shown.
//!
//! This crate serves zt's formats and front ends, and may change in any release.

#![forbid(unsafe_code)]

mod secrets;
#[cfg(feature = "walk")]
mod walk;
pub mod zarr;

pub use secrets::without_secrets;
#[cfg(feature = "walk")]
pub use walk::{is_hidden, walk};
