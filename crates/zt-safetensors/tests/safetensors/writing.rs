use zt_safetensors::Safetensors;
use zt_safetensors::zt_core::{Archive, Context, DType, Entry, ErrorKind, Format, Result, Tensor};

use crate::{names, open};

fn zeros(name: &str, dtype: DType) -> Entry {
    let (len, bytes) = (dtype.block_len(), vec![0_u8; dtype.size()]);
    Entry::from_tensor(name, Tensor::from_bytes(dtype, &[len], bytes).unwrap())
}

fn encode(archive: &Archive) -> Result<Vec<u8>> {
    Safetensors::new().encode(archive, &Context::new())
}

#[test]
fn entries_keep_their_order_and_are_aligned() {
    let mut archive = Archive::new();
    for (name, dtype) in [("z", DType::U8), ("y", DType::F16), ("x", DType::F64)] {
        archive.push(zeros(name, dtype)).unwrap();
    }
    let file = encode(&archive).unwrap();
    let start = file.as_ptr().addr();
    let written = open(file).unwrap();
    assert_eq!(names(&written), ["z", "y", "x"]);
    for entry in written.entries() {
        let offset = entry.stored().unwrap().bytes().as_ptr().addr() - start;
        assert!(offset.is_multiple_of(entry.dtype().unwrap().size()), "{entry:?} is at {offset}");
    }
}

#[test]
fn attributes_become_strings() {
    let entry = zeros("w", DType::U8).with_attributes([("axis", 1)].into_iter().collect());
    let mut archive = Archive::from(entry);
    archive.attributes_mut().insert("name", "tiny");
    archive.attributes_mut().insert("betas", vec![0.5, 1.0]);
    let want = [("name", "tiny"), ("betas", "[0.5, 1.0]"), ("w.axis", "1")];
    assert_eq!(*open(encode(&archive).unwrap()).unwrap().attributes(), want.into_iter().collect());
}

#[test]
fn what_cannot_be_held_is_refused_with_a_format_that_can() {
    let cases = [
        (zeros("w", DType::C128), ".zt or .npz"),
        (zeros("w", DType::unicode(2)), "write .npz"),
        (zeros("w", DType::block("q4_0", 32, 18)), "write .zt"),
        (zeros("__metadata__", DType::U8), "reserves"),
    ];
    for (entry, advice) in cases {
        let error = encode(&entry.into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(advice), "{error}");
    }
}
