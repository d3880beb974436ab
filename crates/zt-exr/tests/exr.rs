//! OpenEXR against its own library. Exact samples are compared in the tests that span all formats.
#![allow(clippy::unwrap_used)]

#[path = "../../../tests/decoded.rs"]
mod decoded;

use zt_core::{Archive, Context, DType, ErrorKind, Format, Source, Value};
use zt_exr::{Color, Exr, Transform};

use crate::decoded::{bytes, read, reference};

const FIXTURES: &str = "exr";

fn open(bytes: &[u8], context: &Context) -> Archive {
    Exr::new().open(&Source::from_bytes(bytes.to_vec()), context).unwrap()
}

#[test]
fn layers_and_parts_are_named_with_the_main_picture_first() {
    for (name, wanted) in [
        ("layers.exr", &["image", "Z", "diffuse", "id", "normal.X"][..]),
        ("parts.exr", &["image", "right", "right.mask", "depth"]),
    ] {
        let archive = open(&bytes(name), &Context::new());
        assert_eq!(archive.entries().iter().map(|entry| entry.name()).collect::<Vec<_>>(), wanted);
        assert_eq!(archive.primary().unwrap().name(), "image");
    }
}

#[test]
fn the_array_is_the_data_window() {
    let archive = open(&bytes("window.exr"), &Context::new());
    let attributes = archive.primary().unwrap().attributes();
    assert_eq!(attributes.get("data_window"), Some(&Value::from(vec![5, -3, 37, 11])));
    assert_eq!(attributes.get("display_window"), Some(&Value::from(vec![0, 0, 50, 20])));
}

#[test]
fn dwa_is_within_a_half_floats_last_place_of_the_reference() {
    let archive = open(&bytes("dwaa.exr"), &Context::new());
    let found = archive.primary().unwrap().cast(DType::F32).unwrap().read().unwrap();
    let wanted = reference("dwaa.exr");
    assert_eq!(found.shape(), wanted.shape());
    let pairs = found.as_slice::<f32>().unwrap().iter().zip(wanted.as_slice::<f32>().unwrap());
    pairs.for_each(|(found, wanted)| {
        assert!((found - wanted).abs() <= wanted / 1024.0, "{found} {wanted}")
    });
}

#[test]
fn a_compression_that_is_lacking_is_named() {
    let error = read(&open(&bytes("htj2k.exr"), &Context::new())).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("HTJ2K"), "{error}");
}

#[test]
fn a_newer_compression_is_no_damage() {
    let (mut file, attribute) = (bytes("htj2k.exr"), b"compression\0compression\0\x01\0\0\0");
    let at = file.windows(attribute.len()).position(|bytes| bytes == attribute).unwrap();
    file[at + attribute.len()] = 13;
    let error = Exr::new().open(&Source::from_bytes(file), &Context::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
}

#[test]
fn half_floats_follow_the_reading_options() {
    let small = Transform::new().resize(5, 4).channels_first(true);
    for (transform, dtype) in [(small, DType::F16), (small.color(Color::Rgb), DType::U8)] {
        let archive = Exr::new()
            .transform(transform)
            .open(&Source::from_bytes(bytes("zip.exr")), &Context::new());
        let found = read(&archive.unwrap()).unwrap();
        assert_eq!((found.dtype(), found.shape()), (&dtype, &[3, 5, 4][..]));
    }
}

#[test]
fn a_cut_file_needs_salvage_and_keeps_its_whole_blocks() {
    let file = bytes("zip.exr");
    let (whole, cut) = (read(&open(&file, &Context::new())).unwrap(), &file[..file.len() - 5]);
    assert!(read(&open(cut, &Context::new())).unwrap_err().to_string().contains("salvage"));

    // This compression has 16 rows to a block.
    let top = open(cut, &Context::new()).primary().unwrap().select(..32).unwrap().read().unwrap();
    assert!(whole.bytes().starts_with(top.bytes()));
    let found = read(&open(cut, &Context::new().with_salvage(true))).unwrap();
    let (kept, lost) = found.bytes().split_at(32 * 11 * 3 * 2);
    assert!(whole.bytes().starts_with(kept) && lost.iter().all(|&byte| byte == 0));
    assert!(found.warnings()[0].message().contains("rows 32 to 36 are zeros"));
}

#[test]
fn a_chunk_in_anothers_place_is_damage() {
    let mut file = bytes("no.exr");
    // Each of the 37 rows has an offset in the table, and then a chunk with 8 bytes of header.
    let table = file.len() - 37 * (8 + 8 + 11 * 3 * 2);
    file.copy_within(table..table + 8, table + 8);
    let error = read(&open(&file, &Context::new())).unwrap_err();
    assert!(error.kind() == ErrorKind::Damaged && error.message().contains("table"), "{error}");
}

#[test]
fn a_dwa_chunk_cannot_claim_memory_at_will() {
    let original = bytes("dwaa.exr");
    // The table follows the last attribute's value and the zero that ends the header.
    let table = original.windows(14).position(|text| text == b"scanlineimage\0").unwrap() + 14;
    let counters = usize::from(u16::from_le_bytes([original[table], original[table + 1]])) + 8;
    for counter in [1, 6, 7, 8, 9] {
        let mut file = original.clone();
        file[counters + 8 * counter + 5] = 1;
        let error = read(&open(&file, &Context::new())).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Damaged && error.message().contains("DWA chunk"),
            "{error}"
        );
    }
}
