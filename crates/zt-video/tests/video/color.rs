//! Frames come back in the colours that went in.

use crate::clips::{DECODERS, video};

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

#[cfg(feature = "ffmpeg")]
#[test]
fn packed_pixel_formats_and_odd_sizes_are_converted() {
    assert_bars("needs_ffmpeg_odd_size.webm", false);
    assert_bars("needs_ffmpeg_packed_yuv.avi", false);
    assert_bars("needs_ffmpeg_rgb.mov", false);
}
