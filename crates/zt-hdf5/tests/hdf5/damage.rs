use zt_hdf5::Hdf5;
use zt_hdf5::zt_core::{Context, ErrorKind, Format, Limits, Source};

use crate::{VERSIONS, find, fixture, open};

/// The first child of a B-tree node follows the node's prefix and a key.
const NODE_PREFIX: usize = 24;
const CHUNK_KEY: usize = 32;

#[track_caller]
fn assert_damaged(bytes: Vec<u8>, words: &str) {
    let error = open(bytes).and_then(|file| file.verify()).unwrap_err();
    assert!(error.kind() == ErrorKind::Damaged && error.message().contains(words), "{error}");
}

fn put(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
}

/// A file, and the first key of a leaf that lists nine chunks.
fn chunk_leaf() -> (Vec<u8>, usize) {
    let bytes = fixture("layouts_earliest");
    let node = find(&bytes, b"TREE\x01\x00\x09\x00")[0];
    (bytes, node + NODE_PREFIX)
}

#[test]
fn a_file_cut_short_is_refused_on_opening() {
    for version in VERSIONS {
        let mut bytes = fixture(&format!("layouts_{version}"));
        bytes.pop();
        assert!(open(bytes).unwrap_err().message().contains("cut short"));
    }
}

#[test]
fn every_kind_of_checksummed_structure_is_checked() {
    let cases = [
        ("layouts_latest", &["HDF\r", "OHDR", "FAHD", "FADB", "EAHD", "EAIB", "EADB", "BTHD"][..]),
        ("tracked", &["FRHP", "FHIB", "FHDB", "BTIN\0\x05", "BTLF\0\x05"]),
        ("attributes_latest", &["FRHP"]),
        ("shared", &["SMTB"]),
    ];
    for (stem, signatures) in cases {
        for signature in signatures {
            let mut bytes = fixture(stem);
            let at = find(&bytes, signature.as_bytes())[0];
            bytes[at + 13] ^= 1;
            assert_damaged(bytes, "checksum");
        }
    }
}

#[test]
fn a_changed_chunk_fails_fletcher32_and_spares_the_others() {
    let mut bytes = fixture("layouts_earliest");
    let start = [0, 1, 2, 3, 10].map(i32::to_le_bytes).concat();
    find(&bytes, &start).into_iter().for_each(|at| bytes[at] = 9);
    let file = open(bytes).unwrap();
    let entry = file.entry("grows_both").unwrap();
    assert!(entry.read().unwrap_err().message().contains("checksum"));
    let rest = entry.select("3:").unwrap().read().unwrap();
    assert_eq!(rest.as_slice::<i32>().unwrap(), Vec::from_iter(30..70));
}

#[test]
fn a_b_tree_that_holds_itself_is_refused() {
    for (node_type, key_len) in [(0, 8), (1, CHUNK_KEY)] {
        let mut bytes = fixture("layouts_earliest");
        let node = find(&bytes, &[b'T', b'R', b'E', b'E', node_type])[0];
        // One child, at level 1.
        bytes[node + 5..node + 8].copy_from_slice(&[1, 1, 0]);
        put(&mut bytes, node + NODE_PREFIX + key_len, node as u64);
        assert_damaged(bytes, "cycle");
    }
}

#[test]
fn a_header_that_continues_in_itself_is_refused() {
    let mut bytes = fixture("keras");
    let message = find(&bytes, &[0x10, 0, 16, 0, 0, 0, 0, 0])[0];
    put(&mut bytes, message + 8, message as u64);
    put(&mut bytes, message + 16, 24);
    assert_damaged(bytes, "cycle");
}

#[test]
fn chunks_that_overlap_are_refused() {
    let (mut bytes, key) = chunk_leaf();
    bytes.copy_within(key + CHUNK_KEY..key + CHUNK_KEY + 8, key + 2 * CHUNK_KEY + 8);
    assert_damaged(bytes, "overlap");
}

#[test]
fn a_chunk_outside_the_file_is_refused() {
    let (mut bytes, key) = chunk_leaf();
    put(&mut bytes, key + CHUNK_KEY, u64::MAX - 1);
    assert_damaged(bytes, "past the end");
}

#[test]
fn a_chunk_in_the_wrong_place_is_refused() {
    for (column, words) in [(1, "off the grid"), (4, "same position")] {
        let (mut bytes, key) = chunk_leaf();
        put(&mut bytes, key + 16, column);
        assert_damaged(bytes, words);
    }
}

#[test]
fn contiguous_datasets_that_overlap_or_leave_the_file_are_refused() {
    let whole = fixture("keras");
    let address_of = |values: &[f32]| {
        let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        find(&whole, &data)[0] as u64
    };
    let (bias, kernel) = (address_of(&[1.0; 3]), address_of(&[1.0, 2.0]));
    let layout = find(&whole, &[&[3, 1], &bias.to_le_bytes()[..]].concat())[0];
    for (address, words) in [(kernel, "overlap"), (whole.len() as u64, "cut short")] {
        let mut bytes = whole.clone();
        put(&mut bytes, layout + 2, address);
        assert_damaged(bytes, words);
    }
}

#[test]
fn a_damaged_attribute_fails_verify_but_spares_the_dataset() {
    let mut bytes = fixture("attributes_earliest");
    let heap = find(&bytes, b"GCOL")[0];
    bytes[heap] = 0;
    let file = open(bytes.clone()).unwrap();
    assert!(file.remarks().iter().any(|remark| remark.contains("\"text\" is left out")));
    assert_eq!(file.entry("data").unwrap().read().unwrap().shape(), [7, 10]);
    assert_damaged(bytes, "signature");
}

#[test]
fn limits_bound_the_listing() {
    let source = Source::from_bytes(fixture("keras"));
    let all = Limits::new();
    for limits in [all.max_header_bytes(1000), all.max_entries(1), all.max_depth(1)] {
        let error = Hdf5::new().open(&source, &Context::new().with_limits(limits)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    }
}
