use zt_image::Pcx;
use zt_image::zt_core::DType;

use crate::fixtures::{encode, fixture};
use crate::round_trip::*;

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Pcx::new(), DType::BOOL, &[1]);
    assert_round_trips(&Pcx::new(), DType::U8, &[1, 3]);
    assert_keeps_palette(|transform| Pcx::new().transform(transform), "bitmaps/planes.pcx");
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Pcx::new(), DType::U8, &[2, 2, 4]);
    assert_refuses(&Pcx::new(), DType::U8, &[1, 65535]);
}

#[test]
fn a_file_that_lost_its_palette_is_not_taken_for_grey() {
    let file = fixture("bitmaps/p.pcx");
    assert_damaged(&Pcx::new(), &file[..file.len() - 769]);
}

#[test]
fn a_run_may_continue_in_the_next_row() {
    let mut file = encode(&Pcx::new(), noise(&DType::U8, &[2, 2, 3], 2)).unwrap();
    file.splice(128.., [1, 0xc0 | 10, 7, 2]);
    assert_reads(&Pcx::new(), &file, &[2, 2, 3], &[1, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 2]);
}
