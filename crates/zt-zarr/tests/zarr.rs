//! Stores that are hostile, huge or in the way. tests/interop compares values with zarr-python.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use zt_zarr::Zarr;
use zt_zarr::zt_core::{
    Archive, Context, Entry, Error, ErrorKind, Format, Limits, Result, Source, Tensor,
};

fn open(store: &Path) -> Result<Archive> {
    Zarr::new().open(&Source::open(store.join("zarr.json"))?, &Context::new())
}

fn read(store: &Path) -> Result<Tensor> {
    open(store)?.primary()?.read()
}

fn grid() -> Tensor {
    Tensor::from_vec(&[4, 3], (0..12_i16).collect()).unwrap()
}

fn save(data: impl Into<Archive>, path: &Path) -> Result<()> {
    Zarr::new().chunks(&[2, 2]).save(&data.into(), path, &Context::new())
}

/// The metadata of an array of bytes with one axis, whose fill value is 7.
fn describe(store: &Path, len: u64, chunk_len: u64, codecs: &str) {
    let metadata = format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [{len}], "data_type": "uint8",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [{chunk_len}]}}}},
        "chunk_key_encoding": {{"name": "v2"}}, "fill_value": 7, "codecs": [{codecs}]}}"#
    );
    fs::write(store.join("zarr.json"), metadata).unwrap();
}

