//! An array as either version describes it.

use zt_chunks::Grid;
use zt_core::{Result, Value};

use super::element::Element;
use crate::chain::Chain;
use crate::json;

pub(crate) struct Metadata {
    pub(crate) shape: Vec<usize>,
    pub(crate) element: Element,
    pub(crate) encoding: KeyEncoding,
    pub(crate) chain: Chain,
    /// One element in native byte order; for strings of any length, the string.
    pub(crate) fill: Vec<u8>,
}

/// How a chunk's coordinates become its key.
#[derive(Clone, Copy)]
pub(crate) struct KeyEncoding {
    /// Whether they follow a `c`, as they do by default in version 3.
    pub(crate) has_prefix: bool,
    pub(crate) separator: &'static str,
}

impl KeyEncoding {
    pub(super) fn new(has_prefix: bool, separator: &Value) -> Result<Self> {
        let separator = match separator.as_str() {
            Some("/") => "/",
            Some(".") => ".",
            None if *separator == Value::Null && has_prefix => "/",
            None if *separator == Value::Null => ".",
            _ => return Err(json::invalid("separator")),
        };
        Ok(Self { has_prefix, separator })
    }

    pub(crate) fn key(self, grid: &Grid, number: usize) -> String {
        let coordinates = grid.axes.iter().map(|axis| axis.coordinate(number).to_string());
        let prefix = self.has_prefix.then(|| "c".to_owned());
        let parts: Vec<String> = prefix.into_iter().chain(coordinates).collect();
        if parts.is_empty() { "0".to_owned() } else { parts.join(self.separator) }
    }
}

/// Writers give the chunks of an empty array a length of zero too.
pub(super) fn chunk_shape(object: &Value, name: &str, shape: &[usize]) -> Result<Vec<usize>> {
    let least = usize::from(shape.contains(&0));
    Ok(json::sizes(object, name)?.into_iter().map(|len| len.max(least)).collect())
}
