//! Options, and choosing formats by name.

use zt::image::Color;
use zt::{Archive, Entry, ErrorKind, OpenOptions, SaveOptions, Source, Tensor};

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
fn a_literal_of_bytes_is_a_file() {
    assert_eq!(zt::load(b"P5 2 1 255 \x07\x09").unwrap().into_vec::<u8>().unwrap(), [7, 9]);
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

#[test]
fn a_healthy_file_of_a_format_that_we_lack_is_unsupported_by_name() {
    let kind = |bytes: &[u8], name| {
        let error =
            zt::open(Source::from_bytes([bytes, &[0; 64]].concat()).with_name(name)).unwrap_err();
        (error.kind(), error.message().to_owned())
    };
    for name in ["a.psd", "a.jpg"] {
        let (kind, message) = kind(b"8BPS\0\x01", name);
        assert!(kind == ErrorKind::Unsupported && message.contains("Photoshop"), "{message}");
    }
    assert!(kind(b"\0\0\0\x01\x67\x64\0\x0a", "a.mp4").1.contains("bare H.264"));
    assert_eq!(kind(b"YUV4MPEG2 W2 H2\n", "a.y4m").0, ErrorKind::Unsupported);
    assert_eq!(kind(b"%PDF-1.7\n", "a.jpg").0, ErrorKind::Unsupported);
    assert_eq!(kind(b"%PDF-1.7\n", "a.pdf").0, ErrorKind::UnknownFormat);
    assert_eq!(kind(b"\x07\x07\x07", "a.jpg").0, ErrorKind::Damaged);
}

#[test]
fn entries_are_chosen_by_name_prefix_or_glob() {
    let mut model = Archive::new();
    for name in ["model.a.weight", "model.a.bias", "model2.weight", "head", "head.bias", "odd*"] {
        model.push(Entry::from_tensor(name, Tensor::from_vec(&[], vec![0_u8]).unwrap())).unwrap();
    }
    let file = SaveOptions::new().format("npz").encode(model).unwrap();
    let names = |patterns: &[&str], strip| {
        let archive =
            OpenOptions::new().names(patterns.iter().copied()).strip_prefix(strip).open(&file);
        let join = |it: Archive| it.entries().iter().map(Entry::name).collect::<Vec<_>>().join(" ");
        archive.map(join).map_err(|error| error.kind())
    };
    assert_eq!(
        names(&["head", "odd*", "model"], false).unwrap(),
        "head odd* model.a.weight model.a.bias"
    );
    assert_eq!(names(&["model.*"], true).unwrap(), "a.weight a.bias");
    assert_eq!(names(&["*.bias", "head."], false).unwrap(), "model.a.bias head.bias");
    assert_eq!(names(&["mod"], false), Err(ErrorKind::NoSuchEntry));
    assert_eq!(names(&["model.a", "model2"], true), Err(ErrorKind::InvalidArgument));
}
