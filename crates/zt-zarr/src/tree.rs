//! Lists the arrays under the root by their paths.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result, Source, Value};

use crate::entry;
use crate::json::{self, member, members};
use crate::keys::Keys;
use crate::metadata::{self, Metadata, Version};
use crate::store::{Store, linked_folder};

/// So many files of a large store are measured on opening, and more only if streaming needs it.
const MEASURED_FILES: usize = 4096;

/// As many as prove, at the ratio that streaming allows, any size that a disk holds.
const MAX_MEASURED_FILES: usize = 1 << 16;

/// How many chunks of a large array that cannot be listed stand for all.
const SAMPLED_CHUNKS: usize = 4;

struct Walk<'a> {
    store: Arc<Store>,
    version: Version,
    /// The metadata files that the root has copies of, by key.
    consolidated: BTreeMap<String, Value>,
    archive: Archive,
    /// The bytes of metadata read so far, and those that the arrays decode to.
    header_bytes: u64,
    decoded_bytes: u64,
    largest: Option<(u64, Keys)>,
    context: &'a Context,
}

/// The arrays of a store, and about how many bytes it holds if that matters to the limits.
pub(crate) fn list(source: &Source, context: &Context) -> Result<(Archive, u64)> {
    let (store, root_file) = Store::open(source, context)?;
    let root = json::read(&root_file, "the root's metadata", context)?;
    let is_copies = *member(&root, "zarr_consolidated_format") != Value::Null;
    let version = match member(&root, "zarr_format").as_int::<u64>() {
        _ if is_copies => Version::Two,
        Some(2) => Version::Two,
        Some(3) => Version::Three,
        Some(other) => return Err(Error::unsupported(format!("Zarr {other} is not supported"))),
        None => return Err(json::invalid("zarr_format")),
    };
    let mut walk = Walk {
        store: Arc::new(store),
        version,
        consolidated: BTreeMap::new(),
        archive: Archive::new(),
        header_bytes: root_file.size(),
        decoded_bytes: 0,
        largest: None,
        context,
    };
    let root = walk.consolidate(root, is_copies)?;
    let is_consolidated =
        !walk.consolidated.is_empty() || *member(&root, "consolidated_metadata") != Value::Null;
    if !walk.store.can_list() && !is_consolidated && !walk.is_array(&root) {
        return Err(Error::unsupported(
            "a server cannot list a group that has no consolidated metadata; \
                 open one of its arrays by its URL, or run zarr.consolidate_metadata",
        ));
    }
    walk.visit("", &root, 0)?;
    let size = walk.measure()?;
    Ok((walk.archive, size))
}

