//! Reads the fixtures, and changes their elements.

use std::path::Path;

use zt_dicom::Dicom;
use zt_dicom::zt_core::{Context, Entry, Format, Result, Source, Tensor};
use zt_npz::Npz;

pub(crate) const ROWS: [u8; 4] = [0x28, 0, 0x10, 0];
pub(crate) const NUMBER_OF_FRAMES: [u8; 4] = [0x28, 0, 0x08, 0];
pub(crate) const PIXEL_DATA: [u8; 4] = [0xE0, 0x7F, 0x10, 0];

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/dicom");
    std::fs::read(folder.join(name)).unwrap()
}

/// An array that pydicom made.
pub(crate) fn reference(name: &str) -> Tensor {
    let archive = Npz::new().open(&Source::from_bytes(fixture("references.npz")), &Context::new());
    archive.unwrap().entry(name).unwrap().read().unwrap()
}

pub(crate) fn open_with(format: &Dicom, file: &[u8]) -> Result<Entry> {
    format.open(&Source::from_bytes(file.to_vec()), &Context::new())?.primary().cloned()
}

pub(crate) fn open(file: &[u8]) -> Result<Entry> {
    open_with(&Dicom::new(), file)
}

pub(crate) fn decode(file: &[u8]) -> Result<Tensor> {
    open(file)?.read()
}

pub(crate) fn find(file: &[u8], bytes: &[u8]) -> usize {
    file.windows(bytes.len()).position(|window| window == bytes).unwrap()
}

/// A fixture with another value for an element of two bytes.
pub(crate) fn changed(name: &str, tag: [u8; 4], value: [u8; 2]) -> Vec<u8> {
    let mut file = fixture(name);
    let element = find(&file, &tag);
    file[element + 8..][..2].copy_from_slice(&value);
    file
}
