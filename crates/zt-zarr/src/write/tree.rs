//! Lays out an archive as groups and arrays.

use std::collections::{BTreeMap, HashSet};

use zt_core::{Archive, Attributes, Context, Error, Result, Value};

use super::array::{self, Put};

/// With `is_ordered`, keys are put in the same order however many threads compress.
pub(super) fn store(
    archive: &Archive,
    chunks: Option<&[usize]>,
    put: &Put<'_>,
    is_ordered: bool,
    context: &Context,
) -> Result<()> {
    if let Some(chunks) = chunks {
        let fits = |entry: &zt_core::Entry| entry.shape().is_ok_and(|it| it.len() == chunks.len());
        if chunks.contains(&0) || !archive.entries().iter().any(fits) {
            return Err(Error::invalid(format!(
                "chunks {chunks:?} must have a length above zero for each axis of an array"
            )));
        }
    }
    let writer = array::Writer { chunks, put, is_ordered, context };
    if let [only] = archive.entries()
        && only.name() == "data"
    {
        let all = archive.attributes().iter().chain(only.attributes().iter());
        let mut attributes = Attributes::new();
        for (name, value) in all {
            attributes.insert(name, value.clone());
        }
        return put_node(put, "", writer.write(only, "", &attributes)?).map(drop);
    }
    let group =
        |attributes| [("node_type", "group".into()), ("attributes", Value::Map(attributes))];
    let mut groups = groups(archive)?;
    let root = group(groups.remove("").unwrap_or_default());
    let mut copies = Attributes::new();
    for (prefix, attributes) in groups {
        copies
            .insert(prefix.trim_end_matches('/'), put_node(put, prefix, group(attributes).into())?);
    }
    for entry in archive.entries() {
        let prefix = format!("{}/", entry.name());
        let fields = writer.write(entry, &prefix, entry.attributes());
        let fields = fields.map_err(|error| error.with_entry(entry.name()))?;
        copies.insert(entry.name(), put_node(put, &prefix, fields)?);
    }
    // With copies of all other metadata at its root, a store can be listed from a plain server.
    let consolidated = [
        ("kind", "inline".into()),
        ("must_understand", false.into()),
        ("metadata", Value::Map(copies)),
    ];
    let consolidated = ("consolidated_metadata", Value::Map(consolidated.into_iter().collect()));
    put_node(put, "", root.into_iter().chain([consolidated]).collect()).map(drop)
}

/// Writes the metadata of a group or an array, and returns it.
fn put_node(put: &Put<'_>, prefix: &str, fields: Vec<(&str, Value)>) -> Result<Value> {
    let fields = fields.into_iter().filter(|(_, value)| *value != Value::Null);
    let node = Value::Map(fields.chain([("zarr_format", 3.into())]).collect());
    put(&format!("{prefix}zarr.json"), format!("{node}\n").as_bytes()).map(|()| node)
}

/// The groups that the entries' names imply, by their paths with a final slash, each with the
/// attributes that are named for it.
fn groups(archive: &Archive) -> Result<BTreeMap<&str, Attributes>> {
    let names: HashSet<&str> = archive.entries().iter().map(|entry| entry.name()).collect();
    let mut groups = BTreeMap::from([("", Attributes::new())]);
    for name in archive.entries().iter().map(|entry| entry.name()) {
        let is_bad = |part: &str| {
            let is_drive = cfg!(windows) && part.contains(':');
            part.trim_matches('.').is_empty()
                || part == "zarr.json"
                || part.contains('\\')
                || is_drive
        };
        if name.split('/').any(is_bad) {
            return Err(Error::invalid(format!("{name:?} cannot be a path in a Zarr store")));
        }
        for (slash, _) in name.match_indices('/') {
            if names.contains(&name[..slash]) {
                let parent = &name[..slash];
                return Err(Error::invalid(format!(
                    "{parent:?} cannot be an array and hold {name:?}"
                )));
            }
            groups.entry(&name[..=slash]).or_default();
        }
    }
    for (name, value) in archive.attributes().iter() {
        let mut ends = name.rmatch_indices('/').map(|(slash, _)| slash + 1);
        let end = ends.find(|&end| groups.contains_key(&name[..end])).unwrap_or(0);
        if let Some(attributes) = groups.get_mut(&name[..end]) {
            attributes.insert(&name[end..], value.clone());
        }
    }
    Ok(groups)
}
