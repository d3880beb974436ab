//! Resizing, turning, time windows and limits.

use zt_audio::Sampling;
use zt_core::{Archive, Axis, Context, ErrorKind, Format, Limits, Value};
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

fn open(format: &dyn Format, name: &str) -> Archive {
    format.open(&source(name), &Context::new()).unwrap()
}

fn shown(archive: &Archive) -> Vec<usize> {
    numbers(&archive.primary().unwrap().read().unwrap())
}

#[test]
fn options_for_sound_alone_make_it_the_primary_entry() {
    let primary = |format: Mp4| open(&format, "sound_aac.mp4").primary().unwrap().name().to_owned();
    let (mono, window) = (Sampling::new().mono(true), Sampling::new().seconds(0.0, Some(1.0)));
    assert_eq!(primary(Mp4::new().sampling(mono)), "audio");
    assert_eq!(primary(Mp4::new().sampling(window.rate(4000))), "audio");
    assert_eq!(primary(Mp4::new().sampling(window)), "video");
    assert_eq!(primary(Mp4::new().sampling(mono).frames(2)), "video");
    assert_eq!(
        primary(Mp4::new().sampling(mono).transform(Transform::new().resize(8, 8))),
        "video"
    );
}

#[test]
fn a_count_of_frames_is_spaced_as_numpy_would() {
    let archive = open(&Matroska::new().frames(7), "b_frames.mkv");
    // `np.round(np.linspace(0, 39, 7))`, whose ties go to the even number.
    assert_eq!(shown(&archive), [0, 6, 13, 20, 26, 32, 39]);
    assert_eq!(timestamps(&archive), [0.0, 0.3, 0.65, 1.0, 1.3, 1.6, 1.95]);
    let window = |start, end| Mp4::new().sampling(Sampling::new().seconds(start, Some(end)));
    assert_eq!(shown(&open(&window(0.5, 0.65).frames(5), "b_frames.mp4")), [10, 10, 11, 12, 12]);
    assert_eq!(shown(&open(&window(0.5, 0.65).frames(1), "b_frames.mp4")), [10]);
    let error =
        open(&window(8.0, 9.0).frames(5), "b_frames.mp4").primary().unwrap().read().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_rate_takes_the_frame_on_screen() {
    assert_eq!(shown(&open(&Mp4::new().fps(2.0), "b_frames.mp4")), [0, 10, 20, 30]);
    assert_eq!(shown(&open(&Mp4::new().fps(3.0), "late_start.mp4")), [0, 6, 13, 20, 26, 33]);
    // Frames 10, 11 and 12 come at 0.5, 0.65 and 0.8 seconds.
    let window = Sampling::new().seconds(0.6, Some(1.0));
    let archive = open(&Mp4::new().sampling(window).fps(10.0), "variable_rate.mp4");
    assert_eq!(shown(&archive), [10, 11, 12, 12]);
    assert_eq!(timestamps(&archive), [0.5, 0.65, 0.8, 0.8]);
    assert_eq!(archive.entry("video").unwrap().attributes().get("fps"), Some(&10.0.into()));
}

#[test]
fn impossible_spacings_are_refused() {
    let mp4 = Mp4::new;
    for format in [mp4().frames(0), mp4().fps(0.0), mp4().fps(f64::NAN), mp4().frames(2).fps(2.0)] {
        let error = format.open(&source("b_frames.mp4"), &Context::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
    for format in [mp4().frames(usize::MAX), mp4().fps(1e300)] {
        let error = open(&format, "b_frames.mp4").primary().unwrap().read().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn one_frame_is_one_picture() {
    let archive = open(&Matroska::new().transform(Transform::new().frame(7)), "b_frames.mkv");
    let (video, whole) = (archive.primary().unwrap(), clips::video("b_frames.mkv", false, 1));
    assert!(video.read().unwrap() == whole.select(7).unwrap().read().unwrap());
    assert_eq!(timestamps(&archive), [0.35]);
    assert_eq!(video.axes().unwrap(), [Axis::Height, Axis::Width, Axis::Channel]);
    assert_eq!(whole.axes().unwrap(), [Axis::Frame, Axis::Height, Axis::Width, Axis::Channel]);
}

#[test]
fn a_crop_is_a_slice_of_the_frames() {
    for name in ["b_frames.mp4", "ten_bit_422.mp4", "cropped.mp4"] {
        let archive = open(&Mp4::new().transform(Transform::new().crop(5, 3, 20, 41)), name);
        let sliced = clips::video(name, false, 1).select(":, 5:25, 3:44").unwrap();
        assert!(archive.primary().unwrap().read().unwrap() == sliced.read().unwrap(), "{name}");
    }
}

#[test]
fn frames_are_transformed_as_pictures_are() {
    let transforms = [
        Transform::new().resize(12, 16),
        Transform::new().crop(3, 5, 40, 50).resize_shorter(14).center_crop(12, 12).flip(true),
        Transform::new().resize(40, 40).channels_first(true),
    ];
    for name in ["b_frames.mp4", "ten_bit_422.mp4"] {
        for transform in transforms {
            let got =
                open(&Mp4::new().transform(transform), name).primary().unwrap().read().unwrap();
            let pictures =
                zt_picture::transformed(clips::video(name, false, 1), transform).unwrap();
            assert!(got == pictures.read().unwrap(), "{name}");
        }
    }
}
