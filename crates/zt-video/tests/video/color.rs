//! Frames come back in the colours that went in.

use zt_core::{Context, Format, Tensor, Value};
use zt_picture::{Color, Transform};
use zt_video::Mp4;

use crate::clips::{DECODERS, source, video};

const BARS: [[u8; 3]; 7] =
    [[200, 30, 40], [30, 190, 60], [40, 50, 210], [230, 220, 30], [0; 3], [255; 3], [128; 3]];

fn assert_bars(name: &str, builtin_only: bool) {
    let frames = video(name, builtin_only, 1).read().unwrap();
    assert_eq!(frames.shape()[2..], [112, 3]);
    for frame in frames.bytes().chunks(frames.shape()[1] * 112 * 3) {
        for (bar, expected) in BARS.iter().enumerate() {
            let pixel = &frame[(8 * 112 + 16 * bar + 8) * 3..][..3];
            let is_near = pixel.iter().zip(expected).all(|(got, want)| got.abs_diff(*want) <= 3);
            assert!(is_near, "{name}: {pixel:?} is not {expected:?}");
        }
    }
}

#[test]
fn each_matrix_and_range_is_within_three_levels() {
    for name in
        ["bt601.mp4", "bt709.mp4", "full_range.mp4", "bt2020_10_bit.mp4", "studio_range_mjpeg.avi"]
    {
        DECODERS.iter().for_each(|&builtin_only| assert_bars(name, builtin_only));
    }
}

#[test]
fn the_container_counts_only_where_the_bitstream_is_silent() {
    for name in ["bt709_in_container.mkv", "bt709_despite_container.mkv"] {
        DECODERS.iter().for_each(|&builtin_only| assert_bars(name, builtin_only));
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn packed_pixel_formats_and_odd_sizes_are_converted() {
    assert_bars("needs_ffmpeg_odd_size.webm", false);
    assert_bars("needs_ffmpeg_packed_yuv.avi", false);
    assert_bars("needs_ffmpeg_rgb.mov", false);
    assert_bars("needs_ffmpeg_prores.mov", false);
}

fn read(name: &str, builtin_only: bool, color: Color) -> Tensor {
    let format = Mp4::new().builtin_only(builtin_only).transform(Transform::new().color(color));
    format.open(&source(name), &Context::new()).unwrap().primary().unwrap().read().unwrap()
}

#[test]
fn rgb16_keeps_ten_bits_and_spreads_eight() {
    for &builtin_only in DECODERS {
        let ramp = read("ramp_10_bit.mp4", builtin_only, Color::Rgb16);
        let row = &ramp.as_slice::<u16>().unwrap()[8 * 512 * 3..][..512 * 3];
        for (luma, pixel) in (200..).zip(row.chunks(3)) {
            // Studio range runs from 64 to 940. Coding may move a sample by one of its steps of 75.
            let expected = (luma - 64) * 65535 / 876;
            assert!(pixel.iter().all(|&got| u32::from(got).abs_diff(expected) <= 76), "{pixel:?}");
        }
        assert!(row.chunk_by(|a, b| a == b).count() > 500);
        let [deep, shallow] =
            [Color::Rgb16, Color::Rgb].map(|color| read("bt709.mp4", builtin_only, color));
        let spread = shallow.bytes().iter().map(|&sample| 257 * u16::from(sample));
        assert!(spread.eq(deep.as_slice::<u16>().unwrap().iter().copied()));
    }
}

#[test]
fn attributes_tell_the_depth_primaries_and_transfer_without_a_decoder() {
    let attribute = |name, key| video(name, true, 1).attributes().get(key).cloned();
    for (name, depth) in [
        ("b_frames.mp4", 8),
        ("ten_bit_422.mp4", 10),
        ("needs_ffmpeg_av1.mp4", 8),
        ("needs_ffmpeg_hevc_10_bit.mkv", 10),
        ("needs_ffmpeg_prores.mov", 10),
        ("needs_ffmpeg_vp9.webm", 8),
    ] {
        assert_eq!(attribute(name, "depth"), Some(Value::from(depth)), "{name}");
    }
    assert_eq!(attribute("needs_ffmpeg_hdr.mp4", "primaries"), Some("bt2020".into()));
    assert_eq!(attribute("needs_ffmpeg_hdr.mp4", "transfer"), Some("smpte2084".into()));
    assert_eq!(attribute("b_frames.mp4", "transfer"), None);
}
