//! What the elements of a dataset or attribute are.

mod class;
mod conversion;
mod element;
mod message;
mod scalar;

pub(crate) use class::{Class, Datatype};
pub(crate) use conversion::Conversion;
pub(crate) use element::Element;
