//! The JSON index that maps each tensor to the file that holds it.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::{Map, Value as Json};
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Error, ErrorKind, Format, Result, Source, Value};

#[derive(Deserialize)]
struct Index {
    metadata: Option<Map<String, Json>>,
    weight_map: Map<String, Json>,
}

/// Judges whether `head` starts an index of shards with this extension.
pub fn sniff_index(head: &[u8], extension: &str) -> Confidence {
    let holds = |text: &[u8]| head.windows(text.len()).any(|window| window == text);
    if !head.trim_ascii_start().starts_with(b"{") {
        Confidence::No
    } else if holds(b"\"weight_map\"") && holds(format!(".{extension}\"").as_bytes()) {
        Confidence::Likely
    } else {
        Confidence::IfNamed
    }
}

/// Lists the tensors of the index `source`, whose shards are of `format`.
///
/// The headers of shards on disk are read at once, for their metadata and for tensors that the
/// index leaves out. A [remote](Source::is_remote) shard is opened when one of its tensors is used.
///
/// # Errors
/// If the index is malformed, or a shard on disk is damaged or outside the index's folder.
pub fn read_index(
    source: &Source,
    format: &'static dyn Format,
    context: &Context,
) -> Result<Archive> {
    context.limits().check_header_bytes(source.size())?;
    let index: Index = serde_json::from_slice(&source.bytes(0, source.size())?)
        .map_err(|error| Error::damaged(format!("the index is malformed: {error}")))?;
    context.limits().check_entries(index.weight_map.len() as u64)?;

    let (weight_map, context) = (index.weight_map, context.clone());
    let model = Arc::new(Model { index: source.clone(), weight_map, format, context });
    let mut archive = if source.is_remote() { model.list_lazily() } else { model.list() }?;
    for (key, value) in index.metadata.into_iter().flatten() {
        archive.attributes_mut().insert(key, attribute(value));
    }
    Ok(archive)
}

struct Model {
    index: Source,
    weight_map: Map<String, Json>,
    format: &'static dyn Format,
    context: Context,
}

impl Model {
    /// Each tensor's name and file.
    fn tensors(&self) -> impl Iterator<Item = Result<(&str, &str)>> {
        self.weight_map.iter().map(|(name, file)| match file.as_str() {
            Some(file) => Ok((name.as_str(), file)),
            None => Err(Error::damaged("its shard is not a file name").with_entry(name)),
        })
    }

    fn list(&self) -> Result<Archive> {
        let mut archive = Archive::new();
        let mut shards = BTreeMap::new();
        for tensor in self.tensors() {
            let (name, file) = tensor?;
            if !shards.contains_key(file) {
                shards.insert(file, self.open_shard(file)?);
            }
            let shard = shards[file].as_ref().map_err(Error::clone);
            let found = shard.and_then(|shard| find(shard, file, name));
            archive.push(found.unwrap_or_else(|error| Entry::unreadable(name, error)))?;
        }
        let mut remarks = HashSet::new();
        for (file, shard) in &shards {
            let Ok(shard) = shard else { continue };
            self.add_unlisted(&mut archive, shard, file)?;
            for remark in shard.remarks().iter().filter(|remark| remarks.insert(*remark)) {
                archive.add_remark(format!("{file:?}: {remark}"));
            }
        }
        Ok(archive)
    }

    /// A shard that is damaged or out of bounds fails the model; one that is absent, only its tensors.
    fn open_shard(&self, file: &str) -> Result<Result<Archive>> {
        self.context.check_interrupt()?;
        match self.index.sibling(file) {
            Ok(shard) => self.format.open(&shard, &self.context).map(Ok),
            Err(error) if error.kind() == ErrorKind::Damaged => Err(error),
            Err(error) => Ok(Err(error)),
        }
    }

    /// Adds what `shard` holds and the index does not mention: its metadata, and any stray tensor.
    fn add_unlisted(&self, archive: &mut Archive, shard: &Archive, file: &str) -> Result<()> {
        for (key, value) in shard.attributes().iter() {
            archive.attributes_mut().insert(key, value.clone());
        }
        for entry in shard.entries() {
            let name = entry.name();
            match self.weight_map.get(name) {
                None => archive.push(entry.clone())?,
                Some(listed) if listed == file => {}
                Some(_) => archive.add_remark(format!("{file:?} holds an unused copy of {name:?}")),
            }
        }
        Ok(())
    }

    fn list_lazily(self: &Arc<Self>) -> Result<Archive> {
        let mut archive = Archive::new();
        let mut shards: BTreeMap<&str, Arc<OnceLock<Archive>>> = BTreeMap::new();
        for tensor in self.tensors() {
            let (name, file) = tensor?;
            let (model, opened) = (self.clone(), shards.entry(file).or_default().clone());
            let (own_name, file) = (name.to_owned(), file.to_owned());
            archive.push(Entry::deferred(name, move || {
                // A failure is not kept, as the network may do better next time.
                let shard = match opened.get() {
                    Some(shard) => shard,
                    None => model.fetch_shard(&file).map(|shard| opened.get_or_init(|| shard))?,
                };
                find(shard, &file, &own_name)
            }))?;
        }
        Ok(archive)
    }

    fn fetch_shard(&self, file: &str) -> Result<Archive> {
        let shard = self.open_shard(file)??;
        shard.remarks().iter().for_each(|remark| self.context.remark(remark));
        for name in shard.entries().iter().map(Entry::name) {
            if self.weight_map.get(name).is_none_or(|listed| listed != file) {
                self.context
                    .remark(format_args!("{file:?} holds {name:?}, but the index does not say so"));
            }
        }
        Ok(shard)
    }
}

fn find(shard: &Archive, file: &str, name: &str) -> Result<Entry> {
    let lacking = |_| Error::damaged(format!("its shard {file:?} does not hold it"));
    shard.entry(name).cloned().map_err(lacking)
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
