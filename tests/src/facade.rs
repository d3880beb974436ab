//! Options, and choosing formats by name.

use zt::image::Color;
use zt::{ErrorKind, OpenOptions, SaveOptions, Tensor};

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
