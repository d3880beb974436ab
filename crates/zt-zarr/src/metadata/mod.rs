//! What an array's metadata file says.

mod array;
mod element;
mod fill;
mod v2;
mod v3;

use zt_core::{Context, Error, Result, Value};

pub(crate) use self::array::{KeyEncoding, Metadata};
use crate::json;

/// As NumPy.
const MAX_AXES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Version {
    Two,
    Three,
}

pub(crate) fn parse(version: Version, node: &Value, context: &Context) -> Result<Metadata> {
    let shape = json::sizes(node, "shape")?;
    if shape.len() > MAX_AXES {
        return Err(Error::unsupported(format!("the array has more than {MAX_AXES} axes")));
    }
    match version {
        Version::Two => v2::parse(node, shape, context),
        Version::Three => v3::parse(node, shape, context),
    }
}
