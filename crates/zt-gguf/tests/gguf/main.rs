//! Reading GGUF files: those that the `gguf` package wrote, and those built from the specification.

#![cfg(test)]

mod damage;
mod reading;
mod split;
mod values;

use zt_gguf::Gguf;
use zt_gguf::zt_core::{Archive, Context, Format, Result, Source};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/gguf/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn open(bytes: Vec<u8>) -> Result<Archive> {
    Gguf::new().open(&Source::from_bytes(bytes), &Context::new())
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

fn pair(key: &str, value_type: u32, value: &[u8]) -> Vec<u8> {
    [&string(key), &value_type.to_le_bytes()[..], value].concat()
}

/// A tensor of one axis.
fn tensor(name: &str, len: u64, ggml_type: u32, offset: u64) -> Vec<u8> {
    let shape = [&1_u32.to_le_bytes()[..], &len.to_le_bytes()].concat();
    [&string(name), &shape, &ggml_type.to_le_bytes()[..], &offset.to_le_bytes()].concat()
}

/// A little-endian file of version 3, with `data_len` bytes of zeros as its data.
fn file(pairs: &[Vec<u8>], tensors: &[Vec<u8>], data_len: usize) -> Vec<u8> {
    let counts = [tensors.len() as u64, pairs.len() as u64].map(u64::to_le_bytes).concat();
    let mut bytes = [&b"GGUF\x03\0\0\0"[..], &counts, &pairs.concat(), &tensors.concat()].concat();
    bytes.resize(bytes.len().next_multiple_of(32) + data_len, 0);
    bytes
}
