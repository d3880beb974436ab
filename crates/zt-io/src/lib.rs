//! Turns the files of machine learning into typed n-dimensional arrays, and back.
//!
//! Every file opens as an [`Archive`] of lazy [`Entry`]s, whatever its format, which is told from
//! its content. Opening reads headers only.
//!
//! ```
//! # #[cfg(all(feature = "png", feature = "npy"))] {
//! # let folder = std::env::temp_dir().join(format!("zt-example-{}", std::process::id()));
//! # std::fs::create_dir_all(&folder)?;
//! # std::env::set_current_dir(&folder)?;
//! let ramp = zt::Tensor::from_vec(&[2, 3], vec![0_u8, 50, 100, 150, 200, 250])?;
//! zt::save("ramp.png", &ramp)?;
//! assert_eq!(zt::load("ramp.png")?, ramp);
//!
//! let file = zt::open("ramp.png")?;
//! assert_eq!(file.format(), Some("png"));
//! let last_column = file.primary()?.select(":, -1")?;
//! assert_eq!(last_column.read()?.as_slice::<u8>()?, [100, 250]);
//!
//! let bytes = zt::encode(last_column, &zt::npy::Npy::new())?;
//! assert_eq!(zt::detect(bytes)?, "npy");
//! # std::fs::remove_dir_all(&folder)?;
//! # }
//! # Ok::<(), zt::Error>(())
//! ```
//!
//! Each format is a Cargo feature, and a file whose feature is off gives an error that names it.
//! The default is `npy`, `npz`, `png`, `jpeg` and `lz4`; `images`, `audio`, `video` and
//! `checkpoints` are families; `http` opens URLs, and `members` tars and zips; `full` is everything
//! that builds with Rust and a C compiler. `ffmpeg-bundled` adds the codecs of a minimal FFmpeg
//! that it builds from source, and `ffmpeg` those of the system's.

#[cfg(feature = "_image")]
mod batch;
mod catalog;
#[cfg(feature = "http")]
mod http;
mod input;
#[cfg(feature = "members")]
mod members;
mod open;
mod pack;
mod save;

use std::path::Path;

#[cfg(feature = "_image")]
pub use batch::{Batch, BatchOptions, BatchStream};
pub use catalog::{Content, missing_feature};
#[cfg(feature = "http")]
pub use http::Http;
pub use input::IntoSource;
#[cfg(feature = "members")]
pub use members::{Member, Members, Sample, members};
pub use open::OpenOptions;
pub use pack::{pack, unpack};
pub use save::SaveOptions;
#[cfg(feature = "_audio")]
pub use zt_audio as audio;
pub use zt_core::*;
#[cfg(feature = "dicom")]
pub use zt_dicom as dicom;
#[cfg(feature = "exr")]
pub use zt_exr as exr;
#[cfg(feature = "gguf")]
pub use zt_gguf as gguf;
#[cfg(feature = "hdf5")]
pub use zt_hdf5 as hdf5;
#[cfg(any(feature = "avif", feature = "heic"))]
pub use zt_heif as heif;
#[cfg(feature = "_image")]
pub use zt_image as image;
#[cfg(feature = "jxl")]
pub use zt_jxl as jxl;
#[cfg(feature = "lz4")]
pub use zt_lz4 as lz4;
#[cfg(feature = "mat")]
pub use zt_mat as mat;
#[cfg(feature = "nifti")]
pub use zt_nifti as nifti;
#[cfg(feature = "npy")]
pub use zt_npy as npy;
#[cfg(feature = "npz-rust")]
pub use zt_npz as npz;
#[cfg(feature = "onnx")]
pub use zt_onnx as onnx;
#[cfg(feature = "safetensors")]
pub use zt_safetensors as safetensors;
#[cfg(feature = "torch")]
pub use zt_torch as torch;
#[cfg(feature = "_video")]
pub use zt_video as video;
#[cfg(feature = "zarr")]
pub use zt_zarr as zarr;
#[cfg(feature = "ztensor")]
pub use zt_ztensor as ztensor;

/// The name of a file's format, judged by its content.
///
/// # Errors
/// If the file cannot be read, or is of no known format.
pub fn detect(input: impl IntoSource) -> Result<&'static str> {
    let options = OpenOptions::new();
    let (source, registry) = (options.source(input)?, options.configured());
    options.detect(&registry, &source).map(Format::name).map_err(|(error, _)| error)
}

/// Opens a file, reading its headers only. [`OpenOptions`] does so with options.
///
/// # Errors
/// If the file cannot be read, is of no known format, or has damaged headers.
pub fn open(input: impl IntoSource) -> Result<Archive> {
    OpenOptions::new().open(input)
}

/// Opens a file through a memory map, so that entries stored raw are read without a copy.
///
/// # Safety
/// As [`Source::map`]: the file must not change while the archive or a tensor from it lives.
///
/// # Errors
/// As [`open`].
#[allow(unsafe_code)]
pub unsafe fn map(path: impl AsRef<Path>) -> Result<Archive> {
    // SAFETY: the caller makes the same promise.
    unsafe { OpenOptions::new().map(path) }
}

/// Reads a file's only entry, or a movie's video.
///
/// # Errors
/// As [`open`], or if the data is damaged or there are several entries.
pub fn load(input: impl IntoSource) -> Result<Tensor> {
    open(input)?.primary()?.read()
}

/// Decodes all of a file and checks every checksum, in bounded memory.
///
/// # Errors
/// As [`open`] and [`Archive::verify`].
pub fn verify(input: impl IntoSource) -> Result<Report> {
    open(input)?.verify()
}

/// Encodes a tensor, an entry or an archive in memory.
///
/// # Errors
/// If `format` cannot hold the data exactly as given.
pub fn encode(data: impl Into<Archive>, format: &dyn Format) -> Result<Vec<u8>> {
    format.encode(&data.into(), &Context::new())
}

/// Saves a tensor, an entry or an archive in the format that the extension of `path` names. The
/// file is replaced only once the new one is complete. [`SaveOptions`] does so with options.
///
/// # Errors
/// If there is no such format, it cannot hold the data exactly as given, or writing fails.
pub fn save(path: impl AsRef<Path>, data: impl Into<Archive>) -> Result<()> {
    SaveOptions::new().save(path, data)
}
