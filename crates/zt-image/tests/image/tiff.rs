use std::sync::atomic::Ordering;

use zt_image::zt_core::{
    Axis, Context, DType, ErrorKind, Format, Integrity, Source, Tensor, Value,
};
use zt_image::{Color, Tiff, Transform};

use crate::fixtures::{assert_same, counted, decode, encode, fixture, open};

pub(crate) fn tiff(name: &str) -> Vec<u8> {
    fixture(&format!("tiff/{name}.tif"))
}

fn in_color(color: Color) -> Tiff {
    Tiff::new().transform(Transform::new().color(color))
}

/// Bytes that do not compress.
pub(crate) fn noise(dtype: DType, shape: &[usize]) -> Tensor {
    let mask = if dtype == DType::BOOL { 1 } else { 0xFF };
    let mut state = 1_u32;
    let bytes = (0..dtype.byte_len(shape).unwrap()).map(|_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8 & mask
    });
    Tensor::from_bytes(dtype, shape, bytes.collect::<Vec<u8>>()).unwrap()
}

/// Sets the value of a field in the first directory of a little-endian classic TIFF.
fn with_field(mut file: Vec<u8>, tag: u16, value: u32) -> Vec<u8> {
    let directory = u32::from_le_bytes(file[4..8].try_into().unwrap()) as usize;
    let (fields, _) = file[directory + 2..].as_chunks_mut::<12>();
    let field = fields.iter_mut().find(|field| field[..2] == tag.to_le_bytes()).unwrap();
    field[8..].copy_from_slice(&value.to_le_bytes());
    file
}

#[test]
fn every_type_and_channel_count_round_trips() {
    let types = ["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"];
    let reals = ["float16", "float32", "float64", "complex64", "complex128"];
    for dtype in types.into_iter().chain(reals).map(|name| DType::from_name(name).unwrap()) {
        for shape in
            [&[5, 11][..], &[5, 11, 2], &[5, 11, 3], &[5, 11, 4], &[1, 1, 7], &[3, 5, 11, 1]]
        {
            let array = noise(dtype.clone(), shape);
            for level in [0, 6] {
                let file = encode(&Tiff::new().level(level), &array).unwrap();
                assert_same(&decode(&Tiff::new(), &file).unwrap(), &array);
            }
        }
    }
}

#[test]
fn threads_change_neither_the_file_nor_the_array() {
    let array = noise(DType::U16, &[700, 500, 3]);
    let [one, four] = [1, 4].map(|threads| Context::new().with_threads(threads));
    let file = Tiff::new().level(1).encode(&(&array).into(), &four).unwrap();
    assert!(file == Tiff::new().level(1).encode(&(&array).into(), &one).unwrap());
    for context in [one, four] {
        let archive = Tiff::new().open(&Source::from_bytes(file.clone()), &context).unwrap();
        assert_same(&archive.primary().unwrap().read().unwrap(), &array);
    }
}

#[test]
fn opening_and_selecting_read_only_what_they_need() {
    for shape in [&[2048, 1024][..], &[8, 256, 1024, 1]] {
        let file = encode(&Tiff::new().level(1), noise(DType::U8, shape)).unwrap();
        let (size, (source, read)) = (file.len(), counted(file));
        let archive = Tiff::new().open(&source, &Context::new()).unwrap();
        assert!(read.load(Ordering::Relaxed) < 2000);
        archive.primary().unwrap().select("5:6").unwrap().read().unwrap();
        assert!(read.load(Ordering::Relaxed) < size / 7);
    }
}

#[test]
fn uncompressed_pages_are_lent_without_a_copy() {
    for name in ["rgb", "big_endian_u16", "stack", "imagej_truncated"] {
        assert!(
            open(&Tiff::new(), &tiff(name)).unwrap().primary().unwrap().stored().is_ok(),
            "{name}"
        );
    }
}

#[test]
fn unequal_pages_must_be_named_but_an_overview_need_not() {
    let error = decode(&Tiff::new(), &tiff("unequal_pages")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoSuchEntry);
    assert_eq!(decode(&Tiff::new(), &tiff("overview")).unwrap().shape(), [21, 37]);
}

