//! JPEG's options, its streams inside other formats, and its encoder.

use zt_image::embedded::{JpegColor, JpegStream};
use zt_image::zt_core::{Context, Entry, ErrorKind, Tensor, Value};
use zt_image::{Color, Jpeg, Transform};
use zune_jpeg::zune_core::bytestream::ZCursor;

use crate::fixtures::*;

fn reference(name: &str) -> Tensor {
    transformed("jpeg").entry(name).unwrap().read().unwrap()
}

fn decode_with(transform: Transform, name: &str) -> Tensor {
    decode(&Jpeg::new().transform(transform), &fixture(&format!("jpeg/{name}.jpg"))).unwrap()
}

/// Splits `file` into its header segments with one of `markers`, and all the rest.
pub(crate) fn take_segments(file: &[u8], markers: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (mut taken, mut kept, mut rest) = (Vec::new(), file[..2].to_vec(), &file[2..]);
    while rest[1] != 0xDA {
        let (segment, after) = rest.split_at(2 + usize::from(rest[2]) * 256 + usize::from(rest[3]));
        if markers.contains(&segment[1]) { &mut taken } else { &mut kept }.extend(segment);
        rest = after;
    }
    kept.extend(rest);
    (taken, kept)
}

fn decode_stream(stream: &JpegStream<'_>, color: JpegColor) -> Vec<u8> {
    let mut pixels = vec![0; stream.height() * stream.width() * stream.components()];
    stream.decode(color, &mut pixels, &Context::new()).unwrap();
    pixels
}

#[test]
fn a_second_decoder_agrees_at_every_small_size() {
    for (height, width) in (1..=35).flat_map(|side| [(side, 40 - side), (17, 30 + side)]) {
        let noise = (0..height * width * 3).map(|i| (i * i / 7) as u8).collect();
        let pixels = Tensor::from_vec(&[height, width, 3], noise).unwrap();
        for quality in [80, 95] {
            let file = encode(&Jpeg::new().quality(quality), &pixels).unwrap();
            let theirs = zune_jpeg::JpegDecoder::new(ZCursor::new(&file)).decode().unwrap();
            assert!(decode(&Jpeg::new(), &file).unwrap().bytes()[..] == theirs, "{height}x{width}");
        }
    }
}

#[test]
fn every_orientation_is_reported_and_turned_as_pillow_does() {
    for value in 2..=8 {
        let name = format!("orientation_{value}");
        let archive = open(&Jpeg::new(), &fixture(&format!("jpeg/{name}.jpg"))).unwrap();
        let attributes = archive.primary().unwrap().attributes();
        assert_eq!(attributes.get("orientation"), Some(&Value::from(value)));
        let upright = decode_with(Transform::new().orient(true), &name);
        assert_same(&upright, &reference(&format!("upright_{value}")));
    }
}

#[test]
fn the_wanted_size_is_that_of_the_upright_picture() {
    let resized =
        decode_with(Transform::new().orient(true).resize(6, 5).draft(true), "orientation_6");
    assert_eq!(resized.shape(), [6, 5, 3]);
}

#[test]
fn broken_exif_leaves_the_pixels_readable() {
    let file = fixture("jpeg/orientation_6.jpg");
    let exif = file.windows(6).position(|bytes| bytes == b"Exif\0\0").unwrap() + 6;
    let stored = decode(&Jpeg::new(), &file).unwrap();
    for broken in [0, 4, 10, 13] {
        let mut file = file.clone();
        file[exif + broken] = 0xF0;
        let upright = Jpeg::new().transform(Transform::new().orient(true));
        assert_same(&decode(&upright, &file).unwrap(), &stored);
    }
}

#[test]
fn cmyk_converts_as_in_pillow() {
    assert_same(&decode_with(Transform::new().color(Color::Rgb), "cmyk"), &reference("cmyk_rgb"));
    assert_same(&decode_with(Transform::new().color(Color::Gray), "cmyk"), &reference("cmyk_gray"));
}

