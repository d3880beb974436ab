//! AVIF and HEIC against libavif and libheif.
#![allow(clippy::unwrap_used)]

mod headers;
#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
mod pixels;

use zt_core::{Archive, Context, Format, Result, Source, Tensor};
use zt_heif::{Avif, Transform};

const UPRIGHT: Transform = Transform::new().orient(true);

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/heif/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// What the reference library decoded.
fn reference(name: &str) -> Tensor {
    let source = Source::from_bytes(bytes(&format!("{name}.npy")));
    read(&zt_npy::Npy::new().open(&source, &Context::new()).unwrap()).unwrap()
}

fn read(archive: &Archive) -> Result<Tensor> {
    archive.primary()?.read()
}

/// The two formats differ only in the files that they claim.
fn open_in(bytes: &[u8], transform: Transform, context: &Context) -> Result<Archive> {
    Avif::new().transform(transform).open(&Source::from_bytes(bytes.to_vec()), context)
}

fn open(name: &str, transform: Transform) -> Archive {
    open_in(&bytes(name), transform, &Context::new()).unwrap()
}

fn names() -> Vec<String> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/heif");
    let files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name());
    let names: Vec<_> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(".npy")?.to_owned())).collect();
    assert!(names.len() > 20);
    names
}

/// The file with `new` at `offset` from the first `marker`.
fn patched(name: &str, marker: &[u8], offset: usize, new: &[u8]) -> Vec<u8> {
    let mut file = bytes(name);
    let start = file.windows(marker.len()).position(|window| window == marker).unwrap();
    file[start + offset..][..new.len()].copy_from_slice(new);
    file
}
