use zt_image::Ico;
use zt_image::zt_core::{DType, ErrorKind};

use crate::fixtures::{assert_same, decode, encode, fixture, open};
use crate::round_trip::*;

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Ico::new(), DType::BOOL, &[1]);
    assert_round_trips(&Ico::new(), DType::U8, &[1, 2, 3, 4]);
    assert_round_trips(&Ico::new(), DType::U16, &[1, 2, 3, 4]);
}

#[test]
fn a_side_of_256_is_stored_as_zero_and_a_longer_one_is_refused() {
    let file = encode(&Ico::new(), noise(&DType::U8, &[2, 256], 256)).unwrap();
    assert_eq!(file[6..8], [0, 2]);
    assert_refuses(&Ico::new(), DType::U8, &[2, 257]);
}

#[test]
fn the_images_own_size_overrules_the_directory() {
    let mut file = fixture("bitmaps/masked.ico");
    let original = decode(&Ico::new(), &file).unwrap();
    file[6..8].copy_from_slice(&[48, 48]);
    assert_same(&decode(&Ico::new(), &file).unwrap(), &original);
}

#[test]
fn a_cut_mask_is_damage() {
    let file = fixture("bitmaps/masked.ico");
    assert_damaged(&Ico::new(), &file[..file.len() - 4]);
}

#[test]
fn verify_finds_that_another_image_is_cut() {
    let mut file = fixture("bitmaps/bitmap.ico");
    let smaller_len = 6 + 8..6 + 12;
    file[smaller_len].copy_from_slice(&100_000_u32.to_le_bytes());
    let archive = open(&Ico::new(), &file).unwrap();
    assert_eq!(archive.primary().unwrap().read().unwrap().shape(), [24, 24, 4]);
    assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_colour_profile_is_not_taken_for_the_mask() {
    let with_profile_at = |offset: u32| {
        let mut header = [0_u32; 31];
        header[..4].copy_from_slice(&[124, 1, 2, 1 | 24 << 16]);
        header[28] = offset;
        let directory = [0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1, 0, 24, 0, 136, 0, 0, 0, 22, 0, 0, 0];
        [&directory, header.map(u32::to_le_bytes).as_flattened(), &[1, 2, 3, 0], &[0x80; 8]]
            .concat()
    };
    assert_reads(&Ico::new(), &with_profile_at(132), &[1, 1, 4], &[3, 2, 1, 0]);
    assert_damaged(&Ico::new(), &with_profile_at(128));
}
