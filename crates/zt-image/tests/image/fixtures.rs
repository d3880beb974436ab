//! Reads the fixtures, and passes arrays through a format.

use std::path::Path;

use zt_image::zt_core::{Archive, Context, Format, Result, Source, Tensor};

/// The file at `path` below the workspace's `tests/fixtures`.
pub(crate) fn fixture(path: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub(crate) fn open(format: &impl Format, file: &[u8]) -> Result<Archive> {
    format.open(&Source::from_bytes(file.to_vec()), &Context::new())
}

pub(crate) fn decode(format: &impl Format, file: &[u8]) -> Result<Tensor> {
    open(format, file)?.primary()?.read()
}

pub(crate) fn encode(format: &impl Format, array: impl Into<Archive>) -> Result<Vec<u8>> {
    format.encode(&array.into(), &Context::new())
}

/// The largest difference between two `uint8` arrays of one shape.
pub(crate) fn largest_difference(a: &Tensor, b: &Tensor) -> u8 {
    assert_eq!((a.shape(), a.dtype()), (b.shape(), b.dtype()));
    a.bytes().iter().zip(b.bytes().iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
}

#[track_caller]
pub(crate) fn assert_same(a: &Tensor, b: &Tensor) {
    assert_eq!((a.shape(), a.dtype()), (b.shape(), b.dtype()));
    assert!(a.bytes()[..] == b.bytes()[..], "the values differ");
}
