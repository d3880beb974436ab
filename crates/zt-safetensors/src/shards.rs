//! Writes a model as shards and an index, in place of any old one.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value as Json, json};
use zt_core::codec::{Sink, inherit_access, save_with};
use zt_core::{Archive, Attributes, Context, Error, Result};
use zt_shards::ShardName;

use crate::write::{describe, write};

const EXTENSION: &str = "safetensors";
const INDEX_SUFFIX: &str = ".index.json";

/// The key of an index's metadata that holds the bytes of all tensors.
const TOTAL_SIZE: &str = "total_size";

/// The shards, which keep the order of the entries, and the bytes of all their tensors.
pub(crate) fn split(archive: &Archive, max_bytes: u64) -> Result<(Vec<Archive>, u64)> {
    if max_bytes == 0 {
        return Err(Error::invalid("max_shard_bytes must be at least 1"));
    }
    let mut empty = Archive::new();
    // A size that came with the archive is that of the model before it was cast or narrowed.
    let kept = archive.attributes().iter().filter(|(key, _)| *key != TOTAL_SIZE);
    *empty.attributes_mut() = kept.map(|(key, value)| (key, value.clone())).collect::<Attributes>();
    if empty.attributes().get("format").is_none() {
        // transformers refuses a file whose metadata names no framework.
        empty.attributes_mut().insert("format", "pt");
    }
    let (mut shards, mut shard) = (Vec::new(), empty.clone());
    let (mut in_shard, mut total) = (0_u64, 0_u64);
    for entry in archive.entries() {
        let len = entry.dtype()?.byte_len(&describe(entry)?.shape)? as u64;
        if in_shard.saturating_add(len) > max_bytes && !shard.entries().is_empty() {
            shards.push(std::mem::replace(&mut shard, empty.clone()));
            in_shard = 0;
        }
        shard.push(entry.clone())?;
        (in_shard, total) = (in_shard.saturating_add(len), total.saturating_add(len));
    }
    shards.push(shard);
    Ok((shards, total))
}

pub(crate) fn save(
    archive: &Archive,
    path: &Path,
    max_bytes: u64,
    context: &Context,
) -> Result<()> {
    let save = || {
        let given = path.file_name().and_then(|name| name.to_str());
        let given = given.ok_or_else(|| Error::invalid("an index needs file names in Unicode"))?;
        let single = given.strip_suffix(INDEX_SUFFIX).unwrap_or(given);
        let stem = single.strip_suffix(".safetensors").unwrap_or(single);
        let index = format!("{single}{INDEX_SUFFIX}");
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));

        let (shards, total) = split(archive, max_bytes)?;
        let mut stage = Stage::new(folder)?;
        if let ([only], true) = (&shards[..], given == single) {
            stage.add(single, |sink| write(only, &mut sink.watched(context)))?;
        } else {
            let mut weight_map = Map::new();
            for (number, shard) in (1..).zip(&shards) {
                let file = ShardName { stem, number, count: shards.len(), extension: EXTENSION };
                let file = file.to_string();
                stage.add(&file, |sink| write(shard, &mut sink.watched(context)))?;
                let names = shard.entries().iter().map(|entry| entry.name().to_owned());
                weight_map.extend(names.map(|name| (name, Json::from(file.as_str()))));
            }
            let json = json!({"metadata": {TOTAL_SIZE: total}, "weight_map": weight_map});
            stage.add(&index, |sink| Ok(writeln!(sink, "{json:#}")?))?;
        }
        // An old single file would outrank the new index in transformers, and old shards take room.
        stage.commit(|name| {
            let shard = ShardName::parse(name);
            name == single
                || name == index
                || shard.is_some_and(|shard| (shard.stem, shard.extension) == (stem, EXTENSION))
        })
    };
    save().map_err(|error| error.with_path(path))
}

/// New files in a hidden folder, which is removed with whatever is left in it.
struct Stage<'a> {
    folder: &'a Path,
    hidden: tempfile::TempDir,
    names: Vec<String>,
}

impl<'a> Stage<'a> {
    fn new(folder: &'a Path) -> Result<Self> {
        let hidden = tempfile::Builder::new().prefix(".zt-").suffix(".tmp").tempdir_in(folder)?;
        fs::create_dir(hidden.path().join("old"))?;
        fs::create_dir(hidden.path().join("new"))?;
        Ok(Self { folder, hidden, names: Vec::new() })
    }

    fn add(&mut self, name: &str, write: impl FnOnce(&mut Sink<'_>) -> Result<()>) -> Result<()> {
        let (staged, shown) = (self.hidden.path().join("new").join(name), self.folder.join(name));
        save_with(&staged, |sink| write(sink).map_err(|error| error.with_path(&shown)))?;
        self.names.push(name.to_owned());
        Ok(())
    }

    /// Moves every file that `is_old` out and then the new ones in, so that the folder never holds
    /// a mix of the two models. If a move fails, those before it are undone.
    fn commit(mut self, is_old: impl Fn(&str) -> bool) -> Result<()> {
        let (old, new) = (self.hidden.path().join("old"), self.hidden.path().join("new"));
        let mut moves = Vec::new();
        for item in fs::read_dir(self.folder)? {
            let item = item?;
            if item.file_name().to_str().is_some_and(&is_old) && !item.file_type()?.is_dir() {
                moves.push((item.path(), old.join(item.file_name())));
            }
        }
        // Another number of shards has other names, and takes after any of the old files.
        let files = moves.iter().map(|(path, _)| path).filter(|path| path.is_file());
        for (name, any) in self.names.iter().zip(files.cycle()) {
            let namesake = self.folder.join(name);
            inherit_access(if namesake.is_file() { &namesake } else { any }, &new.join(name))?;
        }
        moves.extend(self.names.iter().map(|name| (new.join(name), self.folder.join(name))));
        for (done, (from, to)) in moves.iter().enumerate() {
            let Err(error) = fs::rename(from, to) else { continue };
            let undone = moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from));
            if undone.is_err() {
                self.hidden.disable_cleanup(true);
                let message = format!("{error}; the old files are kept in {}", old.display());
                return Err(io::Error::new(error.kind(), message).into());
            }
            return Err(error.into());
        }
        Ok(())
    }
}
