//! Tests of what is particular to PyTorch checkpoints.

#![allow(clippy::unwrap_used)]

mod contents;
mod models;
mod pickles;

use zt_torch::Torch;
use zt_torch::zt_core::{Archive, Context, Format, Result, Source};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/torch/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn open(file: Vec<u8>) -> Result<Archive> {
    Torch::new().open(&Source::from_bytes(file), &Context::new())
}

fn names(archive: &Archive) -> Vec<&str> {
    archive.entries().iter().map(|entry| entry.name()).collect()
}
