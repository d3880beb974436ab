use zt_image::Pnm;
use zt_image::zt_core::DType;

use crate::round_trip::*;

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Pnm::new(), DType::BOOL, &[1]);
    assert_round_trips(&Pnm::new(), DType::U8, &[1, 2, 3, 4, 5]);
    assert_round_trips(&Pnm::new(), DType::U16, &[1, 2, 3, 4]);
    assert_round_trips(&Pnm::new(), DType::F32, &[1, 3]);
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Pnm::new(), DType::F64, &[2, 2]);
    assert_refuses(&Pnm::new(), DType::F32, &[2, 2, 4]);
}

#[test]
fn a_comment_may_split_a_number_and_pixels_may_look_like_text() {
    assert_reads(&Pnm::new(), b"P5 2 1 2#comment\n55\n\n#", &[1, 2], b"\n#");
}

#[test]
fn one_is_black_in_pbm_and_white_in_pam() {
    assert_reads(&Pnm::new(), b"P1 2 1 10", &[1, 2], &[0, 1]);
    let pam = b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE\nENDHDR\n\x01\0";
    assert_reads(&Pnm::new(), pam, &[1, 2], &[1, 0]);
}

#[test]
fn a_last_number_that_may_have_lost_digits_is_damage() {
    assert_reads(&Pnm::new(), b"P2 1 1 255 157", &[1, 1], &[157]);
    assert_reads(&Pnm::new(), b"P2 1 1 255 15\n", &[1, 1], &[15]);
    assert_damaged(&Pnm::new(), b"P2 1 1 255 15");
}

#[test]
fn samples_above_the_maximum_and_bad_headers_are_damage() {
    let files: [&[u8]; 6] = [
        b"P2 1 1 9 10\n",
        b"P5 1 1 9 \x0a",
        b"P5 1 1 0 \0",
        b"P5 -1 1 255 \0",
        b"Pf 1 1 0.0 \0\0\0\0",
        b"P7\nWIDTH 1\nENDHDR\n\0",
    ];
    files.iter().for_each(|file| assert_damaged(&Pnm::new(), file));
}
