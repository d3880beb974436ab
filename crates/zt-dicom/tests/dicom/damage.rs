use zt_dicom::zt_core::ErrorKind;

use crate::fixtures::{NUMBER_OF_FRAMES, PIXEL_DATA, ROWS, changed, decode, find, fixture, open};

#[track_caller]
fn assert_damaged(file: &[u8]) {
    assert_eq!(decode(file).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn frames_smaller_than_described_are_damage() {
    for name in ["ct", "rle", "jpeg_baseline", "jpeg_ls_lines", "htj2k"] {
        assert_damaged(&changed(&format!("{name}.dcm"), ROWS, [20, 0]));
    }
}

#[test]
fn fewer_frames_than_stated_are_damage() {
    for name in ["planar", "rle", "jpeg_lossless_fragments", "jpeg2000_extended_offsets"] {
        assert_damaged(&changed(&format!("{name}.dcm"), NUMBER_OF_FRAMES, *b"4 "));
    }
}

#[test]
fn a_jpeg_ls_scan_that_ends_early_is_damage() {
    let mut file = fixture("jpeg_ls_signed.dcm");
    let end = file.len() - 40;
    file[end..][..2].copy_from_slice(&[0xFF, 0xD9]);
    assert_damaged(&file);
}

#[test]
fn damage_to_one_frame_spares_the_others() {
    let mut file = fixture("jpeg_lossless_offset_table.dcm");
    let first_frame = find(&file, &[0xFF, 0xD8, 0xFF]);
    file[first_frame] = 0;
    assert_damaged(&file);
    assert_eq!(open(&file).unwrap().select("1:").unwrap().read().unwrap().shape(), [2, 19, 26, 1]);
}

#[test]
fn an_element_longer_than_the_file_is_damage() {
    let file = fixture("no_preamble");
    let huge = [0x28, 0, 0, 0x20, 0, 0, 0, 0x70];
    let at = find(&file, &PIXEL_DATA);
    assert_damaged(&[&file[..at], &huge, &file[at..]].concat());
}

#[test]
fn endless_nesting_is_over_the_limit() {
    let level = b"\x08\0\x40\x11\xFF\xFF\xFF\xFF\xFE\xFF\0\xE0\xFF\xFF\xFF\xFF";
    assert_eq!(open(&level.repeat(10_000)).unwrap_err().kind(), ErrorKind::LimitExceeded);
}
