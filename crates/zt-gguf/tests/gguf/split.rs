//! Models in several parts.

use std::fs;

use zt_gguf::GgufSplit;
use zt_gguf::zt_core::{Archive, Context, Entry, ErrorKind, Format, Result, Source};

use crate::{file, pair, tensor};

/// Opens a model of two parts by the second. The parts that are there state these `numbers`.
fn open_parts(numbers: &[u16], tensor_count: i32) -> Result<Archive> {
    let folder = tempfile::tempdir()?;
    for (name, number) in ["m-00002-of-00002.gguf", "m-00001-of-00002.gguf"].iter().zip(numbers) {
        let pairs = [
            pair("split.no", 2, &number.to_le_bytes()),
            pair("split.count", 2, &2_u16.to_le_bytes()),
            pair("split.tensors.count", 5, &tensor_count.to_le_bytes()),
        ];
        fs::write(folder.path().join(name), file(&pairs, &[tensor(&name[..7], 8, 0, 0)], 32))?;
    }
    GgufSplit::new()
        .open(&Source::open(folder.path().join("m-00002-of-00002.gguf"))?, &Context::new())
}

#[test]
fn any_part_opens_them_all() {
    let model = open_parts(&[1, 0], 2).unwrap();
    assert_eq!(Vec::from_iter(model.entries().iter().map(Entry::name)), ["m-00001", "m-00002"]);
    assert_eq!(model.attributes().get("split.no"), Some(&0.into()));
}

#[test]
fn a_part_that_is_missing_misnamed_or_lacks_tensors_fails_the_model() {
    assert_eq!(open_parts(&[1], 2).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(open_parts(&[0, 0], 2).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(open_parts(&[1, 0], 3).unwrap_err().kind(), ErrorKind::Damaged);
}
