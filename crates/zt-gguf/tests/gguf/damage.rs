use zt_gguf::zt_core::ErrorKind::{self, Damaged, LimitExceeded, Unsupported};

use crate::{file, open, pair, tensor};

#[track_caller]
fn assert_refused(bytes: Vec<u8>, kind: ErrorKind, words: &str) {
    let error = open(bytes).unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{error}");
}

#[test]
fn overlapping_tensors_are_refused() {
    for offset in [0, 32] {
        let tensors = [tensor("a", 16, 0, 0), tensor("b", 8, 0, offset)];
        assert_refused(file(&[], &tensors, 128), Damaged, "overlap");
    }
}

#[test]
fn a_tensor_outside_the_file_is_refused() {
    assert_refused(file(&[], &[tensor("a", 9, 0, 0)], 32), Damaged, "cut short");
    assert_refused(file(&[], &[tensor("a", 1, 0, u64::MAX - 31)], 32), Damaged, "cut short");
    assert_refused(file(&[], &[tensor("a", u64::MAX, 0, 0)], 32), Damaged, "larger than any");
}

#[test]
fn a_misaligned_tensor_is_refused() {
    assert_refused(file(&[], &[tensor("a", 1, 0, 4)], 32), Damaged, "alignment");
}

#[test]
fn an_alignment_of_zero_is_refused() {
    assert_refused(file(&[pair("general.alignment", 4, &[0; 4])], &[], 0), Damaged, "alignment");
}

#[test]
fn rows_that_split_a_block_are_refused() {
    assert_refused(file(&[], &[tensor("a", 33, 2, 0)], 64), Damaged, "whole blocks");
}

#[test]
fn repeated_names_are_refused() {
    assert_refused(file(&[pair("k", 0, &[1]), pair("k", 0, &[2])], &[], 0), Damaged, "twice");
    let tensors = [tensor("a", 1, 0, 0), tensor("a", 1, 0, 32)];
    assert_refused(file(&[], &tensors, 64), Damaged, "two entries");
}

#[test]
fn false_lengths_allocate_nothing() {
    let huge = (1_u64 << 60).to_le_bytes();
    assert_refused(file(&[pair("k", 8, &huge)], &[], 0), Damaged, "cut short");
    assert_refused(
        file(&[pair("k", 9, &[&[0; 4], &huge[..]].concat())], &[], 0),
        Damaged,
        "cut short",
    );
    for count_at in [8, 16] {
        let mut bytes = file(&[], &[], 0);
        bytes[count_at..][..8].copy_from_slice(&huge);
        assert_refused(bytes, Damaged, "cut short");
    }
}

#[test]
fn deeply_nested_arrays_are_refused() {
    let array_of_one_array = [&9_u32.to_le_bytes()[..], &1_u64.to_le_bytes()].concat();
    let pairs = [pair("k", 9, &array_of_one_array.repeat(100_000))];
    assert_refused(file(&pairs, &[], 0), LimitExceeded, "depth");
}

#[test]
fn other_versions_are_unsupported() {
    for version in [1, 4] {
        let mut bytes = file(&[], &[], 0);
        bytes[4] = version;
        assert_refused(bytes, Unsupported, "version");
    }
}
