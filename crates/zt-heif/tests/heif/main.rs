//! AVIF and HEIC against libavif and libheif.
#![allow(clippy::unwrap_used)]

#[path = "../../../../tests/decoded.rs"]
mod decoded;
mod headers;
#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
mod pixels;

use zt_core::{Archive, Context, Format, Result, Source};
use zt_heif::{Avif, Transform};

use crate::decoded::bytes;

const UPRIGHT: Transform = Transform::new().orient(true);

const FIXTURES: &str = "heif";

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
