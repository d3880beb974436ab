//! Fixtures decode to what the reference libraries made of them, as each expected.json records.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zt::{Archive, Entry, Result, Source};

use crate::fixtures;

fn describe(entry: &Entry) -> Result<Value> {
    let tensor = entry.read()?;
    let digest: String =
        Sha256::digest(tensor.bytes()).iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(json!({"dtype": tensor.dtype().to_string(), "shape": tensor.shape(), "sha256": digest}))
}

fn compare(archive: &Archive, expected: &Value) -> Result<(), String> {
    for (name, wanted) in expected.as_object().unwrap() {
        let entry = if name.is_empty() { archive.primary() } else { archive.entry(name) };
        let found = entry.and_then(describe).map_err(|error| error.to_string())?;
        if let Some((key, value)) =
            wanted.as_object().unwrap().iter().find(|(key, value)| found[key] != **value)
        {
            return Err(format!("{name:?} has {key} {}, not {value}", found[key]));
        }
    }
    Ok(())
}

fn expectations(family: &Path) -> Value {
    fs::read(family.join("expected.json"))
        .map_or(json!({}), |text| serde_json::from_slice(&text).unwrap())
}

#[test]
#[allow(unsafe_code)]
fn fixtures_decode_as_the_references_do_whether_opened_or_mapped() {
    fixtures::check_each(|path| {
        let family =
            path.ancestors().find(|folder| folder.parent() == Some(&fixtures::path(""))).unwrap();
        let expected = &expectations(family)[path.strip_prefix(family).unwrap().to_str().unwrap()];
        // SAFETY: nothing writes to the fixtures.
        for source in [Source::open(path), unsafe { Source::map(path) }] {
            let archive = zt::open(source.unwrap()).map_err(|error| error.to_string())?;
            if !expected.is_null() {
                compare(&archive, expected)?;
            }
            if !fixtures::readable(&archive).map_err(|error| error.to_string())?.is_empty() {
                archive.verify().map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    });
}

#[test]
#[cfg(feature = "full")]
fn no_recorded_fixture_escapes_detection() {
    for family in fs::read_dir(fixtures::path("")).unwrap().map(|item| item.unwrap().path()) {
        for name in expectations(&family).as_object().unwrap().keys() {
            assert!(fixtures::is_built(&family.join(name)), "{name}");
        }
    }
}

#[test]
fn formats_with_a_signature_are_detected_under_any_name() {
    fixtures::check_each(|path| {
        let format = zt::detect(path).unwrap();
        let bytes = fs::read(path).unwrap();
        let misnamed = zt::detect(Source::from_bytes(bytes).with_name("array.NPY"));
        let may_need_its_name =
            ["lz4", "tga", "onnx", "safetensors-index", "wmf", "dicom"].contains(&format);
        match misnamed {
            Ok(found) if found == format => Ok(()),
            Err(_) if may_need_its_name => Ok(()),
            other => Err(format!("{format} is taken for {other:?}")),
        }
    });
}
