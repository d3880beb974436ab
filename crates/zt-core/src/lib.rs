//! The model that every zt format shares.
//!
//! A file is an [`Archive`]: ordered, named, lazy [`Entry`]s, plus [`Attributes`]. Opening reads
//! headers only. An entry is narrowed with a [`Selection`] and read as a [`Tensor`], into a
//! caller's buffer, or in batches. This crate knows no format; [`codec`] holds what a format
//! implements.
//!
//! ```
//! use zt_core::{Entry, Tensor};
//!
//! let grid = Tensor::from_vec(&[3, 2], vec![0_i32, 1, 2, 3, 4, 5])?;
//! let column = Entry::from_tensor("grid", grid).select("::-1, 0")?.read()?;
//! assert_eq!(column.as_slice::<i32>()?, [4, 2, 0]);
//! # Ok::<(), zt_core::Error>(())
//! ```

mod archive;
mod attributes;
mod axis;
mod bits;
mod buffer;
mod bytes;
mod cast;
mod checksum;
mod context;
mod crew;
mod decoder;
mod dtype;
mod element;
mod entry;
mod error;
mod fields;
mod findings;
mod format;
mod indices;
mod integrity;
mod layout;
mod limits;
#[cfg(feature = "ndarray")]
mod ndarray;
mod origin;
mod read;
mod reader;
mod registry;
mod save;
mod selection;
mod sink;
mod source;
mod tensor;
mod total;
mod verify;
mod view;

pub use archive::Archive;
pub use attributes::{Attributes, Value};
pub use axis::Axis;
pub use bytes::Bytes;
pub use context::Context;
pub use dtype::{DType, Field, Kind};
pub use element::Element;
pub use entry::{Batches, Entry, Pieces};
pub use error::{Error, ErrorKind, Result};
pub use findings::Warning;
pub use format::Format;
pub use half::{bf16, f16};
pub use integrity::Integrity;
pub use layout::{ByteOrder, Stored};
pub use limits::Limits;
pub use registry::Registry;
pub use selection::{Index, Selection};
pub use source::{ReadAt, Source};
pub use tensor::Tensor;
pub use verify::Report;

/// What the author of a [`Format`] needs, and its users do not.
///
/// [`Format::parse`] reads headers and returns an [`Archive`]. An entry whose elements lie in the
/// file as they are, or inside one compressed stream, declares a [`Layout`](codec::Layout); any
/// other brings a [`Decoder`](codec::Decoder). Selections, limits, streaming, byte order and the
/// naming of errors are handled here for both.
pub mod codec {
    pub use crate::bits::Bits;
    pub use crate::buffer::Buffer;
    pub use crate::checksum::{Checksum, Digest};
    pub use crate::decoder::{Decoder, Output};
    pub use crate::fields::Fields;
    pub use crate::format::Confidence;
    pub use crate::indices::Indices;
    pub use crate::integrity::Verification;
    pub use crate::layout::{Compressed, Layout};
    pub use crate::reader::Reader;
    pub use crate::save::{inherit_access, save_with};
    pub use crate::sink::{Sink, stream_with};
}
