//! JPEG has no checksum, yet damage must fail and harmless untidiness must not.

use zt_image::Jpeg;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::fixtures::*;
use crate::jpeg::take_segments;

pub(crate) const END: [u8; 2] = [0xFF, 0xD9];

pub(crate) const HUFFMAN_CODED: [&str; 9] = [
    "baseline",
    "gray",
    "progressive",
    "restarts",
    "progressive_restarts",
    "separate_scans",
    "12_bit",
    "lossless_rgb",
    "lossless_restarts",
];

pub(crate) fn jpeg(name: &str) -> Vec<u8> {
    fixture(&format!("jpeg/{name}.jpg"))
}

pub(crate) fn first_scan(file: &[u8]) -> usize {
    file.windows(2).position(|marker| marker == [0xFF, 0xDA]).unwrap() + 14
}

#[test]
fn every_cut_into_the_scans_fails_with_or_without_an_end_marker() {
    for name in HUFFMAN_CODED {
        let file = jpeg(name);
        for len in 0..file.len() - END.len() {
            assert!(decode(&Jpeg::new(), &file[..len]).is_err(), "{name} cut to {len}");
        }
        for len in first_scan(&file)..file.len() - END.len() {
            let closed = [&file[..len], &END].concat();
            assert_damaged(&Jpeg::new(), &closed, &format!("{name} closed at {len}"));
        }
    }
}

#[test]
fn the_end_marker_of_a_thumbnail_does_not_close_a_cut_file() {
    let (file, thumbnail) = (jpeg("baseline"), jpeg("narrow"));
    let len = (thumbnail.len() as u16 + 8).to_be_bytes();
    let whole = [&file[..2], &[0xFF, 0xE1], &len, b"Exif\0\0", &thumbnail, &file[2..]].concat();
    assert_same(&decode(&Jpeg::new(), &whole).unwrap(), &decode(&Jpeg::new(), &file).unwrap());
    for len in (0..whole.len() - END.len()).step_by(7).chain([12 + thumbnail.len()]) {
        assert_damaged(&Jpeg::new(), &whole[..len], &format!("cut to {len}"));
    }
}

/// Copies of `file` that lack `len` bytes of its scans, at many places.
fn holed(file: &[u8], len: usize) -> impl Iterator<Item = Vec<u8>> {
    let starts = first_scan(file)..file.len().saturating_sub(len + END.len());
    starts.step_by(3).map(move |start| [&file[..start], &file[start + len..]].concat())
}

#[test]
fn bytes_missing_from_the_middle_fail() {
    for name in HUFFMAN_CODED {
        for (index, holed) in holed(&jpeg(name), 400).enumerate() {
            assert!(decode(&Jpeg::new(), &holed).is_err(), "{name}, place {index}");
        }
    }
}

/// Codes can fall back into step within an MCU, which leaves a valid file of another picture.
#[test]
fn smaller_losses_fail_more_often_than_in_a_second_strict_decoder() {
    let strict = DecoderOptions::default().set_strict_mode(true);
    for name in ["baseline", "progressive", "restarts"] {
        let file = jpeg(name);
        let (mut ours, mut theirs) = (0, 0);
        for holed in holed(&file, 4).chain(holed(&file, 64)) {
            ours += usize::from(decode(&Jpeg::new(), &holed).is_err());
            let mut second = JpegDecoder::new_with_options(ZCursor::new(&holed), strict);
            theirs += usize::from(second.decode().is_err());
        }
        assert!(ours > theirs, "{name}: {ours} against {theirs}");
    }
}

#[test]
fn a_download_that_ends_in_zeros_fails() {
    for name in HUFFMAN_CODED {
        let mut file = jpeg(name);
        for start in (first_scan(&file)..file.len() - END.len()).rev() {
            file[start..].fill(0);
            assert_damaged(&Jpeg::new(), &file, &format!("{name} from {start}"));
        }
    }
}

#[test]
fn harmless_oddities_still_read() {
    for name in ["baseline", "progressive", "restarts"] {
        let file = jpeg(name);
        let want = decode(&Jpeg::new(), &file).unwrap();
        let body = &file[..file.len() - END.len()];
        let (tables, rest) = take_segments(&file, &[0xDB]);
        let oddities = [
            ("trailing bytes", [&file[..], b"trailer\xFF\xD8\xFF"].concat()),
            ("stray header bytes", [&rest[..2], &tables, b"\0stray\xFF\0", &rest[2..]].concat()),
            ("fill before a marker", [body, &[0xFF; 9], &END].concat()),
            ("zeros before the end", [body, &[0; 100], &END].concat()),
            ("a last restart marker", [body, &[0xFF, 0xD3], &END].concat()),
            ("a late comment", [body, b"\xFF\xFE\0\x04hi", &END].concat()),
        ];
        for (what, odd) in oddities {
            let pixels =
                decode(&Jpeg::new(), &odd).unwrap_or_else(|e| panic!("{name}, {what}: {e}"));
            assert_same(&pixels, &want);
        }
    }
}

#[test]
fn stray_bytes_after_a_whole_scan_still_read() {
    let file = jpeg("baseline");
    let odd = [&file[..file.len() - END.len()], b"camera", &END].concat();
    assert_same(&decode(&Jpeg::new(), &odd).unwrap(), &decode(&Jpeg::new(), &file).unwrap());
}

#[test]
fn a_tiny_file_that_claims_a_huge_picture_fails() {
    for (name, marker) in [("baseline", 0xC0), ("progressive", 0xC2), ("lossless_rgb", 0xC3)] {
        let mut file = jpeg(name);
        let frame = file.windows(2).position(|bytes| bytes == [0xFF, marker]).unwrap();
        file[frame + 5..frame + 9].copy_from_slice(&[0x20, 0, 0x20, 0]);
        assert_damaged(&Jpeg::new(), &file, name);
    }
}
