use std::fs;

use tempfile::TempDir;
use zt_onnx::Onnx;
use zt_onnx::zt_core::{Archive, Context, ErrorKind, Format, Result, Source};

use crate::{INT8, delimited, initializer, model, number, open};

/// A tensor of four bytes.
fn external(name: &str, location: &str, offset: &str) -> Vec<u8> {
    let pair = |key: &str, value: &str| {
        delimited(13, &[delimited(1, key.as_bytes()), delimited(2, value.as_bytes())].concat())
    };
    let data = [pair("location", location), pair("offset", offset), number(14, 1)].concat();
    initializer(name, INT8, 4, &data)
}

/// Opens a model in a folder of its own, with a `data.bin` of the bytes 0 to 15 in it and above it.
fn open_in(root: &TempDir, tensors: &[Vec<u8>]) -> Archive {
    let folder = root.path().join("model");
    fs::create_dir(&folder).unwrap();
    for place in [root.path(), &folder] {
        fs::write(place.join("data.bin"), Vec::from_iter(0..16)).unwrap();
    }
    fs::write(folder.join("model.onnx"), model(&tensors.concat())).unwrap();
    Onnx::new().open(&Source::open(folder.join("model.onnx")).unwrap(), &Context::new()).unwrap()
}

fn read(model: &Archive, name: &str) -> Result<Vec<u8>> {
    Ok(model.entry(name)?.read()?.bytes().to_vec())
}

#[test]
fn tensors_may_be_tied_but_may_not_overlap() {
    let root = TempDir::new().unwrap();
    let at = |name, offset| external(name, "data.bin", offset);
    let model = open_in(&root, &[at("a", "4"), at("tied", "4"), at("next", "8"), at("bad", "1")]);
    assert_eq!(read(&model, "tied").unwrap(), [4, 5, 6, 7]);
    assert_eq!(read(&model, "next").unwrap(), [8, 9, 10, 11]);
    assert!(read(&model, "bad").unwrap_err().message().contains("overlap"));
}

#[test]
fn an_offset_outside_the_file_is_refused() {
    for offset in ["13", "18446744073709551615", "-1", "x"] {
        let root = TempDir::new().unwrap();
        let model = open_in(&root, &[external("w", "data.bin", offset)]);
        assert_eq!(read(&model, "w").unwrap_err().kind(), ErrorKind::Damaged, "{offset}");
    }
}

#[test]
fn a_path_outside_the_folder_is_refused() {
    let root = TempDir::new().unwrap();
    let absolute = root.path().join("data.bin");
    let tensors =
        [external("up", "../data.bin", "0"), external("absolute", absolute.to_str().unwrap(), "0")];
    let model = open_in(&root, &tensors);
    for name in ["up", "absolute"] {
        assert!(
            read(&model, name).unwrap_err().message().contains("not a file in the model's folder")
        );
    }
}

#[test]
fn a_missing_file_is_named() {
    let root = TempDir::new().unwrap();
    let error = read(&open_in(&root, &[external("w", "gone.bin", "0")]), "w").unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("gone.bin"), "{error}");
}

#[test]
fn a_model_in_memory_lists_its_external_tensors() {
    let model = open(model(&external("w", "data.bin", "0"))).unwrap();
    assert_eq!(read(&model, "w").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_remote_sidecar_is_opened_only_when_it_is_read() {
    let tensors = [external("w", "data.bin", "4"), external("gone", "gone.bin", "0")];
    let source = Source::from_bytes(model(&tensors.concat())).with_siblings(|name| {
        assert_eq!(name, "data.bin");
        Ok(Source::from_bytes(Vec::<u8>::from_iter(0..16)))
    });
    let model = Onnx::new().open(&source, &Context::new()).unwrap();
    assert_eq!(model.entry("gone").unwrap().exact_shape().unwrap(), [4]);
    assert_eq!(read(&model, "w").unwrap(), [4, 5, 6, 7]);
}

#[test]
fn models_that_were_joined_are_refused() {
    let file = model(&external("w", "data.bin", "0"));
    assert_eq!(open(file.repeat(2)).unwrap_err().kind(), ErrorKind::Unsupported);
}