#[test]
fn a_large_store_streams_and_one_that_only_claims_to_be_is_refused() {
    let store = tempfile::tempdir().unwrap();
    describe(store.path(), 100 << 30, 1 << 20, r#""bytes""#);
    let first_piece = || open(store.path())?.primary()?.pieces()?.next().unwrap();
    assert_eq!(first_piece().unwrap_err().kind(), ErrorKind::LimitExceeded);
    fs::write(store.path().join("0"), vec![1; 1 << 20]).unwrap();
    assert_eq!(first_piece().unwrap()[(1 << 20) - 1..][..2], [1, 7]);
    assert_eq!(read(store.path()).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn shards_that_list_one_string_trillions_of_times_are_refused() {
    let (mut shard, mut codec) = (b"\x01\0\0\0\x01\0\0\0a".to_vec(), r#""vlen-utf8""#.to_owned());
    for depth in 0..6 {
        let record = [0, shard.len() as u64].map(u64::to_le_bytes);
        shard.extend(record.as_flattened().repeat(200));
        codec = format!(
            r#"{{"name": "sharding_indexed", "configuration": {{"chunk_shape": [{}], "codecs": [{codec}],
            "index_codecs": [{{"name": "bytes", "configuration": {{"endian": "little"}}}}]}}}}"#,
            200_u64.pow(depth)
        );
    }
    let store = tempfile::tempdir().unwrap();
    describe(store.path(), 1, 200_u64.pow(6), &codec);
    let root = store.path().join("zarr.json");
    let of_bytes = fs::read_to_string(&root).unwrap();
    fs::write(root, of_bytes.replace("uint8", "string").replace(": 7", r#": """#)).unwrap();
    fs::write(store.path().join("0"), shard).unwrap();
    assert_eq!(read(store.path()).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_sparse_array_costs_only_the_chunks_that_it_has() {
    let store = tempfile::tempdir().unwrap();
    describe(store.path(), 1 << 50, 1, r#""bytes""#);
    for (key, value) in [("5", 1), ("05", 2), ("6.0", 3)] {
        fs::write(store.path().join(key), [value]).unwrap();
    }
    let archive = open(store.path()).unwrap();
    let part = archive.primary().unwrap().select("4:30000000").unwrap().read().unwrap();
    assert_eq!(part.bytes()[..4], [7, 1, 7, 7]);
}

#[test]
fn a_shard_is_read_by_its_index() {
    let store = tempfile::tempdir().unwrap();
    let sharding = r#"{"name": "sharding_indexed", "configuration":
        {"chunk_shape": [2], "codecs": ["bytes"], "index_codecs": ["bytes"]}}"#;
    describe(store.path(), 6, 6, sharding);
    let write = |index: [u64; 6]| {
        let shard = [&[1, 2, 3, 4][..], &index.map(u64::to_le_bytes).concat()].concat();
        fs::write(store.path().join("0"), shard).unwrap();
    };
    write([2, 2, u64::MAX, u64::MAX, 0, 2]);
    assert_eq!(read(store.path()).unwrap().bytes()[..], [3, 4, 7, 7, 1, 2]);
    for (offset, len) in [(u64::MAX, 2), (51, 2), (0, 3), (0, 1 << 60)] {
        write([2, 2, offset, len, 0, 2]);
        assert_eq!(read(store.path()).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn no_changed_or_missing_byte_gives_a_panic_or_another_value() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("a.zarr");
    save(grid(), &store).unwrap();
    let context = Context::new().with_limits(Limits::new().max_decoded_bytes(1 << 20));
    for key in ["c/1/0", "zarr.json"] {
        let whole = fs::read(store.join(key)).unwrap();
        for at in 0..whole.len() {
            let changed = [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
            for bytes in [&changed[..], &whole[..at]] {
                fs::write(store.join(key), bytes).unwrap();
                let source = Source::open(store.join("zarr.json")).unwrap();
                match Zarr::new().open(&source, &context).and_then(|it| it.primary()?.read()) {
                    Ok(values) => assert!(key == "zarr.json" || values == grid()),
                    Err(error) => assert!(!error.is_panic(), "{error}"),
                }
            }
        }
        fs::write(store.join(key), whole).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn no_link_leaves_the_store_or_passes_for_a_missing_chunk() {
    let folder = tempfile::tempdir().unwrap();
    let (store, other) = (folder.path().join("a.zarr"), folder.path().join("b.zarr"));
    save(grid(), &other).unwrap();
    let links = [("c/0/0", "c/0/0"), ("c/1", "c/1"), ("c/0/1", "none"), ("c", "none"), ("c", "")];
    for (key, target) in links.into_iter().chain([("zarr.json", "zarr.json")]) {
        save(grid(), &store).unwrap();
        fs::rename(store.join(key), store.join("moved")).unwrap();
        std::os::unix::fs::symlink(other.join(target), store.join(key)).unwrap();
        let error = read(&store).unwrap_err();
        assert!(error.message().contains("not a file in the store's folder"), "{key}: {error}");
    }
}

#[test]
fn a_store_that_is_removed_does_not_read_as_its_fill_value() {
    let folder = tempfile::tempdir().unwrap();
    save(grid(), &folder.path().join("a.zarr")).unwrap();
    let archive = open(&folder.path().join("a.zarr")).unwrap();
    drop(folder);
    assert_eq!(archive.primary().unwrap().read().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_store_is_replaced_only_by_a_whole_one_and_nothing_else_is() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("a.zarr");
    save(grid(), &store).unwrap();
    let named = |name| Entry::from_tensor(name, grid());
    let broken = Entry::unreadable("broken", Error::damaged("no"));
    for second in [broken, named("../out"), named("/root"), named("a/in"), named("zarr.json")] {
        let mut archive = Archive::from(named("a"));
        archive.push(second).unwrap();
        save(archive, &store).unwrap_err();
        assert_eq!(read(&store).unwrap(), grid());
    }
    save(open(&store).unwrap().primary().unwrap().select("2:").unwrap(), &store).unwrap();
    assert_eq!(read(&store).unwrap().as_slice::<i16>().unwrap(), [6, 7, 8, 9, 10, 11]);
    assert!(!store.join("c/1").exists());

    assert_eq!(save(grid(), folder.path()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_first_store_that_zt_wrote_still_reads() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/written/store.zarr.zip");
    let store = Zarr::new().open(&Source::open(path).unwrap(), &Context::new()).unwrap();
    let ramp = Tensor::from_vec(&[3, 4], (0..12_u8).map(|at| f32::from(7 * at)).collect());
    assert_eq!(store.entry("a").unwrap().read().unwrap(), ramp.unwrap());
}

#[test]
fn groups_and_attributes_pass_through_a_zip_file() {
    let mut archive = Archive::from(Entry::from_tensor("in/grid", grid()));
    archive.attributes_mut().insert("in/scale", 0.1);
    archive.attributes_mut().insert("no/group", "\"NaN\" 1.5");
    let zip = Zarr::new().encode(&archive, &Context::new()).unwrap();
    let found = Zarr::new().open(&Source::from_bytes(zip), &Context::new()).unwrap();
    assert_eq!(found.attributes(), archive.attributes());
    assert_eq!(found.entry("in/grid").unwrap().read().unwrap(), grid());
}
