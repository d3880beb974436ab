//! Tests of what is particular to .zt.

#![allow(clippy::unwrap_used)]

mod damage;
mod objects;
mod writing;

use twox_hash::XxHash3_64;
use zt_ztensor::Ztensor;
use zt_ztensor::zt_core::{Archive, Context, Format, Result, Source};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/ztensor/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn open(file: Vec<u8>) -> Result<Archive> {
    Ztensor::new().open(&Source::from_bytes(file), &Context::new())
}

fn rewrite(archive: &Archive, format: &Ztensor) -> Result<Archive> {
    open(format.encode(archive, &Context::new())?)
}

/// `bytes` with the first `old` replaced.
fn replace(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let start = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..start], new, &bytes[start + old.len()..]].concat()
}

/// A version 2 file (§2) with `data` at offset 4096, and `manifest`.
fn container(data: &[u8], manifest: &[u8]) -> Vec<u8> {
    let magic = b"\x89ZT2\r\n\x1a\n";
    let mut file = magic.to_vec();
    file.resize(4096, 0);
    file.extend(data);
    file.resize(file.len().next_multiple_of(4096), 0);
    let words = [file.len() as u64, manifest.len() as u64, XxHash3_64::oneshot(manifest), 2];
    [&file, manifest, words.map(u64::to_le_bytes).as_flattened(), magic].concat()
}

/// The version 2 fixture, with a change to its manifest under a correct hash.
fn edited(old: &[u8], new: &[u8]) -> Vec<u8> {
    let file = fixture("v2.zt");
    let footer = file.len() - 40;
    let start = u64::from_le_bytes(file[footer..][..8].try_into().unwrap()) as usize;
    container(&file[4096..start], &replace(&file[start..footer], old, new))
}
