//! Zip files (PKWARE's APPNOTE), for the formats that are made of one: npz, PyTorch, Keras, Zarr.
//!
//! Members are stored or deflated, of any size. Bytes that belong to no member get a remark, and
//! several zip files joined into one are refused. This crate serves zt's formats, and may change
//! in any release.

#![forbid(unsafe_code)]

mod directory;
mod end;
mod member;
mod neighbours;
mod record;
mod write;

pub use directory::{latest_members, members};
pub use member::{Contents, Member};
pub use record::{first_name, is_zip};
pub use write::Writer;
