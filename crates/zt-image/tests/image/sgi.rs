use zt_image::Sgi;
use zt_image::zt_core::DType;

use crate::fixtures::{assert_same, decode, fixture};
use crate::round_trip::*;

#[test]
fn every_layout_round_trips() {
    assert_round_trips(&Sgi::new(), DType::U8, &[1, 2, 3, 4]);
    assert_round_trips(&Sgi::new(), DType::U16, &[1, 2, 3, 4]);
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Sgi::new(), DType::F32, &[2, 2]);
    assert_refuses(&Sgi::new(), DType::U8, &[1, 70_000]);
}

#[test]
fn widened_samples_may_be_in_either_byte_but_are_never_cut() {
    let mut file = fixture("bitmaps/widened.sgi");
    let from_high_bytes = decode(&Sgi::new(), &file).unwrap();
    file[512..].chunks_exact_mut(2).for_each(<[u8]>::reverse);
    assert_same(&decode(&Sgi::new(), &file).unwrap(), &from_high_bytes);
    file[512] = 1;
    assert_damaged(&Sgi::new(), &file);
}

#[test]
fn runs_that_miss_the_width_are_damage() {
    for width in [20, 22] {
        let mut file = fixture("bitmaps/rle.sgi");
        file[7] = width;
        assert_damaged(&Sgi::new(), &file);
    }
}
