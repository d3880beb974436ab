use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use zt_safetensors::zt_core::{
    Archive, Context, DType, Entry, ErrorKind, Format, Result, Source, Tensor,
};
use zt_safetensors::{Safetensors, SafetensorsIndex};

use crate::{file, names, open};

/// A folder `model` with the shards `1` (tensor `a`) and `2` (tensor `b`), and `3` outside it.
fn folder() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("model")).unwrap();
    for (path, name, value) in [("model/1", "a", 1), ("model/2", "b", 2), ("3", "c", 3)] {
        let header = format!(
            r#"{{"__metadata__":{{"format":"pt"}},"{name}":{{"dtype":"U8","shape":[],"data_offsets":[0,1]}}}}"#
        );
        fs::write(root.path().join(path), file(&header, &[value])).unwrap();
    }
    root
}

fn open_index(root: &TempDir, weight_map: &str) -> Result<Archive> {
    let path = root.path().join("model/model.safetensors.index.json");
    fs::write(
        &path,
        format!(r#"{{"metadata":{{"total_size":2}},"weight_map":{{{weight_map}}}}}"#),
    )?;
    SafetensorsIndex::new().open(&Source::open(path)?, &Context::new())
}

#[test]
fn tensors_come_in_the_order_of_the_index_with_all_metadata() {
    let model = open_index(&folder(), r#""b":"2","a":"1""#).unwrap();
    assert_eq!(names(&model), ["b", "a"]);
    assert_eq!(model.entries()[0].read().unwrap().as_slice::<u8>().unwrap(), [2]);
    assert_eq!(model.attributes().to_string(), r#"{"format": "pt", "total_size": 2}"#);
}

#[test]
fn a_missing_shard_spoils_only_its_own_tensors() {
    let model = open_index(&folder(), r#""a":"1","b":"absent""#).unwrap();
    assert!(model.entry("a").unwrap().read().is_ok());
    assert_eq!(model.entry("b").unwrap().read().unwrap_err().kind(), ErrorKind::Io);
    assert!(model.verify().is_err());
}

#[test]
fn an_index_and_shard_that_disagree_lose_no_name() {
    let model = open_index(&folder(), r#""x":"1""#).unwrap();
    assert_eq!(names(&model), ["x", "a"]);
    assert_eq!(model.entries()[0].read().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_shard_outside_the_folder_is_refused() {
    let root = folder();
    for path in ["../3".into(), root.path().join("3")] {
        let error = open_index(&root, &format!(r#""c":{path:?}"#)).unwrap_err();
        assert!(error.message().contains("not a file in the model's folder"), "{error}");
    }
}

fn open_path(path: &Path) -> Archive {
    SafetensorsIndex::new().open(&Source::open(path).unwrap(), &Context::new()).unwrap()
}

/// Tensors `w0` and so on, each of `len` bytes that hold its number.
fn weights(lens: &[usize]) -> Archive {
    let mut model = Archive::new();
    for (number, &len) in lens.iter().enumerate() {
        let tensor = Tensor::from_vec(&[len], vec![number as u8; len]).unwrap();
        model.push(Entry::from_tensor(&format!("w{number}"), tensor)).unwrap();
    }
    model
}

fn save(model: &Archive, root: &TempDir, max_bytes: u64) -> Result<()> {
    let path = root.path().join("m.safetensors");
    Safetensors::new().max_shard_bytes(max_bytes).save(model, &path, &Context::new())
}

fn files(root: &TempDir) -> Vec<(String, Vec<u8>)> {
    let items = fs::read_dir(root).unwrap().map(Result::unwrap);
    let read = |item: fs::DirEntry| {
        (item.file_name().into_string().unwrap(), fs::read(item.path()).unwrap_or_default())
    };
    let mut files: Vec<_> = items.map(read).collect();
    files.sort();
    files
}

/// A snapshot links to the model's own blobs, and large ones on to a store that all models share.
#[test]
#[cfg(unix)]
fn a_model_in_a_hub_cache_opens() {
    use std::os::unix::fs::symlink;
    let (saved, hub) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    save(&weights(&[3, 3]), &saved, 3).unwrap();
    let (blobs, snapshot) = (hub.path().join("model/blobs"), hub.path().join("model/snapshots/0"));
    [&blobs, &snapshot].into_iter().try_for_each(fs::create_dir_all).unwrap();
    for (digest, (name, bytes)) in files(&saved).into_iter().enumerate() {
        let blob = blobs.join(digest.to_string());
        if name.ends_with(".safetensors") {
            fs::create_dir_all(hub.path().join(format!("blobs/{digest}"))).unwrap();
            symlink(format!("../../blobs/{digest}/{digest}"), &blob).unwrap();
        }
        fs::write(blob, bytes).unwrap();
        symlink(format!("../../blobs/{digest}"), snapshot.join(name)).unwrap();
    }
    let model = open_path(&snapshot.join("m.safetensors.index.json"));
    assert_eq!(**model.entry("w1").unwrap().read().unwrap().bytes(), [1; 3]);
}

#[test]
fn a_remote_shard_is_opened_once_and_only_when_used() {
    let (root, asked) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    save(&weights(&[2, 1, 1]), &root, 2).unwrap();
    let (folder, log) = (root.path().to_owned(), asked.clone());
    let index = Source::from_bytes(fs::read(folder.join("m.safetensors.index.json")).unwrap());
    let index = index.with_siblings(move |name| {
        log.lock().unwrap().push(name.to_owned());
        Source::open(folder.join(name))
    });
    let model = SafetensorsIndex::new().open(&index, &Context::new()).unwrap().cast(DType::I16);
    assert!(asked.lock().unwrap().is_empty());
    for (name, value) in [("w1", 1), ("w2", 2)] {
        assert_eq!(model.entry(name).unwrap().read().unwrap().as_slice::<i16>().unwrap(), [value]);
    }
    assert_eq!(*asked.lock().unwrap(), ["m-00002-of-00002.safetensors"]);
}

#[test]
fn a_shard_that_is_not_kept_open_is_never_read_from_its_replacement() {
    let root = tempfile::tempdir().unwrap();
    save(&weights(&[1; 100]), &root, 1).unwrap();
    let model = open_path(&root.path().join("m.safetensors.index.json"));
    assert_eq!(**model.entry("w99").unwrap().read().unwrap().bytes(), [99]);
    save(&weights(&[2; 100]), &root, 1).unwrap();
    assert_eq!(**model.entry("w1").unwrap().read().unwrap().bytes(), [1]);
    assert_eq!(model.entry("w99").unwrap().read().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn shards_fill_in_order_and_replace_every_file_of_the_old_model() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("other.safetensors"), []).unwrap();
    let listing = || Vec::from_iter(files(&root).into_iter().map(|(name, _)| name)).join(" ");
    let model = weights(&[9, 2, 2, 1]);
    save(&model, &root, 1).unwrap();
    save(&model, &root, 99).unwrap();
    assert_eq!(listing(), "m.safetensors other.safetensors");

    save(&model, &root, 4).unwrap();
    let shards = [1, 2, 3].map(|number| format!("m-0000{number}-of-00003.safetensors")).join(" ");
    assert_eq!(listing(), format!("{shards} m.safetensors.index.json other.safetensors"));
    let second = open(files(&root).remove(1).1).unwrap();
    assert_eq!(names(&second), ["w1", "w2"]);
    assert_eq!(second.attributes().to_string(), r#"{"format": "pt"}"#);
    let saved = open_path(&root.path().join("m.safetensors.index.json"));
    assert_eq!(saved.attributes().get("total_size"), Some(&14.into()));
}

#[test]
fn a_failed_save_leaves_the_old_model_whole() {
    let root = tempfile::tempdir().unwrap();
    save(&weights(&[1, 1]), &root, 1).unwrap();
    fs::create_dir(root.path().join("m-00003-of-00003.safetensors")).unwrap();
    let before = files(&root);
    // The first fails in its last shard, and the second when that is moved onto the folder.
    let mut unfit = weights(&[2]);
    let large = Entry::from_tensor("large", Tensor::from_vec(&[1], vec![300]).unwrap());
    unfit.push(large.cast(DType::U8).unwrap()).unwrap();
    for model in [unfit, weights(&[2, 2, 2])] {
        assert!(save(&model, &root, 1).is_err());
        assert_eq!(files(&root), before);
    }
}

#[test]
fn shards_that_were_joined_are_refused() {
    let shard = fs::read(folder().path().join("model/1")).unwrap();
    assert_eq!(open(shard.repeat(2)).unwrap_err().kind(), ErrorKind::Unsupported);
}
