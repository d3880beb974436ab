//! JPEG XL against libjxl. The lossless fixtures are compared in the tests that span all formats.
#![allow(clippy::unwrap_used)]

#[path = "../../../tests/decoded.rs"]
mod decoded;

use zt_core::{Archive, Context, ErrorKind, Format, Limits, Result, Source};
use zt_jxl::{Jxl, Transform};

use crate::decoded::{bytes, distance, read, reference};

const FIXTURES: &str = "jxl";

fn open(bytes: &[u8], context: &Context) -> Result<Archive> {
    Jxl::new().open(&Source::from_bytes(bytes.to_vec()), context)
}

#[test]
fn lossy_and_twelve_bit_pixels_are_within_a_level_of_libjxl() {
    for name in ["lossy.jxl", "rgb12.jxl"] {
        let found = read(&open(&bytes(name), &Context::new()).unwrap()).unwrap();
        assert!(distance(&found, &reference(name)) <= 1, "{name}");
    }
}

#[test]
fn the_orientation_is_an_attribute_until_it_is_applied() {
    let source = Source::from_bytes(bytes("turned_jpeg.jxl"));
    let stored = Jxl::new().open(&source, &Context::new()).unwrap();
    let stored = stored.primary().unwrap();
    assert_eq!(stored.exact_shape().unwrap(), [19, 27, 3]);
    assert_eq!(stored.attributes().get("orientation").unwrap().as_int(), Some(6));

    let upright = Jxl::new().transform(Transform::new().orient(true));
    let found = read(&upright.open(&source, &Context::new()).unwrap()).unwrap();
    assert!(distance(&found, &reference("turned_jpeg.jxl")) <= 1);
}

#[test]
fn further_channels_are_entries() {
    let archive = open(&bytes("channels.jxl"), &Context::new()).unwrap();
    let names: Vec<_> = archive.entries().iter().map(|entry| entry.name()).collect();
    assert_eq!(names, ["image", "extra", "extra.1"]);
    let mut levels = Vec::new();
    for entry in &archive.entries()[1..] {
        let values = entry.read().unwrap();
        levels.extend(
            values.as_slice::<f32>().unwrap().iter().map(|value| (value * 255.0).round() as u8),
        );
    }
    assert_eq!(levels, reference("channels.jxl").bytes()[..]);
}

#[test]
fn a_cut_file_needs_salvage_and_keeps_what_is_whole() {
    let salvaging = Context::new().with_salvage(true);
    for (name, shape, kept) in [
        ("groups.jxl", &[512, 24][..], 256 * 24),
        ("animation.jxl", &[3, 9, 11, 4], 3 * 9 * 11 * 4),
    ] {
        let file = bytes(name);
        let (whole, cut) =
            (read(&open(&file, &salvaging).unwrap()).unwrap(), &file[..file.len() - 40]);
        let error = open(cut, &Context::new()).and_then(|archive| read(&archive)).unwrap_err();
        assert!(error.to_string().contains("salvage"), "{error}");

        let found = read(&open(cut, &salvaging).unwrap()).unwrap();
        assert_eq!((found.shape(), found.warnings().len()), (shape, 1));
        assert_eq!(found.bytes()[..kept], whole.bytes()[..kept]);
    }
}

#[test]
fn the_limit_on_decoded_bytes_holds() {
    let context = Context::new().with_limits(Limits::new().max_decoded_bytes(1000));
    let small = Jxl::new().transform(Transform::new().resize(4, 4));
    let archive = small.open(&Source::from_bytes(bytes("groups.jxl")), &context).unwrap();
    assert_eq!(read(&archive).unwrap_err().kind(), ErrorKind::LimitExceeded);
}
