//! Sharded models: a JSON index that maps each tensor to the file that holds it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json};
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Error, ErrorKind, Format, Result, Source, Value};

use crate::Safetensors;

/// A model split over several safetensors files, opened by its `.safetensors.index.json`.
///
/// The shards must lie in the index's folder, and are mapped if it is. The tensors of a missing
/// shard are listed as unreadable. The attributes are the metadata of the index and of the shards.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SafetensorsIndex;

impl SafetensorsIndex {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

#[derive(Deserialize)]
struct Index {
    metadata: Option<Map<String, Json>>,
    weight_map: Map<String, Json>,
}

impl Format for SafetensorsIndex {
    fn name(&self) -> &'static str {
        "safetensors-index"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["safetensors.index.json"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let holds = |text: &[u8]| head.windows(text.len()).any(|window| window == text);
        if !head.trim_ascii_start().starts_with(b"{") {
            Confidence::No
        } else if holds(b"\"weight_map\"") && holds(b".safetensors\"") {
            Confidence::Likely
        } else {
            Confidence::IfNamed
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        context.limits().check_header_bytes(source.size())?;
        let index: Index = serde_json::from_slice(&source.bytes(0, source.size())?)
            .map_err(|error| Error::damaged(format!("the index is malformed: {error}")))?;
        context.limits().check_entries(index.weight_map.len() as u64)?;

        let mut archive = Archive::new();
        let mut shards = BTreeMap::new();
        for (name, file) in &index.weight_map {
            let file = file
                .as_str()
                .ok_or_else(|| Error::damaged("its shard is not a file name").with_entry(name))?;
            if !shards.contains_key(file) {
                shards.insert(file, open_shard(source, file, context)?);
            }
            let found = shards[file].as_ref().map_err(Error::clone).and_then(|shard| {
                let lacking = |_| Error::damaged(format!("its shard {file:?} does not hold it"));
                shard.entry(name).cloned().map_err(lacking)
            });
            archive.push(found.unwrap_or_else(|error| Entry::unreadable(name, error)))?;
        }
        for (file, shard) in &shards {
            if let Ok(shard) = shard {
                add_unlisted(&mut archive, shard, file, &index)?;
            }
        }
        for (key, value) in index.metadata.into_iter().flatten() {
            archive.attributes_mut().insert(key, attribute(value));
        }
        Ok(archive)
    }
}

/// A shard that is damaged or out of bounds fails the model; one that is absent, only its tensors.
fn open_shard(index: &Source, file: &str, context: &Context) -> Result<Result<Archive>> {
    context.check_interrupt()?;
    match index.sibling(file) {
        Ok(shard) => Safetensors.open(&shard, context).map(Ok),
        Err(error) if error.kind() == ErrorKind::Damaged => Err(error),
        Err(error) => Ok(Err(error)),
    }
}

/// Adds what `shard` holds and the index does not mention: its metadata, and any stray tensor.
fn add_unlisted(archive: &mut Archive, shard: &Archive, file: &str, index: &Index) -> Result<()> {
    for (key, value) in shard.attributes().iter() {
        archive.attributes_mut().insert(key, value.clone());
    }
    for entry in shard.entries() {
        let name = entry.name();
        match index.weight_map.get(name) {
            None => archive.push(entry.clone())?,
            Some(listed) if listed == file => {}
            Some(_) => archive.add_remark(format!("{file:?} holds an unused copy of {name:?}")),
        }
    }
    Ok(())
}

fn attribute(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => value.into(),
        Json::Number(number) => number.as_i128().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(attribute).collect(),
        Json::Object(map) => {
            Value::Map(map.into_iter().map(|(key, value)| (key, attribute(value))).collect())
        }
    }
}
