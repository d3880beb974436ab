//! Models in several files.

use std::fs;

use tempfile::TempDir;
use zt_torch::zt_core::{Archive, Context, ErrorKind, Format, Result, Source, Tensor};
use zt_torch::{TorchDistributed, TorchIndex};

use crate::{fixture, names, open};

/// The folder that four processes saved, in which every tensor counts up from zero.
fn checkpoint() -> TempDir {
    let (folder, context) = (tempfile::tempdir().unwrap(), Context::new());
    for member in
        zt_zip::members(&Source::from_bytes(fixture("distributed.zip")), &context).unwrap()
    {
        let bytes = member.open().unwrap().entry("").unwrap().read().unwrap();
        fs::write(folder.path().join(member.name()), bytes.bytes()).unwrap();
    }
    folder
}

fn open_checkpoint(folder: &TempDir) -> Result<Archive> {
    TorchDistributed::new().open(&Source::open(folder.path().join(".metadata"))?, &Context::new())
}

fn ramp(shape: &[usize]) -> Tensor {
    let values = (0..shape.iter().product()).map(|value: usize| value as f32);
    Tensor::from_vec(shape, values.collect()).unwrap()
}

#[test]
fn the_chunks_of_a_distributed_checkpoint_are_joined() {
    let folder = checkpoint();
    let model = open_checkpoint(&folder).unwrap();
    assert_eq!(model.attributes().get("step"), Some(&7.into()));
    let shapes: [(&str, &[usize]); 6] = [
        ("rows", &[7, 3]),
        ("columns", &[3, 7]),
        ("tiles", &[5, 3, 6]),
        ("middle", &[3, 6, 2]),
        ("few", &[2, 2]),
        ("whole", &[4, 2]),
    ];
    for (name, shape) in shapes {
        let (entry, want) =
            (model.entry(&format!("model.{name}")).unwrap(), Archive::from(ramp(shape)));
        for selection in ["...", "1:", "::-2, 1"] {
            let want = want.primary().unwrap().select(selection).unwrap().read().unwrap();
            assert_eq!(entry.select(selection).unwrap().read().unwrap(), want, "{name}");
        }
        let rows: Vec<_> =
            entry.batches(1).unwrap().map(|row| row.unwrap().bytes().to_vec()).collect();
        assert_eq!(rows.concat(), **ramp(shape).bytes(), "{name}");
    }
    assert!(model.verify().unwrap().entries().all(|(_, found)| found.name() == "checksummed"));
}

#[test]
fn a_file_of_chunks_does_not_pass_for_its_first_tensor() {
    let error = open(fs::read(checkpoint().path().join("__0_0.distcp")).unwrap()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.message().contains("folder"),
        "{error}"
    );
}

#[test]
fn a_changed_or_missing_chunk_fails_its_tensor() {
    let folder = checkpoint();
    let path = folder.path().join("__1_0.distcp");
    let mut bytes = fs::read(&path).unwrap();
    let second_chunk = &ramp(&[12]).bytes()[24..].to_vec();
    let start = bytes.windows(24).position(|window| window == second_chunk).unwrap();
    bytes[start] ^= 1;
    fs::write(&path, bytes).unwrap();
    let rows = || open_checkpoint(&folder).unwrap().entry("model.rows").unwrap().clone();
    assert_eq!(rows().read().unwrap_err().kind(), ErrorKind::Damaged);
    assert!(rows().batches(1).unwrap().any(|row| row.is_err()));
    fs::remove_file(path).unwrap();
    assert_eq!(rows().read().unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(rows().select(..2).unwrap().read().unwrap(), ramp(&[2, 3]));
}

#[test]
fn an_index_joins_its_shards() {
    let folder = tempfile::tempdir().unwrap();
    for (shard, file) in [("1.bin", "no_crc.pt"), ("2.bin", "bare.pt")] {
        fs::write(folder.path().join(shard), fixture(file)).unwrap();
    }
    let path = folder.path().join("pytorch_model.bin.index.json");
    fs::write(&path, r#"{"weight_map": {"data": "2.bin", "w": "1.bin"}}"#).unwrap();
    let model = TorchIndex::new().open(&Source::open(path).unwrap(), &Context::new()).unwrap();
    assert_eq!(names(&model), ["data", "w"]);
    let want = open(fixture("no_crc.pt")).unwrap().primary().unwrap().read().unwrap();
    assert_eq!(model.entry("w").unwrap().read().unwrap(), want);
}
