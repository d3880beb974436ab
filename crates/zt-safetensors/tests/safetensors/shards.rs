use std::fs;

use tempfile::TempDir;
use zt_safetensors::SafetensorsIndex;
use zt_safetensors::zt_core::{Archive, Context, ErrorKind, Format, Result, Source};

use crate::{file, names};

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
