//! Options, and choosing formats by name.

use zt::image::Color;
use zt::{Entry, ErrorKind, OpenOptions, SaveOptions, Tensor};

use crate::fixtures;

#[test]
fn every_format_that_can_write_is_reached_by_name_and_no_other() {
    for format in OpenOptions::new().registry().formats() {
        let chosen = SaveOptions::new().format(format.name()).format_for("");
        assert_eq!(chosen.ok(), format.can_write().then_some(format.name()));
        assert_eq!(zt::missing_feature(format.name()), None);
    }
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    let path = fixtures::path("numpy/int8.npy");
    let options = OpenOptions::new;
    for options in [
        options().color(Color::Rgb),
        options().resize(2, 2),
        options().rate(8000),
        options().draft(true),
    ] {
        let error = options.open(&path).unwrap_err();
        assert_eq!(
            (error.kind(), error.path()),
            (ErrorKind::InvalidArgument, Some(path.as_path()))
        );
    }
    for options in [SaveOptions::new().quality(9), SaveOptions::new().compress(true)] {
        assert_eq!(options.format_for("a.npy").unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn frames_saved_as_png_become_an_animation() {
    let frames = Tensor::from_vec(&[2, 2, 2, 3], (0..24).collect::<Vec<u8>>()).unwrap();
    let bytes = SaveOptions::new().format("PNG").encode(&frames).unwrap();
    assert_eq!((zt::detect(&bytes).unwrap(), zt::load(bytes).unwrap()), ("apng", frames));
}

#[test]
fn a_selection_takes_the_delays_of_its_frames_along() {
    let frames = Entry::from_tensor(
        "",
        Tensor::from_vec(&[3, 1, 1, 3], (0..9).collect::<Vec<u8>>()).unwrap(),
    );
    let frames = frames.with_attributes([("delays", vec![0.1, 0.2, 0.3])].into_iter().collect());
    for format in ["apng", "gif", "webp"] {
        let rewrite = |entry: Entry| {
            zt::open(SaveOptions::new().format(format).encode(entry)?)?.primary().cloned()
        };
        let part = rewrite(frames.clone()).unwrap().select("::-1").unwrap().select(..2).unwrap();
        assert_eq!(
            rewrite(part).unwrap().attributes().get("delays"),
            Some(&vec![0.3, 0.2].into()),
            "{format}"
        );
    }
}

#[test]
fn other_schemes_than_http_are_refused_without_their_query() {
    let error = zt::open("s3://key:secret@bucket/a.npy?secret").unwrap_err();
    assert!(error.to_string().starts_with("s3://bucket/a.npy: only http"), "{error}");
}
