//! Writes a store of version 3.

mod array;
mod folder;
mod tree;
mod zip;

pub(crate) use self::folder::folder;
pub(crate) use self::zip::zip;
