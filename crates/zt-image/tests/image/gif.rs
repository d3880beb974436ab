use zt_image::zt_core::{DType, Entry, ErrorKind, Tensor, Value};
use zt_image::{Color, Gif, Transform};

use crate::fixtures::{assert_same, decode, encode, fixture, open};
use crate::round_trip::*;

fn frames<const C: usize>(count: usize, pixels: &[[u8; C]]) -> Tensor {
    Tensor::from_vec(&[count, 1, pixels.len() / count, C], pixels.as_flattened().to_vec()).unwrap()
}

#[track_caller]
fn assert_exact(array: Tensor) {
    assert_same(
        &decode(&Gif::new(), &encode(&Gif::new(), array.clone()).unwrap()).unwrap(),
        &array,
    );
}

#[test]
fn grey_and_few_colours_round_trip() {
    assert_round_trips(&Gif::new(), DType::U8, &[1]);
    assert_exact(noise(&DType::U8, &[3, 9, 11, 1], 256));
    for levels in [1, 2, 6] {
        assert_exact(noise(&DType::U8, &[3, 9, 11, 3], levels));
    }
    assert_keeps_palette(|transform| Gif::new().transform(transform), "gif/shared_transparent.gif");
}

#[test]
fn a_frame_of_many_bands_round_trips() {
    assert_exact(noise(&DType::U8, &[700, 601], 256));
}

#[test]
fn rgb_that_happens_to_be_a_grey_ramp_stays_rgb() {
    assert_exact(frames(2, &[[0; 3], [1; 3], [0; 3], [1; 3]]));
}

#[test]
fn holes_may_open_and_close_and_equal_frames_survive() {
    let (red, blue, hole) = ([255, 0, 0, 255], [0, 0, 255, 255], [9, 8, 7, 0]);
    assert_exact(frames(4, &[red, blue, hole, red, hole, red, blue, hole]));
    assert_exact(frames(2, &[red, red]));
}

#[test]
fn what_would_not_be_exact_is_refused() {
    let colors: Vec<[u8; 3]> = (0..257_u16).map(|n| [n as u8, (n >> 8) as u8, 9]).collect();
    assert_exact(frames(2, &[&colors[..256], &colors[1..]].concat()));
    let inexact = [
        frames(1, &colors),
        frames(1, &[[1, 2, 3, 128]]),
        frames(2, &[[1, 2, 3, 0], [4, 5, 6, 0]]),
    ];
    for array in inexact {
        assert_eq!(encode(&Gif::new(), array).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn delays_are_read_and_written() {
    let original = fixture("gif/clip.gif");
    let copy = encode(&Gif::new(), open(&Gif::new(), &original).unwrap()).unwrap();
    for file in [original, copy] {
        let archive = open(&Gif::new(), &file).unwrap();
        let delays = archive.primary().unwrap().attributes().get("delays");
        assert_eq!(delays, Some(&Value::from(vec![0.02, 0.03, 0.04, 0.05])));
    }
}

#[test]
fn frames_with_their_own_palettes_have_no_indices() {
    let gif = Gif::new().transform(Transform::new().color(Color::Index));
    let error = open(&gif, &fixture("gif/local_opaque.gif")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_frame_with_too_few_pixels_is_damage() {
    let mut file = encode(&Gif::new(), noise(&DType::U8, &[5, 7], 256)).unwrap();
    let descriptor = file.windows(9).position(|bytes| bytes == b",\0\0\0\0\x07\0\x05\0").unwrap();
    file[descriptor + 7] = 6;
    assert_damaged(&Gif::new(), &file);
}

#[test]
fn a_missing_trailer_is_a_warning_since_frames_may_be_missing_too() {
    let file = fixture("gif/clip.gif");
    let whole = decode(&Gif::new(), &file).unwrap();
    for (lost, count) in [(1, 4), (2, 4), (100, 3)] {
        let cut = &file[..file.len() - lost];
        let found = decode(&Gif::new(), cut).unwrap();
        assert!(found.shape()[0] == count && whole.bytes().starts_with(found.bytes()));
        assert_eq!(found.warnings().len(), 1);
        assert!(open(&Gif::new(), cut).unwrap().verify().is_err());
    }
}

#[test]
fn the_first_frame_alone_has_indices_whatever_follows() {
    let first = Gif::new().transform(Transform::new().color(Color::Index).frame(0));
    assert_eq!(decode(&first, &fixture("gif/local_opaque.gif")).unwrap().shape().len(), 2);
}

#[test]
fn a_rate_sets_the_delays_without_drift() {
    let attributes = [("fps", 30.0)].into_iter().collect();
    let entry = Entry::from_tensor("video", frames(3, &[[0]; 3])).with_attributes(attributes);
    for (gif, delays) in [(Gif::new(), [0.03, 0.04, 0.03]), (Gif::new().fps(4.0), [0.25; 3])] {
        let archive = open(&gif, &encode(&gif, &entry).unwrap()).unwrap();
        let found = archive.primary().unwrap().attributes().get("delays");
        assert_eq!(found, Some(&Value::from(delays.to_vec())));
    }
    for gif in [Gif::new().fps(0.0), Gif::new().fps(f64::NAN), Gif::new().quality(0)] {
        assert_eq!(encode(&gif, &entry).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_quality_allows_any_colours_and_keeps_exact_what_fits() {
    let pixel = |at: usize| [at % 64 * 4, at / 64 * 4, 90, at % 256].map(|value| value as u8);
    let pixels: Vec<[u8; 4]> = (0..64 * 64).map(pixel).collect();
    for gif in [Gif::new().quality(1), Gif::new().quality(100)] {
        let found = decode(&gif, &encode(&gif, frames(2, &pixels)).unwrap()).unwrap();
        let mut total = 0;
        for (found, want) in found.bytes().as_chunks::<4>().0.iter().zip(&pixels) {
            assert_eq!(found[3], if want[3] < 128 { 0 } else { 255 });
            let error = (0..3).map(|channel| usize::from(found[channel].abs_diff(want[channel])));
            total += if found[3] == 0 { 0 } else { error.sum() };
        }
        // An even grid of 255 colours over a frame's 1024 opaque ones is off by 4 in all.
        assert!(total < 8 * pixels.len() / 2, "{total}");
        let few = noise(&DType::U8, &[3, 9, 11, 3], 6);
        assert_same(&decode(&gif, &encode(&gif, &few).unwrap()).unwrap(), &few);
    }
}
