//! Headers, writing and appending. The fixtures' values are checked by the cross-format tests.

mod append;
mod contents;
mod headers;
mod round_trip;

use zt_npy::Npy;
use zt_npy::zt_core::{Context, Format, Result, Source, Tensor};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/numpy/{name}", env!("CARGO_MANIFEST_DIR")))
        .expect("a fixture")
}

fn decode(bytes: Vec<u8>) -> Result<Tensor> {
    Npy::new().open(&Source::from_bytes(bytes), &Context::new())?.primary()?.read()
}

fn encode(tensor: &Tensor) -> Result<Vec<u8>> {
    Npy::new().encode(&tensor.into(), &Context::new())
}
