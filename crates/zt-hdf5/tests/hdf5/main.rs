//! Reading the HDF5 files that h5py wrote, whole and damaged.

#![cfg(test)]

mod chunks;
mod damage;
mod listing;
mod long_doubles;

use zt_hdf5::Hdf5;
use zt_hdf5::zt_core::{Archive, Context, Format, Result, Source};

const VERSIONS: [&str; 2] = ["earliest", "latest"];

fn fixture(stem: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/hdf5");
    std::fs::read(format!("{folder}/{stem}.h5")).unwrap()
}

fn open(bytes: Vec<u8>) -> Result<Archive> {
    Hdf5::new().open(&Source::from_bytes(bytes), &Context::new())
}

fn names(file: &Archive) -> Vec<&str> {
    file.entries().iter().map(|entry| entry.name()).collect()
}

/// Every offset at which `pattern` occurs.
fn find(bytes: &[u8], pattern: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(pattern)).collect()
}
