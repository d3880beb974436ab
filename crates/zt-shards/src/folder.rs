//! Chooses the file by which a model's folder is opened.

use std::fs;
use std::path::{Path, PathBuf};

use zt_core::{Error, ErrorKind, Result};

use crate::name::ShardName;

/// The names that transformers and torch look for, in transformers' order.
const NAMES: [&str; 5] = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
    ".metadata",
];

/// Failing those, the first of these that any file ends with. An index outranks its shards.
const ENDINGS: [&str; 6] =
    [".safetensors.index.json", ".safetensors", ".bin.index.json", "model.bin", ".gguf", ".onnx"];

const NAMES_SHOWN: usize = 5;

/// The file that stands for the model in `folder`, and the name of the format to open it as where
/// detection would give only a part of the model.
///
/// # Errors
/// [`ErrorKind::UnknownFormat`] if the folder holds no model, and [`ErrorKind::InvalidArgument`]
/// if it holds several.
pub fn find_model(folder: &Path) -> Result<(PathBuf, Option<&'static str>)> {
    let (name, format) = list(folder).and_then(choose).map_err(|error| error.with_path(folder))?;
    Ok((folder.join(name), format))
}

fn list(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for item in fs::read_dir(folder)? {
        let item = item?;
        if !item.file_type()?.is_dir() {
            names.extend(item.file_name().into_string());
        }
    }
    names.sort_unstable();
    Ok(names)
}

fn choose(mut names: Vec<String>) -> Result<(String, Option<&'static str>)> {
    if let Some(name) = NAMES.into_iter().find(|known| names.iter().any(|name| name == known)) {
        return Ok((name.to_owned(), None));
    }
    // macOS leaves a `._name` beside each file on other systems' disks.
    names.retain(|name| !name.starts_with('.'));
    let ending = ENDINGS.into_iter().find(|ending| names.iter().any(|name| name.ends_with(ending)));
    names.retain(|name| ending.is_some_and(|ending| name.ends_with(ending)));
    names.dedup_by(|later, first| {
        let shards = ShardName::parse(later).zip(ShardName::parse(first));
        shards.is_some_and(|(later, first)| (later.stem, later.count) == (first.stem, first.count))
    });
    match &names[..] {
        [] => Err(Error::new(
            ErrorKind::UnknownFormat,
            "this is a folder, and holds no model; name a file in it",
        )),
        [only] => match ShardName::parse(only) {
            Some(shard) if shard.extension == "gguf" => Ok((only.clone(), Some("gguf-split"))),
            Some(shard) if shard.count > 1 => Err(Error::damaged(format!(
                "{only:?} is one of {} shards, but their index is missing",
                shard.count
            ))),
            _ => Ok((only.clone(), None)),
        },
        several => {
            let shown = several[..several.len().min(NAMES_SHOWN)].join(", ");
            let more = if several.len() > NAMES_SHOWN { ", ..." } else { "" };
            Err(Error::invalid(format!("the folder holds several models; name one: {shown}{more}")))
        }
    }
}
