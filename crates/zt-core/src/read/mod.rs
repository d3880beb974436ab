//! Turns a view of an entry into bytes.

mod cast;
mod content;
mod cuts;
mod decoded;
mod fetch;
mod gather;
mod raw;
mod session;
mod swap;
mod target;
mod transpose;

pub(crate) use content::{Content, Data};
pub(crate) use cuts::{Cuts, rows_ahead};
pub(crate) use raw::Place;
pub(crate) use session::Session;
pub(crate) use swap::to_little_endian;
pub(crate) use target::Target;
