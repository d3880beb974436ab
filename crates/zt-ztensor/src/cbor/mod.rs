//! CBOR (RFC 8949), as far as manifests use it.
//!
//! No general library will do: a version 2 reader must reject every encoding of a value but the
//! deterministic one.

mod code;
mod decode;
mod encode;
mod item;

pub(crate) use decode::decode;
pub(crate) use encode::encode;
pub(crate) use item::Item;
