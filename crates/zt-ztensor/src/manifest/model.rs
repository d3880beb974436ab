//! What the manifests of all versions have in common.

use std::collections::BTreeMap;

use zt_core::{Attributes, Result};

use crate::dtype;
use crate::object::{Object, Part};
use crate::shard::Shard;
use crate::version::Version;

#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) attributes: Attributes,
    pub(crate) shards: BTreeMap<String, Shard>,
    pub(crate) objects: Vec<Object>,
}

/// The start of a root or an object to be written.
pub(super) fn with_attributes(attributes: &Attributes) -> Attributes {
    (!attributes.is_empty()).then(|| ("attributes", attributes.clone())).into_iter().collect()
}

/// The fields of a part that both written versions spell alike.
pub(super) fn part_fields(part: &Part, version: Version) -> Result<Attributes> {
    let (stored, logical) = dtype::names(&part.dtype.clone()?, version)?;
    let digest = part.blob.digest.as_ref().map(|digest| &*digest.0);
    let fields = [("dtype", Some(stored)), ("type", logical), ("digest", digest)];
    Ok(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}
