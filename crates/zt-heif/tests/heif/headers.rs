//! What every build tells of a file.

use zt_core::codec::Confidence;
use zt_core::{Context, ErrorKind, Format, Source, Value};
use zt_heif::{Avif, Heic, Transform};

use crate::decoded::{bytes, read, reference};
use crate::{UPRIGHT, names, open, open_in, patched};

fn attribute(name: &str, key: &str) -> Option<Value> {
    open(name, Transform::new()).primary().unwrap().attributes().get(key).cloned()
}

#[test]
fn each_file_is_claimed_by_one_format_and_has_the_references_shape() {
    for name in names() {
        let (file, source) = (bytes(&name), Source::from_bytes(bytes(&name)));
        let claims = [Avif::new().sniff(&file, &source), Heic::new().sniff(&file, &source)];
        assert_eq!(
            claims.map(|claim| claim == Confidence::Certain),
            [".avif", ".heic"].map(|end| name.ends_with(end))
        );

        let (archive, wanted) = (open(&name, UPRIGHT), reference(&name));
        let entry = archive.primary().unwrap();
        assert_eq!(
            (entry.dtype().unwrap(), &entry.exact_shape().unwrap()[..]),
            (wanted.dtype(), wanted.shape()),
            "{name}"
        );
        let obstacle = entry.error().map(|error| error.kind());
        assert_eq!(obstacle, (!zt_avcodec::IS_ENABLED).then_some(ErrorKind::Unsupported));
    }
}

#[test]
fn turns_and_mirrorings_are_the_orientation_from_which_they_were_written() {
    for orientation in [2, 4, 5, 6, 7] {
        assert_eq!(
            attribute(&format!("turned{orientation}.avif"), "orientation"),
            Some(orientation.into())
        );
    }
    assert_eq!(attribute("turned.heic", "orientation"), Some(7.into()));
    assert_eq!(attribute("rgb.heic", "orientation"), None);
}

#[test]
fn attributes_tell_depth_colour_and_timing() {
    let stated = ["depth", "primaries", "transfer"].map(|key| attribute("deep10.avif", key));
    assert_eq!(stated, [10, 9, 16].map(|number| Some(number.into())));
    assert_eq!(attribute("premultiplied.avif", "premultiplied"), Some(true.into()));
    assert_eq!(attribute("animation.avif", "delays"), Some(vec![0.02, 0.03, 0.04, 0.05].into()));
}

#[test]
fn the_primary_image_comes_first_and_thumbnails_and_tiles_are_no_entries() {
    let listed = |name| {
        let archive = open(name, Transform::new());
        archive
            .entries()
            .iter()
            .map(|entry| format!("{} {:?}", entry.name(), entry.exact_shape().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        listed("several.heic"),
        ["image [19, 27, 3]", "image.1 [8, 10, 3]", "image.2 [12, 14]"]
    );
    assert_eq!(listed("grid.heic"), ["image [70, 100, 3]"]);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    for (file, kind, cause) in [
        (patched("rgb.heic", b"hvc1", 0, b"vvc1"), ErrorKind::Unsupported, "VVC"),
        (patched("turned6.avif", b"irot", 0, b"iscl"), ErrorKind::Unsupported, "iscl"),
        // The grid as its own first tile, and then wider than its tiles.
        (patched("grid.avif", b"dimg", 8, &[0, 5]), ErrorKind::Unsupported, "grid"),
        (patched("grid.avif", b"mdat", 8, &[0, 129]), ErrorKind::Damaged, "cover"),
    ] {
        let error = open_in(&file, UPRIGHT, &Context::new())
            .and_then(|archive| read(&archive))
            .unwrap_err();
        assert!(error.kind() == kind && error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_animation_is_turned_by_its_sample_entry_or_its_matrix() {
    // Both say a quarter turn clockwise. The matrix follows 52 bytes of a version 1 `tkhd`.
    let matrix = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes);
    for file in [
        patched("animation.avif", b"ccst", 0, b"irot\x03"),
        patched("animation.avif", b"tkhd", 4 + 52, matrix.as_flattened()),
    ] {
        let archive = open_in(&file, Transform::new(), &Context::new()).unwrap();
        assert_eq!(archive.primary().unwrap().attributes().get("orientation"), Some(&6.into()));
    }
}