impl Walk<'_> {
    /// Takes in the copies of other metadata files, and returns the root's own.
    fn consolidate(&mut self, root: Value, is_copies: bool) -> Result<Value> {
        let copies = |object| members(member(object, "metadata")).iter();
        if self.version == Version::Three {
            let nodes = copies(member(&root, "consolidated_metadata"));
            self.consolidated =
                nodes.map(|(path, node)| (format!("{path}/zarr.json"), node.clone())).collect();
            return Ok(root);
        }
        let all = match is_copies {
            true => root.clone(),
            false if self.store.can_list() || self.is_array(&root) => return Ok(root),
            false => self.document(".zmetadata")?.unwrap_or(Value::Null),
        };
        self.consolidated =
            copies(&all).map(|(key, file)| (key.to_owned(), file.clone())).collect();
        if is_copies { self.node("")?.ok_or_else(|| json::invalid(".zgroup")) } else { Ok(root) }
    }

    /// A copy may be stale, so it is used only where that saves a round trip or nothing else is.
    fn document(&mut self, key: &str) -> Result<Option<Value>> {
        if (self.store.can_list() || self.consolidated.is_empty())
            && let Some(file) = self.store.get(key, self.context)?
        {
            self.header_bytes = self.header_bytes.saturating_add(file.size());
            self.context.limits().check_header_bytes(self.header_bytes)?;
            return json::read(&file, key, self.context).map(Some);
        }
        Ok(self.consolidated.get(key).cloned())
    }

    fn node(&mut self, prefix: &str) -> Result<Option<Value>> {
        if self.version == Version::Three {
            return self.document(&format!("{prefix}zarr.json"));
        }
        match self.document(&format!("{prefix}.zarray"))? {
            Some(array) if self.is_array(&array) => Ok(Some(array)),
            Some(_) => Err(json::invalid("shape")),
            None => self.document(&format!("{prefix}.zgroup")),
        }
    }

    fn is_array(&self, node: &Value) -> bool {
        match self.version {
            Version::Two => ["shape", "dtype"].iter().any(|key| *member(node, key) != Value::Null),
            Version::Three => member(node, "node_type").as_str() != Some("group"),
        }
    }

    fn children(&self, prefix: &str) -> Result<BTreeSet<(String, bool)>> {
        if self.store.can_list() {
            return self.store.folders(prefix);
        }
        let keys = self.consolidated.range(prefix.to_owned()..);
        let rests = keys.map_while(|(key, _)| key.strip_prefix(prefix));
        Ok(rests.filter_map(|rest| Some((rest.split_once('/')?.0.to_owned(), false))).collect())
    }

    /// `prefix` is the node's path and a slash, or empty for the root.
    fn visit(&mut self, prefix: &str, node: &Value, depth: usize) -> Result<()> {
        self.context.check_interrupt()?;
        self.context.limits().check_depth(depth)?;
        let attributes = match self.version {
            Version::Two => self.document(&format!("{prefix}.zattrs"))?.unwrap_or(Value::Null),
            Version::Three => member(node, "attributes").clone(),
        };
        let mut attributes = members(&attributes).clone();
        if self.is_array(node) {
            if let names @ Value::List(_) = member(node, "dimension_names") {
                attributes.insert("dimension_names", names.clone());
            }
            let name = prefix.strip_suffix('/').unwrap_or("data");
            let entry = match self.array(name, prefix, node) {
                Err(error) if depth == 0 && error.kind() == ErrorKind::Damaged => {
                    return Err(error);
                }
                entry => entry.unwrap_or_else(|error| Entry::unreadable(name, error)),
            };
            return self.push(entry.with_attributes(attributes));
        }
        for (name, value) in attributes.iter() {
            self.archive.attributes_mut().insert(format!("{prefix}{name}"), value.clone());
        }
        for (name, is_link) in self.children(prefix)? {
            let (path, inner) = (format!("{prefix}{name}"), format!("{prefix}{name}/"));
            let outcome = match name.as_str() {
                "" | "." | ".." => Err(Error::damaged("its path leads out of its group")),
                _ if is_link => Err(linked_folder(&path)),
                _ => self.node(&inner).and_then(|node| match node {
                    Some(node) => self.visit(&inner, &node, depth + 1),
                    None => {
                        self.archive
                            .add_remark(format!("{path:?} is neither an array nor a group"));
                        Ok(())
                    }
                }),
            };
            match outcome {
                Err(error)
                    if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported) =>
                {
                    self.push(Entry::unreadable(&path, error))?;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn array(&mut self, name: &str, prefix: &str, node: &Value) -> Result<Entry> {
        let metadata: Metadata = metadata::parse(self.version, node, self.context)?;
        let len = metadata.element.dtype.byte_len(&metadata.shape)? as u64;
        let keys = Keys::new(self.store.clone(), prefix, &metadata)?;
        self.decoded_bytes = self.decoded_bytes.saturating_add(len);
        if !self.store.can_list() && self.largest.as_ref().is_none_or(|(most, _)| len > *most) {
            self.largest = Some((len, Keys::new(self.store.clone(), prefix, &metadata)?));
        }
        entry::new(name, metadata, keys, self.context)
    }

    fn push(&mut self, entry: Entry) -> Result<()> {
        self.context.limits().check_entries(self.archive.entries().len() as u64 + 1)?;
        self.archive.push(entry)
    }

    /// Tells a large store from a few bytes that only claim to be one, by the size of its chunks.
    fn measure(&self) -> Result<u64> {
        let (context, decoded) = (self.context, self.decoded_bytes);
        let mut size = self.header_bytes;
        if let Store::Folder(root) = &*self.store
            && context.check_decoded_bytes(decoded).is_err()
        {
            let mut count = 0;
            let outcome = self.store.each_key("", context, &mut |key| {
                size =
                    size.saturating_add(root.join(key).symlink_metadata().map_or(0, |it| it.len()));
                count += 1;
                let can_stream = size >= decoded >> 16 || count >= MAX_MEASURED_FILES;
                if count >= MEASURED_FILES && can_stream {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            });
            // What cannot be listed adds nothing, and fails once it is read.
            outcome.or_else(|_| context.check_interrupt())?;
        } else if let Some((_, keys)) = &self.largest
            && context.check_streamed_bytes(decoded).is_err()
        {
            let count = keys.grid.chunk_count();
            let numbers = (0..count).step_by(count.div_ceil(SAMPLED_CHUNKS).max(1));
            let mut sizes = context.map(numbers, |number| {
                let found = self.store.get_in_place(&keys.key(number), context);
                Ok(found.ok().flatten().map_or(0, |chunk| chunk.size()))
            })?;
            // One chunk alone proves no others.
            sizes.sort_unstable();
            let largest = sizes.pop().unwrap_or(0);
            let typical = sizes.pop().unwrap_or(0);
            size =
                size.saturating_add(largest).saturating_add(typical.saturating_mul(count as u64));
        }
        Ok(size)
    }
}
