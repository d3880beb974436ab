//! Tests of what is particular to safetensors.

#![allow(clippy::unwrap_used)]

mod reading;
mod shards;
mod writing;

use zt_safetensors::Safetensors;
use zt_safetensors::zt_core::{Archive, Context, Format, Result, Source};

fn file(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

fn open(file: Vec<u8>) -> Result<Archive> {
    Safetensors::new().open(&Source::from_bytes(file), &Context::new())
}

fn names(archive: &Archive) -> Vec<&str> {
    archive.entries().iter().map(|entry| entry.name()).collect()
}
