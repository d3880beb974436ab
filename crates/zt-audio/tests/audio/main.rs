//! Tests of what is particular to audio. The fixtures come from `tests/fixtures/make_audio.py`.

#![cfg(all(
    feature = "ac3",
    feature = "adts",
    feature = "aiff",
    feature = "amr",
    feature = "au",
    feature = "caf",
    feature = "flac",
    feature = "mp3",
    feature = "ogg",
    feature = "sphere",
    feature = "wav"
))]
#![allow(clippy::unwrap_used)]

mod attributes;
mod containers;
mod damage;
mod lossy;
mod salvage;
mod sampling;
mod untidy;
mod windows;
mod writing;

use zt_audio::{Ac3, Adts, Aiff, Amr, Au, Caf, Flac, M4a, Mp3, Ogg, Sampling, Sphere, W64, Wav};
use zt_core::{Archive, Context, Entry, ErrorKind, Format, Registry, Result, Source, Tensor};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/audio/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn open_with(bytes: &[u8], sampling: Sampling, threads: usize) -> Result<Archive> {
    open_in(bytes, sampling, &Context::new().with_threads(threads))
}

fn open_in(bytes: &[u8], sampling: Sampling, context: &Context) -> Result<Archive> {
    let mut registry = Registry::new();
    registry.register(Ac3::new().sampling(sampling));
    registry.register(Adts::new().sampling(sampling));
    registry.register(Aiff::new().sampling(sampling));
    registry.register(Amr::new().sampling(sampling));
    registry.register(Au::new().sampling(sampling));
    registry.register(Caf::new().sampling(sampling));
    registry.register(Sphere::new().sampling(sampling));
    registry.register(W64::new().sampling(sampling));
    registry.register(Flac::new().sampling(sampling));
    registry.register(M4a::new().sampling(sampling));
    registry.register(Mp3::new().sampling(sampling));
    registry.register(Ogg::new().sampling(sampling));
    registry.register(Wav::new().sampling(sampling));
    registry.open(&Source::from_bytes(bytes.to_vec()), context)
}

fn open(bytes: &[u8]) -> Result<Archive> {
    open_with(bytes, Sampling::new(), 1)
}

fn sampled(bytes: &[u8], sampling: Sampling) -> Entry {
    open_with(bytes, sampling, 1).unwrap().entry("audio").unwrap().clone()
}

fn entry(bytes: &[u8]) -> Entry {
    sampled(bytes, Sampling::new())
}

fn values(entry: &Entry) -> Vec<f32> {
    entry.read().unwrap().as_slice().unwrap().to_vec()
}

/// Asserts that a full read and `verify` both fail with `kind`, and mention `words`.
#[track_caller]
fn assert_refused(bytes: &[u8], kind: ErrorKind, words: &str) {
    let read = open(bytes).and_then(|archive| archive.primary()?.read()).map(drop);
    let verified = open(bytes).and_then(|archive| archive.verify()).map(drop);
    for error in [read.unwrap_err(), verified.unwrap_err()] {
        assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
    }
}

/// The values of a file that reads with a warning that mentions `words`, and fails `verify`.
#[track_caller]
fn read_with_warning(bytes: &[u8], words: &str) -> Vec<f32> {
    let tensor = open(bytes).unwrap().primary().unwrap().read().unwrap();
    let warnings = tensor.warnings();
    assert!(warnings.iter().any(|warning| warning.message().contains(words)), "{warnings:?}");
    assert_eq!(open(bytes).unwrap().verify().unwrap_err().kind(), ErrorKind::Damaged);
    tensor.as_slice().unwrap().to_vec()
}

/// Where the pages of an Ogg file start.
fn pages(file: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|&at| file[at..].starts_with(b"OggS")).collect()
}

/// Where the frames of [`bare_mp3`] start.
fn mp3_frames(file: &[u8]) -> Vec<usize> {
    let bit_rates = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
    let next = |&at: &usize| {
        let rates = usize::from(file[at + 2]);
        Some(at + 144_000 * bit_rates[rates >> 4] / 44_100 + (rates >> 1 & 1))
            .filter(|&next| next < file.len())
    };
    std::iter::successors(Some(0), next).collect()
}

fn wav(tensor: Tensor, rate: u32) -> Result<Vec<u8>> {
    Wav::new().sample_rate(rate).encode(&tensor.into(), &Context::new())
}

fn flac(tensor: Tensor, rate: u32) -> Result<Vec<u8>> {
    Flac::new().sample_rate(rate).encode(&tensor.into(), &Context::new())
}

/// A tone with a little noise, as 16-bit samples.
fn recording(len: usize) -> Vec<i16> {
    let noise = |at: usize| (at.wrapping_mul(2_654_435_761) >> 13) as i16 % 64;
    (0..len).map(|at| ((at as f64 * 0.01).sin() * 9000.0) as i16 + noise(at)).collect()
}

fn find(bytes: &[u8], needle: &[u8]) -> usize {
    bytes.windows(needle.len()).position(|window| window == needle).unwrap()
}

/// `bytes` with `patch` written `offset` bytes after the start of the first `needle`.
fn patched(bytes: &[u8], needle: &[u8], offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = find(&bytes, needle) + offset;
    bytes[at..at + patch.len()].copy_from_slice(patch);
    bytes
}

/// The frames of `vbr.mp3` after its Xing frame.
fn bare_mp3() -> Vec<u8> {
    let file = fixture("vbr.mp3");
    let xing = &file[find(&file, b"Xing")..];
    xing[find(xing, b"\xff\xfb")..].to_vec()
}
