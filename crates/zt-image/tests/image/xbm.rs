use zt_image::Xbm;
use zt_image::zt_core::DType;

use crate::round_trip::*;

fn xbm(element: &str, rest: &str) -> Vec<u8> {
    let defines = "/* { */\n#define a_width 3\n#define a_height 2\n#define a_x_hot -1\n";
    format!("{defines}static {element} a_bits[] = {{{rest}").into_bytes()
}

#[test]
fn only_bool_is_written_and_it_round_trips() {
    assert_round_trips(&Xbm::new(), DType::BOOL, &[1]);
    assert_refuses(&Xbm::new(), DType::U8, &[2, 2]);
}

#[test]
fn bytes_and_shorts_start_with_their_lowest_bit() {
    let pixels = [1, 0, 0, 0, 1, 1];
    assert_reads(&Xbm::new(), &xbm("char", "0x1, /* 0xff */ 0X06};"), &[2, 3], &pixels);
    assert_reads(&Xbm::new(), &xbm("short", "0xff01,0x0006};"), &[2, 3], &pixels);
}

#[test]
fn missing_cut_or_oversized_elements_are_damage() {
    for rest in ["0x01};", "0x01, 0x0", "0x01, 0x100};"] {
        assert_damaged(&Xbm::new(), &xbm("char", rest));
    }
}