#[test]
fn twelve_bits_are_scaled_from_their_own_range() {
    let deep = decode_with(Transform::new(), "12_bit");
    let scaled = decode_with(Transform::new().color(Color::Rgb), "12_bit");
    let want = deep.as_slice::<u16>().unwrap().iter();
    assert!(
        want.map(|&v| (f64::from(v) * 255.0 / 4095.0).round() as u8)
            .eq(scaled.bytes().iter().copied())
    );
}

#[test]
fn a_draft_is_within_one_level_of_pillows() {
    for name in ["baseline", "progressive", "sampled_2x1"] {
        for reduction in [2, 4, 8] {
            let want = reference(&format!("{name}_draft_{reduction}"));
            let draft = Transform::new().resize(want.shape()[0], want.shape()[1]).draft(true);
            assert!(
                largest_difference(&decode_with(draft, name), &want) <= 1,
                "{name} {reduction}"
            );
        }
    }
}

#[test]
fn a_stream_gives_its_components_unconverted() {
    let file = fixture("jpeg/baseline.jpg");
    let stream = JpegStream::new(&file).unwrap();
    assert_eq!(stream.declared_color(), Some(JpegColor::FromYcc));
    assert!(decode_stream(&stream, JpegColor::Stored) == reference("baseline_stored").bytes()[..]);
}

#[test]
fn a_stream_takes_its_tables_from_another_or_from_the_standard() {
    let file = fixture("jpeg/baseline.jpg");
    let want = decode(&Jpeg::new(), &file).unwrap();
    let (tables, abbreviated) = take_segments(&file, &[0xC4, 0xDB]);
    let tables = [&[0xFF, 0xD8], &tables[..], &[0xFF, 0xD9]].concat();
    let (_, motion) = take_segments(&file, &[0xC4]);
    for stream in [JpegStream::with_tables(&tables, &abbreviated), JpegStream::new(&motion)] {
        assert!(decode_stream(&stream.unwrap(), JpegColor::FromYcc) == want.bytes()[..]);
    }
}

#[test]
fn opening_reads_only_the_headers() {
    let mut file = fixture("jpeg/baseline.jpg");
    file.resize(1 << 20, 0);
    assert!(bytes_read_to_open(&Jpeg::new(), file) <= 4096);
}

#[test]
fn the_best_quality_keeps_every_channel_closely() {
    for name in ["gray", "baseline", "cmyk"] {
        let archive = open(&Jpeg::new(), &fixture(&format!("jpeg/{name}.jpg"))).unwrap();
        let again = decode(&Jpeg::new(), &encode(&Jpeg::new().quality(100), &archive).unwrap());
        let pixels = archive.primary().unwrap().read().unwrap();
        assert!(largest_difference(&again.unwrap(), &pixels) <= 4, "{name}");
    }
}

#[test]
fn what_jpeg_cannot_hold_is_refused() {
    let zeros =
        |shape: &[usize]| Tensor::from_vec(shape, vec![0_u8; shape.iter().product()]).unwrap();
    let rgba = Entry::from_tensor("image", zeros(&[2, 2, 4]))
        .with_attributes([("color", "rgba")].into_iter().collect());
    let deep = Tensor::from_vec(&[1, 1], vec![300_u16]).unwrap();
    let arrays =
        [zeros(&[1, 70_000]), zeros(&[2, 2, 2]), zeros(&[2, 2, 2, 3]), zeros(&[0, 2]), deep];
    for entry in arrays.map(|array| Entry::from_tensor("data", array)).into_iter().chain([rgba]) {
        assert_eq!(encode(&Jpeg::new(), entry).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    let error = encode(&Jpeg::new().quality(0), zeros(&[2, 2])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn an_orientation_in_xmp_counts_where_exif_has_none() {
    let xmp = b"http://ns.adobe.com/xap/1.0/\0<rdf:Description tiff:Orientation=\"8\"/>";
    let segment = [&[0xFF, 0xE1, 0, xmp.len() as u8 + 2], &xmp[..]].concat();
    for (name, want) in [("baseline", 8), ("orientation_6", 6)] {
        let file = fixture(&format!("jpeg/{name}.jpg"));
        let archive = open(&Jpeg::new(), &[&file[..2], &segment, &file[2..]].concat()).unwrap();
        assert_eq!(archive.primary().unwrap().attributes().get("orientation"), Some(&want.into()));
    }
}
