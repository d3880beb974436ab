//! Objects of several parts. The expected values are those in `make_ztensor.py`.

use zt_ztensor::zt_core::{Archive, Attributes, Context, Entry, ErrorKind, Format, Tensor};
use zt_ztensor::{Version, Ztensor};

use crate::{fixture, open, replace, rewrite};

/// Each entry's description, and its bytes.
fn contents(archive: &Archive) -> Vec<(String, Vec<u8>)> {
    let content = |entry: &Entry| {
        let tensor = entry.read().unwrap();
        (format!("{entry:?} {} {:?}", tensor.dtype(), tensor.shape()), tensor.bytes().to_vec())
    };
    archive.entries().iter().map(content).collect()
}

/// A 2 by 3 matrix `m` of two values, with the given parts of indices.
fn sparse(layout: &str, parts: &[(&str, &[i64])]) -> Archive {
    let mut archive = Archive::new();
    for &(part, numbers) in parts.iter().chain(&[("values", &[5, 6][..])]) {
        let mut attributes: Attributes = [("layout", layout), ("part", part)].into_iter().collect();
        attributes.insert("logical_shape", vec![2, 3]);
        let tensor = Tensor::from_vec(&[numbers.len()], numbers.to_vec()).unwrap();
        archive
            .push(Entry::from_tensor(&format!("m.{part}"), tensor).with_attributes(attributes))
            .unwrap();
    }
    archive
}

#[test]
fn parts_name_their_layout_alike_in_every_version() {
    for file in ["v1_0.zt", "v1_1.zt", "v1_2.zt", "v2.zt"] {
        assert_eq!(
            open(fixture(file)).unwrap().entry("csr.indptr").unwrap().attributes().to_string(),
            r#"{"layout": "sparse_csr", "logical_shape": [2, 3], "part": "indptr"}"#
        );
    }
}

#[test]
fn every_object_survives_being_written_again() {
    for (file, version) in
        [("v1_2.zt", Version::V1_2), ("v1_2.zt", Version::V2), ("v2.zt", Version::V2)]
    {
        let original = open(fixture(file)).unwrap();
        let written = rewrite(&original, &Ztensor::new().version(version)).unwrap();
        assert_eq!(contents(&written), contents(&original), "{file} as {version:?}");
        assert_eq!(written.attributes(), original.attributes());
    }
}

#[test]
fn indices_are_widened_to_what_the_version_allows() {
    let matrix = sparse("sparse_csr", &[("indptr", &[0, 1, 2]), ("indices", &[2, 0])]);
    let written = rewrite(&matrix, &Ztensor::new()).unwrap();
    assert_eq!(
        written.entry("m.indices").unwrap().read().unwrap().as_slice::<u64>().unwrap(),
        [2, 0]
    );
}

#[test]
fn one_part_taken_from_its_object_is_written_as_an_array() {
    let values = Archive::from(open(fixture("v2.zt")).unwrap().entry("csr.values").unwrap());
    assert_eq!(contents(&rewrite(&values, &Ztensor::new()).unwrap()), contents(&values));
}

#[test]
fn indices_that_break_their_layout_are_not_written() {
    let csr = |indptr, indices| sparse("sparse_csr", &[("indptr", indptr), ("indices", indices)]);
    let cases = [
        (csr(&[0, 2], &[0, 1]), "one longer"),
        (csr(&[1, 1, 2], &[0, 1]), "rise from 0"),
        (csr(&[0, 2, 1], &[0, 1]), "rise from 0"),
        (csr(&[0, 1, 1], &[0, 1]), "rise from 0"),
        (csr(&[0, 1, 2], &[0, 3]), "outside"),
        (csr(&[0, 1, 2], &[0, -1]), "negative"),
        (csr(&[0, 2, 2], &[1, 1]), "strictly increasing"),
        (sparse("sparse_coo", &[("coords", &[0, 2, 0, 0])]), "outside"),
        (sparse("sparse_coo", &[("coords", &[1, 1, 2, 2])]), "same coordinates"),
    ];
    for (matrix, problem) in cases {
        let error = rewrite(&matrix, &Ztensor::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
        assert!(error.message().contains(problem), "{error}");
    }
}

#[test]
fn version_1_allows_unsorted_rows() {
    let matrix = sparse("sparse_csr", &[("indptr", &[0, 2, 2]), ("indices", &[2, 0])]);
    let file = Ztensor::new().version(Version::V1_2).encode(&matrix, &Context::new()).unwrap();
    assert!(open(file).unwrap().verify().is_ok());
}

#[test]
fn verify_checks_indices_against_the_shape() {
    let narrowed = replace(&fixture("v1_1.zt"), b"eshape\x82\x02\x03", b"eshape\x82\x02\x02");
    assert!(open(narrowed).unwrap().verify().unwrap_err().message().contains("outside the shape"));
}

#[test]
fn a_compressed_part_with_no_stated_size_is_measured() {
    let matrix = sparse("sparse_coo", &[("coords", &[0, 1, 2, 0])]);
    let format = Ztensor::new().version(Version::V1_2).compress(true);
    let mut file = format.encode(&matrix, &Context::new()).unwrap();
    for _ in matrix.entries() {
        file = replace(&file, b"uncompressed_length", b"absent_before_1.2.0");
    }
    let coords = open(file).unwrap().entry("m.coords").unwrap().read().unwrap();
    assert_eq!(
        (coords.shape(), coords.as_slice::<u64>().unwrap()),
        (&[2, 2][..], &[0, 1, 2, 0][..])
    );
}