#[test]
fn a_page_that_cannot_be_read_stays_listed() {
    let file = with_field(tiff("unequal_pages"), 258, 48);
    let archive = open(&Tiff::new(), &file).unwrap();
    assert_eq!(archive.entry("image").unwrap().read().unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(archive.entry("image.1").unwrap().read().unwrap().shape(), [11, 19]);
}

#[test]
fn an_unknown_compression_is_probed_and_named() {
    let archive = open(&Tiff::new(), &with_field(tiff("rgb"), 259, 34887)).unwrap();
    let image = archive.primary().unwrap();
    assert_eq!(image.exact_shape().unwrap(), [21, 37, 3]);
    assert!(image.read().unwrap_err().message().contains("lerc"));
}

#[test]
fn strips_with_too_few_pixels_are_damage() {
    for name in [
        "rgb",
        "packbits",
        "palette",
        "lzma_predictor",
        "zstd_predictor_f32",
        "fax_group3",
        "jpeg_tables",
    ] {
        let error = decode(&Tiff::new(), &with_field(tiff(name), 256, 400)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{name}");
    }
}

#[test]
fn a_size_that_the_strips_cannot_cover_is_damage() {
    let error = decode(&Tiff::new(), &with_field(tiff("rgb"), 257, 1 << 20)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
}

#[test]
fn tiles_that_overhang_a_page_by_terabytes_are_refused() {
    // A column of 1,000 bytes in tiles of one row, which are all absent: their offsets and lengths
    // are the zeros at byte 8.
    let column = |tile_width: u32| {
        let numbers = [(256, 1), (257, 1000), (258, 8), (259, 8), (322, tile_width), (323, 1)];
        let numbers = numbers.map(|(tag, value)| [tag | 4 << 16, 1, value]);
        let lists = [324, 325].map(|tag| [tag | 3 << 16, 1000, 8]);
        let mut file = [&b"II*\0"[..], &2008_u32.to_le_bytes(), &[0; 2000], &[8, 0]].concat();
        let words = numbers.iter().chain(&lists).flatten().chain(&[0]);
        file.extend(words.flat_map(|word| word.to_le_bytes()));
        decode(&Tiff::new(), &file)
    };
    assert_eq!(column(16).unwrap().shape(), [1000, 1]);
    assert_eq!(column(1 << 31).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn deflate_checks_its_sum() {
    let mut file = encode(&Tiff::new().level(1), noise(DType::U8, &[9, 9])).unwrap();
    let report = open(&Tiff::new(), &file).unwrap().verify().unwrap();
    assert!(matches!(report.entries().next(), Some((_, Integrity::Checksummed))));
    *file.last_mut().unwrap() ^= 1;
    assert_eq!(decode(&Tiff::new(), &file).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_colour_leaves_out_extra_samples_but_picks_no_band() {
    let stored = decode(&Tiff::new(), &tiff("extra_band")).unwrap();
    let colors: Vec<u8> = stored.bytes().chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    assert_eq!(decode(&in_color(Color::Rgb), &tiff("extra_band")).unwrap().bytes()[..], colors);
    let error = decode(&in_color(Color::Rgb), &tiff("planar_bands")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

#[test]
fn a_colour_converts_uncompressed_ycbcr() {
    let by_libtiff = decode(&Tiff::new(), &tiff("ycbcr_lzw")).unwrap();
    assert_same(&decode(&in_color(Color::Rgb), &tiff("ycbcr")).unwrap(), &by_libtiff);
}

#[test]
fn palettes_and_inks_survive_a_rewrite() {
    for (name, format) in [("palette", in_color(Color::Index)), ("cmyk", Tiff::new())] {
        let copy = encode(&Tiff::new(), open(&format, &tiff(name)).unwrap()).unwrap();
        let [copy, original] =
            [copy, tiff(name)].map(|file| decode(&in_color(Color::Rgb), &file).unwrap());
        assert_same(&copy, &original);
    }
}

#[test]
fn attributes_tell_what_was_left_as_stored() {
    for (name, attribute, value) in [
        ("white_is_zero_u16", "min_is_white", Value::from(true)),
        ("premultiplied_u16", "premultiplied", true.into()),
        ("twelve_bits", "bits", 12.into()),
        ("sparse", "no_data", (-9999.0).into()),
        ("ycbcr", "color", "ycbcr".into()),
        ("fax_group3", "compression", "fax".into()),
    ] {
        let archive = open(&Tiff::new(), &tiff(name)).unwrap();
        assert_eq!(archive.primary().unwrap().attributes().get(attribute), Some(&value), "{name}");
    }
}

#[test]
fn a_level_over_nine_is_refused() {
    let error = encode(&Tiff::new().level(10), noise(DType::U8, &[1, 1])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn an_orientation_in_xmp_counts_without_the_field() {
    let xmp = b"<tiff:Orientation>6</tiff:Orientation>";
    let mut file = encode(&Tiff::new(), noise(DType::U8, &[2, 3])).unwrap();
    // The field of the resolution's unit, 296, becomes that of XMP: 700, so many bytes, where.
    let field = file.windows(4).position(|bytes| bytes == [40, 1, 3, 0]).unwrap();
    let words = [700 | 1 << 16, xmp.len() as u32, file.len() as u32].map(u32::to_le_bytes);
    file[field..][..12].copy_from_slice(words.as_flattened());
    file.extend(xmp);
    let upright = Tiff::new().transform(Transform::new().orient(true));
    assert_eq!(decode(&upright, &file).unwrap().shape(), [3, 2]);
}

#[test]
fn stored_and_decoded_entries_state_their_axes() {
    use Axis::{Channel, Frame, Height, Width};
    for level in [0, 1] {
        for (shape, axes) in [
            (&[2, 3][..], &[Height, Width][..]),
            (&[2, 3, 3], &[Height, Width, Channel]),
            (&[2, 2, 3, 1], &[Frame, Height, Width, Channel]),
        ] {
            let file = encode(&Tiff::new().level(level), noise(DType::U8, shape)).unwrap();
            assert_eq!(open(&Tiff::new(), &file).unwrap().primary().unwrap().axes().unwrap(), axes);
        }
    }
}
