use zt_image::zt_core::{DType, ErrorKind};
use zt_image::{Bmp, Color, Dib, Transform};

use crate::fixtures::{assert_same, decode, encode, fixture};
use crate::round_trip::*;

/// A DIB with a header of 40 bytes.
fn dib(size: [u32; 2], bits: u32, compression: u32, colors: u32, rest: &[u8]) -> Vec<u8> {
    let header = [40, size[0], size[1], 1 | bits << 16, compression, 0, 0, 0, colors, 0];
    header.into_iter().flat_map(u32::to_le_bytes).chain(rest.iter().copied()).collect()
}

fn rle8(runs: &[u8]) -> Vec<u8> {
    dib([3, 2], 8, 1, 1, &[&[9; 4], runs].concat())
}

fn indices() -> Dib {
    Dib::new().transform(Transform::new().color(Color::Index))
}

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Bmp::new(), DType::BOOL, &[1]);
    assert_round_trips(&Bmp::new(), DType::U8, &[1, 3, 4]);
    assert_round_trips(&Dib::new(), DType::BOOL, &[1]);
    assert_round_trips(&Dib::new(), DType::U8, &[1, 3, 4]);
    assert_keeps_palette(|transform| Bmp::new().transform(transform), "bitmaps/rle4.bmp");
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Bmp::new(), DType::U16, &[2, 2]);
    assert_refuses(&Bmp::new(), DType::U8, &[2, 2, 2]);
}

#[test]
fn a_grey_ramp_is_a_palette_when_indices_are_wanted() {
    let mask = noise(&DType::U8, &[4, 5], 21);
    assert_same(&decode(&indices(), &encode(&Dib::new(), mask.clone()).unwrap()).unwrap(), &mask);
}

#[test]
fn fields_of_more_than_8_bits_read_as_uint16() {
    let words = [0x3ff << 20, 0x3ff << 10, 0x3ff, 0x3ff << 20 | 341_u32];
    let file = dib([1, 1], 32, 3, 0, words.map(u32::to_le_bytes).as_flattened());
    assert_eq!(decode(&Dib::new(), &file).unwrap().as_slice::<u16>().unwrap(), [65535, 0, 21845]);
}

#[test]
fn a_mask_with_a_gap_is_damage() {
    let words = [0x0505_u32, 0x00f0, 0xf000, 0];
    assert_damaged(&Dib::new(), &dib([1, 1], 16, 3, 0, words.map(u32::to_le_bytes).as_flattened()));
}

#[test]
fn an_early_end_marker_leaves_index_zero_but_an_early_end_is_damage() {
    assert_reads(&indices(), &rle8(&[2, 7, 0, 1]), &[2, 3], &[0, 0, 0, 7, 7, 0]);
    assert_damaged(&indices(), &rle8(&[3, 7, 0, 0, 2, 5]));
}

#[test]
fn runs_may_cover_the_padding_of_a_row_but_not_go_on() {
    assert_reads(&indices(), &rle8(&[4, 7, 0, 0, 4, 5, 0, 1]), &[2, 3], &[5, 5, 5, 7, 7, 7]);
    assert_damaged(&indices(), &rle8(&[200, 7, 200, 5, 0, 1]));
}

#[test]
fn only_the_last_padding_may_be_missing() {
    let file = fixture("bitmaps/rgb.bmp");
    let unpadded = decode(&Bmp::new(), &file[..file.len() - 1]).unwrap();
    assert_same(&unpadded, &decode(&Bmp::new(), &file).unwrap());
    assert_damaged(&Bmp::new(), &file[..file.len() - 2]);
}

#[test]
fn a_wrapped_png_is_unsupported() {
    let error = decode(&Dib::new(), &dib([1, 1], 0, 5, 0, &[])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}
