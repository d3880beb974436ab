//! PNG's checksums, attributes and encoder.

use std::sync::atomic::Ordering;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zt_deflate::{Deflater, Wrapper};
use zt_image::zt_core::{Context, DType, Entry, ErrorKind, Format, Integrity, Tensor};
use zt_image::{Color, Png, Transform};

use crate::cuts::{remarks, salvaged};
use crate::fixtures::*;

fn chunk(kind: &[u8], data: &[u8]) -> Vec<u8> {
    let body = [kind, data].concat();
    let (len, crc) = (data.len() as u32, crc32fast::hash(&body));
    [&len.to_be_bytes(), &body[..], &crc.to_be_bytes()].concat()
}

/// Splits a file with one IDAT chunk into what precedes it, its data, and the end chunk.
fn split(file: &[u8]) -> (&[u8], &[u8], &[u8]) {
    let kind = file.windows(4).position(|kind| kind == b"IDAT").unwrap();
    (&file[..kind - 4], &file[kind + 4..file.len() - 16], &file[file.len() - 12..])
}

#[test]
fn an_intact_file_is_checksummed_whatever_follows_it() {
    let file = [&fixture("png/rgb.png")[..], b"trailer"].concat();
    let report = open(&Png::new(), &file).unwrap().verify().unwrap();
    assert!(matches!(report.entries().next(), Some(("image", Integrity::Checksummed))));
}

#[test]
fn bad_data_under_a_correct_crc_fails() {
    let noise = decode(&Png::new(), &fixture("png/gray.png")).unwrap();
    let pattern =
        Tensor::from_vec(&[60, 50], (0..3000).map(|i| (i * i / 999) as u8).collect()).unwrap();
    for (pixels, level) in [(&noise, 0), (&pattern, 6)] {
        let file = encode(&Png::new().level(level), pixels).unwrap();
        let (before, data, after) = split(&file);
        // The checksum in a chunk of its own is what a decoder that stops at the last row misses.
        let rebuilt = |data: &[u8]| {
            let (stream, checksum) = data.split_at(data.len().saturating_sub(4));
            [before, &chunk(b"IDAT", stream), &chunk(b"IDAT", checksum), after].concat()
        };
        assert_same(&decode(&Png::new(), &rebuilt(data)).unwrap(), pixels);
        for position in 0..data.len() {
            let mut flipped = data.to_vec();
            flipped[position] ^= 1;
            // Some bits, such as those of unused codes, have no bearing on the pixels.
            match decode(&Png::new(), &rebuilt(&flipped)) {
                Ok(unchanged) if position < data.len() - 4 => assert_same(&unchanged, pixels),
                _ => assert_damaged(
                    &Png::new(),
                    &rebuilt(&flipped),
                    &format!("a flip at {position}"),
                ),
            }
            assert_damaged(
                &Png::new(),
                &rebuilt(&data[..position]),
                &format!("a cut at {position}"),
            );
        }
    }
}

#[test]
fn every_changed_byte_fails_or_spares_the_pixels_and_is_remarked_on() {
    let file = fixture("png/palette_alpha.png");
    for position in 0..file.len() {
        let mut changed = file.clone();
        changed[position] ^= 4;
        if let Ok(found) = decode(&Png::new(), &changed) {
            assert_same(&found, &decode(&Png::new(), &file).unwrap());
            assert_ne!(remarks(&Png::new(), &changed), "", "a change at {position}");
        }
    }
}

#[test]
fn a_file_that_has_every_pixel_passes_with_a_remark() {
    let file = fixture("png/rgb.png");
    let (before, data, after) = split(&file);
    let mut note = chunk(b"tEXt", b"a\0b");
    note[9] ^= 1;
    let pixels = chunk(b"IDAT", data);
    let cases = [
        (file[..file.len() - 12].to_vec(), "IEND"),
        (file[..file.len() - 14].to_vec(), "IEND"),
        (file[..file.len() - 18].to_vec(), "checksums"),
        ([before, &pixels, b"no chunk at all"].concat(), "IEND"),
        ([before, &note, &pixels, after].concat(), "tEXt"),
        ([before, &pixels, &note, after].concat(), "tEXt"),
        ([&file[..file.len() - 1], b"?"].concat(), "IEND"),
    ];
    for (untidy, word) in cases {
        let found = decode(&Png::new(), &untidy).unwrap();
        assert!(found == decode(&Png::new(), &file).unwrap() && found.warnings().is_empty());
        assert!(remarks(&Png::new(), &untidy).contains(word), "{word}");
    }
}

