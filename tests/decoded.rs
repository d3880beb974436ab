//! Fixtures that lie beside the array which the reference library decoded. The tests of a format
//! include this file, and name their folder `FIXTURES`.
#![allow(dead_code, reason = "each format uses a part")]

use zt_core::{Archive, Context, Format, Result, Source, Tensor};

pub(crate) fn bytes(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
    std::fs::read(format!("{folder}/{}/{name}", crate::FIXTURES)).unwrap()
}

/// What the reference library decoded.
pub(crate) fn reference(name: &str) -> Tensor {
    let source = Source::from_bytes(bytes(&format!("{name}.npy")));
    read(&zt_npy::Npy::new().open(&source, &Context::new()).unwrap()).unwrap()
}

pub(crate) fn read(archive: &Archive) -> Result<Tensor> {
    archive.primary()?.read()
}

/// The largest difference between two integer arrays of one type and shape.
pub(crate) fn distance(found: &Tensor, wanted: &Tensor) -> u16 {
    assert_eq!((found.dtype(), found.shape()), (wanted.dtype(), wanted.shape()));
    let levels = |tensor: &Tensor| match tensor.as_slice::<u16>() {
        Ok(levels) => levels.to_vec(),
        Err(_) => tensor.bytes().iter().map(|&level| level.into()).collect(),
    };
    levels(found).into_iter().zip(levels(wanted)).map(|(a, b)| a.abs_diff(b)).max().unwrap()
}
