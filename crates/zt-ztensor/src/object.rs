//! Objects and their parts, in terms that every version shares.

use zt_core::{Attributes, ByteOrder, DType, Error, Result, Value};

use crate::digest::Digest;

pub(crate) const DENSE: &str = "dense";
pub(crate) const SPARSE_CSR: &str = "sparse_csr";
pub(crate) const SPARSE_COO: &str = "sparse_coo";

/// The only part of a dense object.
pub(crate) const DATA: &str = "data";

/// The attributes that tie the entry of a part to its object.
const PART: &str = "part";
const LAYOUT: &str = "layout";
const LOGICAL_SHAPE: &str = "logical_shape";
const PARAMETERS: &str = "parameters";

pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) shape: Vec<u64>,
    pub(crate) layout: String,
    pub(crate) attributes: Attributes,
    pub(crate) parts: Vec<Part>,
}

pub(crate) struct Part {
    pub(crate) name: String,
    /// An error if the type is unknown, which leaves the rest of the file readable.
    pub(crate) dtype: Result<DType>,
    /// The size in bytes, once decoded.
    pub(crate) size: u64,
    pub(crate) blob: Blob,
}

/// Where and how a part's bytes are stored.
pub(crate) struct Blob {
    pub(crate) shard: Option<String>,
    pub(crate) offset: u64,
    pub(crate) len: u64,
    pub(crate) encoding: Encoding,
    pub(crate) digest: Option<Digest>,
    pub(crate) byte_order: ByteOrder,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Encoding {
    Raw,
    Zstd,
    Unknown(String),
}

impl Blob {
    pub(crate) fn raw(offset: u64, len: u64) -> Self {
        let (encoding, byte_order) = (Encoding::Raw, ByteOrder::Little);
        Self { shard: None, offset, len, encoding, digest: None, byte_order }
    }
}

impl Object {
    /// The number of elements, which must fit 64 bits (v2 §3.3).
    pub(crate) fn count(&self) -> Result<u64> {
        element_count(&self.shape)
    }

    pub(crate) fn part(&self, name: &str) -> Result<&Part> {
        let found = self.parts.iter().find(|part| part.name == name);
        found.ok_or_else(|| Error::damaged(format!("the part {name:?} is missing")))
    }

    /// The name and attributes of the entry that stands for `part`.
    pub(crate) fn describe_part(&self, part: &Part) -> (String, Attributes) {
        let mut attributes = Attributes::new();
        attributes.insert(PART, part.name.as_str());
        attributes.insert(LAYOUT, self.layout.as_str());
        attributes.insert(LOGICAL_SHAPE, self.shape.clone());
        if !self.attributes.is_empty() {
            attributes.insert(PARAMETERS, self.attributes.clone());
        }
        (format!("{}.{}", self.name, part.name), attributes)
    }

    /// The inverse of [`Self::describe_part`]: an object with no parts yet, and the part's name.
    pub(crate) fn of_part<'a>(entry: &str, attributes: &'a Attributes) -> Option<(Self, &'a str)> {
        let part = attributes.get(PART)?.as_str()?;
        let shape = attributes.get(LOGICAL_SHAPE)?.as_list()?;
        let object = Self {
            name: entry.strip_suffix(part)?.strip_suffix('.')?.to_owned(),
            shape: shape.iter().map(Value::as_int).collect::<Option<_>>()?,
            layout: attributes.get(LAYOUT)?.as_str()?.to_owned(),
            attributes: match attributes.get(PARAMETERS) {
                Some(Value::Map(parameters)) => parameters.clone(),
                _ => Attributes::new(),
            },
            parts: Vec::new(),
        };
        Some((object, part))
    }
}

pub(crate) fn element_count(shape: &[u64]) -> Result<u64> {
    if shape.contains(&0) {
        return Ok(0);
    }
    let count = shape.iter().try_fold(1_u64, |count, &len| count.checked_mul(len));
    count.ok_or_else(|| Error::damaged(format!("shape {shape:?} is larger than any array can be")))
}

/// The bytes of `count` elements. The last byte of a packed type may be partly used.
pub(crate) fn byte_size(dtype: &DType, count: u64) -> u128 {
    u128::from(count.div_ceil(dtype.block_len() as u64)) * dtype.size() as u128
}