#[test]
fn only_rows_before_a_chunk_with_a_wrong_crc_are_believed() {
    let pixels = decode(&Png::new(), &fixture("png/gray.png")).unwrap();
    let file = encode(&Png::new().level(0), &pixels).unwrap();
    let (before, data, after) = split(&file);
    // After the headers of zlib and of a stored block, 10 rows of a filter and 41 samples.
    let (first, rest) = data.split_at(2 + 5 + 10 * 42);
    let mut second = chunk(b"IDAT", rest);
    second[500] ^= 1;
    let damaged = [before, &chunk(b"IDAT", first), &second, after].concat();
    assert_damaged(&Png::new(), &damaged, "a changed sample");
    let (found, warnings) = salvaged(&Png::new(), &damaged).unwrap();
    assert!(warnings.contains("rows 10 to 32 are zeros"), "{warnings}");
    assert_eq!(found.bytes()[..], [&pixels.bytes()[..10 * 41], &[0; 23 * 41]].concat());
}

#[test]
fn the_orientation_may_be_in_xmp_or_in_a_text_chunk() {
    let file = fixture("png/turned.png");
    let (before, data, after) = split(&file);
    let (header, exif) = before.split_at(33);
    let hex: String = exif[8..exif.len() - 4].iter().map(|byte| format!("{byte:02x}")).collect();
    let profile = format!("\nexif\n{:8}\n{}\n{}\n", hex.len() / 2, &hex[..9], &hex[9..]);
    let deflated = Deflater::new(6).unwrap().deflate(Wrapper::Zlib, profile.as_bytes()).unwrap();
    let xmp =
        |text: &str| chunk(b"iTXt", &[b"XML:com.adobe.xmp\0\0\0\0\0", text.as_bytes()].concat());
    let upright = Png::new().transform(Transform::new().orient(true));
    let (want, pixels) = (decode(&upright, &file).unwrap(), chunk(b"IDAT", data));
    for metadata in [
        chunk(b"tEXt", &[b"Raw profile type exif\0", profile.as_bytes()].concat()),
        chunk(b"zTXt", &[&b"Raw profile type exif\0\0"[..], &deflated].concat()),
        xmp("<tiff:Orientation>6</tiff:Orientation>"),
        xmp("<rdf:Description tiff:Orientation='6'/>"),
        [&xmp("tiff:Orientation=\"3\""), exif].concat(),
    ] {
        for parts in [[header, &metadata, &pixels, after], [header, &pixels, &metadata, after]] {
            assert_same(&decode(&upright, &parts.concat()).unwrap(), &want);
        }
    }
}

#[test]
fn a_healthy_variant_that_is_not_read_is_named() {
    let file = fixture("png/rgb.png");
    for (at, kind) in [(8, "CgBI"), (33, "ABCD")] {
        let variant = [&file[..at], &chunk(kind.as_bytes(), &[0; 4]), &file[at..]].concat();
        let error = decode(&Png::new(), &variant).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(kind),
            "{error}"
        );
    }
}

#[test]
fn exif_after_the_pixels_turns_them_too() {
    let file = fixture("png/turned.png");
    let (before, data, after) = split(&file);
    let (header, exif) = before.split_at(33);
    let late = [header, &chunk(b"IDAT", data), exif, after].concat();
    let want = transformed("png").entry("turned").unwrap().read().unwrap();
    for file in [&file, &late] {
        assert_same(
            &decode(&Png::new().transform(Transform::new().orient(true)), file).unwrap(),
            &want,
        );
    }
}

#[test]
fn a_large_picture_opens_by_its_headers_and_round_trips() {
    let values = (0..600 * 700 * 3_u64).map(|i| (i * i / 1001) as u8).collect();
    let pixels = Tensor::from_vec(&[600, 700, 3], values).unwrap();
    let file = encode(&Png::new().level(1), &pixels).unwrap();
    assert_same(&decode(&Png::new(), &file).unwrap(), &pixels);
    assert!(bytes_read_to_open(&Png::new(), file) <= 4096);
}

