use zt_dicom::Dicom;
use zt_dicom::zt_core::codec::Confidence;
use zt_dicom::zt_core::{ErrorKind, Format, Source};

use crate::fixtures::{NUMBER_OF_FRAMES, PIXEL_DATA, changed, decode, find, fixture, open};

fn sniff(file: &[u8]) -> Confidence {
    Dicom::new().sniff(file, &Source::from_bytes(file.to_vec()))
}

#[test]
fn the_preamble_and_the_meta_group_may_be_missing() {
    for (name, first_tag) in [("ct.dcm", [8, 0, 0x16, 0]), ("big_endian_u32.dcm", [0, 8, 0, 0x16])]
    {
        let file = fixture(name);
        for start in [128, 132, find(&file, &first_tag)] {
            assert_eq!(sniff(&file[start..]), Confidence::Likely);
            assert_eq!(decode(&file[start..]).unwrap(), decode(&file).unwrap());
        }
    }
}

#[test]
fn other_files_are_not_claimed() {
    let mut small_header = vec![8, 0, 0, 0, 0, 0, 0, 0];
    small_header.extend(b"{}      ");
    for file in [&b""[..], b"DICM", &[0; 300], &[8, 0].repeat(100), &small_header] {
        assert_eq!(sniff(file), Confidence::No);
    }
}

#[test]
fn the_shape_needs_no_pixel_data() {
    for (name, shape) in [("ct.dcm", &[19, 26][..]), ("rle.dcm", &[2, 19, 26, 3])] {
        let file = fixture(name);
        let header = file.windows(4).rposition(|bytes| bytes == PIXEL_DATA).unwrap() + 12;
        let entry = open(&file[..header]).unwrap();
        assert_eq!(entry.exact_shape().unwrap(), shape);
        assert_eq!(entry.read().unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn frames_beyond_the_stated_number_are_kept() {
    for name in ["planar.dcm", "jpeg_lossless_offset_table.dcm"] {
        let understated = changed(name, NUMBER_OF_FRAMES, *b"1 ");
        assert_eq!(decode(&understated).unwrap(), decode(&fixture(name)).unwrap());
    }
}

#[test]
fn an_unread_transfer_syntax_is_probed_and_named() {
    let mut file = fixture("htj2k.dcm");
    let syntax = find(&file, b"1.2.4.201");
    file[syntax..][..9].copy_from_slice(b"1.2.4.110");
    let entry = open(&file).unwrap();
    assert_eq!(entry.exact_shape().unwrap(), [19, 26, 3]);
    let error = entry.read().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("JPEG XL"));
}

#[test]
fn a_file_without_an_image_says_so() {
    let file = fixture("ct.dcm");
    let error = open(&file[..find(&file, &[0x28, 0, 2, 0])]).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("no image"));
}
