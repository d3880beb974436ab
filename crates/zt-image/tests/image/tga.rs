use zt_image::Tga;
use zt_image::zt_core::codec::Confidence;
use zt_image::zt_core::{DType, Format, Source};

use crate::round_trip::*;

/// A top-down file of 2 by 2 pixels with no colour map.
fn tga(kind: u8, bits: u8, rest: &[u8]) -> Vec<u8> {
    [&[0, 0, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 0, bits, 0x20], rest].concat()
}

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Tga::new(), DType::BOOL, &[1]);
    assert_round_trips(&Tga::new(), DType::U8, &[1, 2, 3, 4]);
    assert_keeps_palette(|transform| Tga::new().transform(transform), "bitmaps/offset_map.tga");
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Tga::new(), DType::U16, &[2, 2]);
    assert_refuses(&Tga::new(), DType::U8, &[70_000, 1]);
}

#[test]
fn packets_may_continue_in_the_next_row() {
    assert_reads(&Tga::new(), &tga(11, 8, &[0x82, 7, 0, 9]), &[2, 2], &[7, 7, 7, 9]);
    assert_reads(&Tga::new(), &tga(11, 8, &[2, 1, 2, 3, 0x80, 9]), &[2, 2], &[1, 2, 3, 9]);
}

#[test]
fn alpha_that_the_extension_area_disowns_is_opaque() {
    for (attributes_type, alpha) in [(0, 255), (3, 4)] {
        let mut file = tga(10, 32, &[0x83, 1, 2, 3, 4]);
        let extension_at = file.len() as u64;
        file.extend(
            [0; 494].into_iter().chain([attributes_type]).chain(extension_at.to_le_bytes()),
        );
        file.extend(b"TRUEVISION-XFILE.\0");
        assert_reads(&Tga::new(), &file, &[2, 2, 4], &[3, 2, 1, alpha].repeat(4));
    }
}

#[test]
fn a_header_that_the_length_belies_needs_the_extension() {
    let sniff = |file: Vec<u8>| Tga::new().sniff(&file, &Source::from_bytes(file.clone()));
    assert_eq!(sniff(tga(3, 8, &[0; 4])), Confidence::Likely);
    assert_eq!(sniff(tga(3, 8, &[0; 3])), Confidence::IfNamed);
    assert_eq!(sniff(vec![0; 100]), Confidence::No);
}