#[test]
fn a_picture_of_over_32_mib_is_read_once_however_well_it_compresses() {
    let row: Vec<u8> = (0..6001).map(|x: u32| (x * x / 1001) as u8).collect();
    let pixels = Tensor::from_vec(&[6000, 6000], row.repeat(6000)[..6000 * 6000].to_vec()).unwrap();
    for level in [0, 1] {
        let file = encode(&Png::new().level(level), &pixels).unwrap();
        let (source, count) = counted(file);
        let archive = Png::new().open(&source, &Context::new()).unwrap();
        assert!(archive.primary().unwrap().read().unwrap() == pixels);
        assert!(count.load(Ordering::Relaxed) as u64 <= source.size() + (1 << 20));
    }
}

#[test]
fn threads_do_not_change_the_file() {
    let values: Vec<u8> = (0..1001 * 1100 * 3_u64).map(|i| (i * i / 100_003) as u8).collect();
    let deep = Tensor::from_bytes(DType::U16, &[1001, 550, 3], values.clone()).unwrap();
    let pixels = Tensor::from_vec(&[1001, 1100, 3], values).unwrap();
    let levels = [0, 1].map(|level| (Png::new().level(level), &pixels));
    for (png, pixels) in [(Png::new(), &pixels), (Png::new(), &deep)].into_iter().chain(levels) {
        let on = |threads| png.encode(&pixels.into(), &Context::new().with_threads(threads));
        let file = on(3).unwrap();
        assert!(file == on(1).unwrap());
        assert!(decode(&Png::new(), &file).unwrap() == *pixels);
    }
}

#[test]
fn indices_are_written_with_their_palette() {
    let file = fixture("png/palette_alpha.png");
    let indices = Png::new().transform(Transform::new().color(Color::Index));
    let again = encode(&Png::new(), open(&indices, &file).unwrap()).unwrap();
    for png in [indices, Png::new()] {
        assert_same(&decode(&png, &again).unwrap(), &decode(&png, &file).unwrap());
    }
}

#[test]
fn what_png_cannot_hold_is_refused() {
    let zeros = |dtype: DType, shape: &[usize]| {
        let bytes = vec![0_u8; dtype.byte_len(shape).unwrap()];
        Entry::from_tensor("data", Tensor::from_bytes(dtype, shape, bytes).unwrap())
    };
    let cmyk =
        zeros(DType::U8, &[2, 2, 4]).with_attributes([("color", "cmyk")].into_iter().collect());
    let shapes: [&[usize]; 4] = [&[4], &[2, 2, 5], &[2, 2, 2, 3], &[2, 0]];
    let others = [
        zeros(DType::F32, &[2, 2]),
        zeros(DType::I16, &[2, 2]),
        zeros(DType::BOOL, &[2, 2, 3]),
        cmyk,
    ];
    for entry in shapes.map(|shape| zeros(DType::U8, shape)).into_iter().chain(others) {
        assert_eq!(encode(&Png::new(), entry).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    let error = encode(&Png::new().level(10), zeros(DType::U8, &[2, 2])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[cfg(not(feature = "apng"))]
#[test]
fn an_animation_names_the_feature_that_it_needs() {
    let error = open(&Png::new(), &fixture("png/regions.apng")).unwrap_err();
    assert!(error.message().contains("\"apng\" feature"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_layout_round_trips(
        (height, width, channels) in (1..20_usize, 1..20_usize, 1..=4_usize),
        dtype in prop::sample::select(vec![DType::BOOL, DType::U8, DType::U16]),
        level in 0..=9_u8,
        bytes in prop::collection::vec(any::<u8>(), 1..200),
    ) {
        let (channels, mask) = if dtype == DType::BOOL { (1, 1) } else { (channels, 0xFF) };
        let len = height * width * channels * dtype.size();
        let bytes: Vec<u8> = bytes.iter().cycle().take(len).map(|byte| byte & mask).collect();
        let pixels = Tensor::from_bytes(dtype, &[height, width, channels], bytes).unwrap();
        let again = decode(&Png::new(), &encode(&Png::new().level(level), &pixels).unwrap()).unwrap();
        let rank = if channels == 1 { 2 } else { 3 };
        assert_same(&again, &pixels.clone().reshape(&pixels.shape()[..rank]).unwrap());
    }
}
