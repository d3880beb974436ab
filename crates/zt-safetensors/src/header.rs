//! The JSON header, which lists every tensor's type, shape and bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zt_core::codec::Confidence;

/// The one key that names no tensor.
pub(crate) const METADATA_KEY: &str = "__metadata__";

/// The size of the length that precedes the header.
pub(crate) const PREFIX_LEN: u64 = 8;

/// The longest header that the reference library reads.
pub(crate) const MAX_HEADER_LEN: u64 = 100_000_000;

/// How much `head` looks like the start of a file.
pub(crate) fn sniff(head: &[u8]) -> Confidence {
    let Some((len, json)) = head.split_first_chunk() else { return Confidence::No };
    let Some(members) = json.trim_ascii_start().strip_prefix(b"{") else {
        return Confidence::No;
    };
    // There is no signature, but the first bytes are a length and so can mimic any short one.
    let is_plausible = (2..=MAX_HEADER_LEN).contains(&u64::from_le_bytes(*len))
        && matches!(members.trim_ascii_start().first(), Some(b'"' | b'}'));
    if is_plausible { Confidence::Certain } else { Confidence::IfNamed }
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Description<'a> {
    #[serde(borrow)]
    pub(crate) dtype: Cow<'a, str>,
    pub(crate) shape: Vec<usize>,
    /// The start and end of the bytes, counted from the end of the header.
    pub(crate) data_offsets: (u64, u64),
}

/// Tensors are a list, as a map would lose their order and hide a repeated name.
#[derive(Default)]
pub(crate) struct Header<'a> {
    pub(crate) metadata: BTreeMap<String, String>,
    pub(crate) tensors: Vec<(String, Description<'a>)>,
}

impl<'de> Deserialize<'de> for Header<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(HeaderVisitor)
    }
}

struct HeaderVisitor;

impl<'de> Visitor<'de> for HeaderVisitor {
    type Value = Header<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of tensors")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut metadata: Option<Option<BTreeMap<String, String>>> = None;
        let mut tensors = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            if name != METADATA_KEY {
                tensors.push((name, map.next_value()?));
            } else if metadata.replace(map.next_value()?).is_some() {
                return Err(de::Error::duplicate_field(METADATA_KEY));
            }
        }
        Ok(Header { metadata: metadata.flatten().unwrap_or_default(), tensors })
    }
}

impl Serialize for Header<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.metadata.is_empty() {
            map.serialize_entry(METADATA_KEY, &self.metadata)?;
        }
        for (name, description) in &self.tensors {
            map.serialize_entry(name, description)?;
        }
        map.end()
    }
}
