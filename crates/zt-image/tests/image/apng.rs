//! APNG's compositing, delays, masks and encoder.

use zt_image::zt_core::codec::Confidence;
use zt_image::zt_core::{Archive, ErrorKind, Format, Source, Tensor, Value};
use zt_image::{Apng, Png, Transform};

use crate::cuts::remarks;
use crate::fixtures::*;

fn delays(archive: &Archive) -> Option<Value> {
    archive.primary().unwrap().attributes().get("delays").cloned()
}

#[test]
fn an_animation_is_apng_and_a_still_is_png() {
    let claims = |format: &dyn Format, name: &str, head_len: usize| {
        let file = fixture(name);
        format.sniff(&file[..head_len], &Source::from_bytes(file.clone())) != Confidence::No
    };
    for head_len in [8, 200] {
        assert!(claims(&Apng::new(), "png/regions.apng", head_len));
        assert!(!claims(&Png::new(), "png/regions.apng", head_len));
        assert!(claims(&Png::new(), "png/rgb.png", head_len));
        assert!(!claims(&Apng::new(), "png/rgb.png", head_len));
    }
}

#[test]
fn each_reads_the_others_files_whole() {
    for name in ["png/regions.apng", "png/palette_alpha.png"] {
        let file = fixture(name);
        assert_same(&decode(&Png::new(), &file).unwrap(), &decode(&Apng::new(), &file).unwrap());
    }
}

#[test]
fn translucent_frames_are_composited() {
    let frames = decode(&Apng::new(), &fixture("png/translucent.apng")).unwrap();
    let want = transformed("png").entry("translucent").unwrap().read().unwrap();
    assert!(largest_difference(&frames, &want) <= 1);
}

#[test]
fn delays_are_seconds_and_survive_writing() {
    let archive = open(&Apng::new(), &fixture("png/regions.apng")).unwrap();
    assert_eq!(delays(&archive), Some(vec![0.1, 0.02, 0.03, 0.04, 1.5].into()));
    let again = open(&Apng::new(), &encode(&Apng::new(), &archive).unwrap()).unwrap();
    assert_eq!(delays(&again), delays(&archive));
}

#[test]
fn equal_neighbouring_frames_survive() {
    for channels in 1..=4 {
        let frames = Tensor::from_vec(&[3, 2, 5, channels], vec![300_u16; 30 * channels]).unwrap();
        assert_same(
            &decode(&Apng::new(), &encode(&Apng::new(), &frames).unwrap()).unwrap(),
            &frames,
        );
    }
}

#[test]
fn stacks_of_masks_round_trip() {
    let masks = Apng::new().masks(true);
    for count in [1, 3, 7] {
        let flags = (0..45 * count).map(|i| i % 5 < 2).collect();
        let stack = Tensor::from_vec(&[5, 9, count], flags).unwrap();
        assert_same(&decode(&masks, &encode(&masks, &stack).unwrap()).unwrap(), &stack);
    }
}

#[test]
fn a_mask_is_a_frame_on_the_last_axis() {
    let file = fixture("png/masks.apng");
    let stack = open(&Apng::new().masks(true), &file).unwrap();
    let frames = open(&Apng::new(), &file).unwrap();
    let read =
        |archive: &Archive, part| archive.primary().unwrap().select(part).unwrap().read().unwrap();
    assert_same(&read(&stack, ":, :, 2"), &read(&frames, "2, :, :, 0"));
    let plain = decode(&Apng::new().masks(true), &fixture("png/type0_1.png")).unwrap();
    assert_eq!(plain.shape(), [11, 13, 1]);
}

#[test]
fn colour_frames_are_no_masks() {
    let error = open(&Apng::new().masks(true), &fixture("png/regions.apng")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn no_changed_byte_gives_other_frames() {
    let file = fixture("png/hidden_default.apng");
    let frames = decode(&Apng::new(), &file).unwrap();
    for position in 0..file.len() {
        let mut changed = file.clone();
        changed[position] ^= 4;
        if let Ok(found) = decode(&Apng::new(), &changed) {
            assert!(found == frames, "a change at {position}");
            assert_ne!(remarks(&Apng::new(), &changed), "", "a change at {position}");
        }
    }
}

#[test]
fn masks_follow_the_order_of_axes_and_the_choice_of_a_frame() {
    let file = fixture("png/masks.apng");
    let masks = |transform| decode(&Apng::new().masks(true).transform(transform), &file).unwrap();
    let frames = decode(&Apng::new(), &file).unwrap().reshape(&[3, 12, 15]).unwrap();
    assert_same(&masks(Transform::new().channels_first(true)), &frames);
    assert_eq!(masks(Transform::new().frame(2)).bytes()[..], frames.bytes()[2 * 12 * 15..]);
}

#[test]
fn usual_frame_rates_are_written_exactly() {
    let frames = Tensor::from_vec(&[2, 1, 1, 1], vec![0_u8; 2]).unwrap();
    for (fps, delay) in [(25.0, 0.04), (30.0, 1.0 / 30.0), (30_000.0 / 1001.0, 1001.0 / 30_000.0)] {
        let file = encode(&Apng::new().fps(fps), &frames).unwrap();
        assert_eq!(delays(&open(&Apng::new(), &file).unwrap()), Some(vec![delay; 2].into()));
    }
}
