//! Resizing, turning, time windows and limits.

use zt_audio::Sampling;
use zt_core::{Context, ErrorKind, Format, Limits, Value};
use zt_image::Transform;
use zt_video::{Avi, Matroska, Mp4};

use crate::clips::{self, numbers, source, timestamps};

#[test]
fn each_frame_is_resized() {
    let format = Mp4::new().transform(Transform::new().resize(24, 32));
    let archive = format.open(&source("b_frames.mp4"), &Context::new()).unwrap();
    let frames = archive.primary().unwrap().read().unwrap();
    assert_eq!(frames.shape(), [40, 24, 32, 3]);
    assert_eq!(numbers(&frames), Vec::from_iter(0..40));
}

#[test]
fn rotation_is_applied_only_when_asked_for() {
    let stored = clips::open("rotated.mp4").primary().unwrap().clone();
    // FFmpeg's `rotate=90` turns anticlockwise.
    assert_eq!(stored.attributes().get("rotation"), Some(&Value::from(270)));
    let format = Mp4::new().transform(Transform::new().orient(true));
    let archive = format.open(&source("rotated.mp4"), &Context::new()).unwrap();
    let upright = archive.primary().unwrap();
    assert_eq!(upright.exact_shape().unwrap(), [40, 64, 48, 3]);
    let top_row = upright.select("5, 0").unwrap().read().unwrap();
    let right_column = stored.select("5, :, -1").unwrap().read().unwrap();
    assert_eq!(top_row.bytes()[..], right_column.bytes()[..]);
}

#[test]
fn a_window_narrows_frames_and_timestamps_by_presentation_time() {
    let window = Sampling::new().seconds(0.45, Some(0.95));
    let formats: [(&str, &dyn Format); 3] = [
        ("variable_rate.mp4", &Mp4::new().sampling(window)),
        ("variable_rate.mkv", &Matroska::new().sampling(window)),
        ("dropped_frames.avi", &Avi::new().sampling(window)),
    ];
    for (name, format) in formats {
        let archive = format.open(&source(name), &Context::new()).unwrap();
        assert_eq!(numbers(&archive.primary().unwrap().read().unwrap()), [9, 10, 11, 12], "{name}");
        assert_eq!(timestamps(&archive), [0.45, 0.5, 0.65, 0.8], "{name}");
    }
}

#[test]
fn a_window_past_the_end_is_empty_and_a_backward_one_is_refused() {
    let open = |start, end| {
        let format = Mp4::new().sampling(Sampling::new().seconds(start, end));
        format.open(&source("b_frames.mp4"), &Context::new())
    };
    assert_eq!(open(9.0, None).unwrap().primary().unwrap().read().unwrap().shape(), [0, 48, 64, 3]);
    assert_eq!(open(1.0, Some(0.5)).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_film_over_the_limit_is_refused_whole_but_streams() {
    let context = Context::new().with_limits(Limits::new().max_decoded_bytes(100_000));
    let archive = Mp4::new().open(&source("b_frames.mp4"), &context).unwrap();
    let video = archive.primary().unwrap();
    assert_eq!(video.read().unwrap_err().kind(), ErrorKind::LimitExceeded);
    let streamed = video.batches(4).unwrap().flat_map(|batch| numbers(&batch.unwrap()));
    assert!(streamed.eq(0..40));
}
