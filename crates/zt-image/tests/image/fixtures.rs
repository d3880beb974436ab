//! Reads the fixtures, and passes arrays through a format.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zt_image::zt_core::{Archive, Context, ErrorKind, Format, ReadAt, Result, Source, Tensor};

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

/// The arrays that the reference libraries made of a family's fixtures, with transforms applied.
pub(crate) fn transformed(family: &str) -> Archive {
    open(&zt_npz::Npz::new(), &fixture(&format!("{family}/transformed.npz"))).unwrap()
}

/// Checks that neither a read nor a verification lets `file` pass.
#[track_caller]
pub(crate) fn assert_damaged(format: &impl Format, file: &[u8], what: &str) {
    let read = decode(format, file).map(drop);
    let verified = open(format, file).and_then(|archive| archive.verify()).map(drop);
    for outcome in [read, verified] {
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Damaged), "{what}");
    }
}

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(buffer.len(), Ordering::Relaxed);
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A source of `file`, and the number of bytes that have been read from it.
pub(crate) fn counted(file: Vec<u8>) -> (Source, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    (Source::from_reader(Counted(file, count.clone())), count)
}

/// How many bytes opening `file` reads.
pub(crate) fn bytes_read_to_open(format: &impl Format, file: Vec<u8>) -> usize {
    let (source, count) = counted(file);
    format.open(&source, &Context::new()).unwrap();
    count.load(Ordering::Relaxed)
}
