use zt_hdf5::Hdf5;
use zt_hdf5::zt_core::codec::Confidence;
use zt_hdf5::zt_core::{Attributes, ByteOrder, ErrorKind, Format, Source, Value};

use crate::{VERSIONS, fixture, names, open};

#[test]
fn the_attributes_of_groups_are_the_archives() {
    let expected = Attributes::from_iter([
        ("backend", Value::from("tensorflow")),
        ("layer_names", vec!["dense", "dropout"].into()),
        ("dense/weight_names", vec!["dense/kernel:0", "dense/bias:0"].into()),
        ("dropout/weight_names", Value::List(Vec::new())),
    ]);
    assert_eq!(*open(fixture("keras")).unwrap().attributes(), expected);
}

#[test]
fn attributes_of_every_class_become_values() {
    let record = Attributes::from_iter([("a", Value::from(1)), ("b", 2.0.into())]);
    let expected = Attributes::from_iter([
        ("int", Value::from(-5)),
        ("float", 0.5.into()),
        ("bool", true.into()),
        ("complex", vec![1.0, -2.0].into()),
        ("matrix", vec![vec![1, 0], vec![0, 1]].into()),
        ("text", "naïve".into()),
        ("fixed", "abc".into()),
        ("record", record.into()),
        ("empty", Value::Null),
        ("reference", Value::Null),
        ("ragged", vec![vec![0], vec![0, 1, 2]].into()),
        ("long", (0..600).collect()),
    ]);
    for version in VERSIONS {
        let file = open(fixture(&format!("attributes_{version}"))).unwrap();
        assert_eq!(*file.entry("data").unwrap().attributes(), expected, "{version}");
    }
}

#[test]
fn a_shared_attribute_is_on_each_of_its_datasets() {
    let file = open(fixture("shared")).unwrap();
    for name in ["first", "second"] {
        assert_eq!(file.entry(name).unwrap().attributes().get("unit"), Some(&"metre".into()));
    }
}

#[test]
fn an_enum_keeps_its_names() {
    let file = open(fixture("types_latest")).unwrap();
    let members = Attributes::from_iter([("red", 0), ("green", 1), ("blue", -2)]);
    assert_eq!(file.entry("colors").unwrap().attributes().get("enum"), Some(&members.into()));
}

#[test]
fn a_compound_is_a_record() {
    let file = open(fixture("types_earliest")).unwrap();
    assert_eq!(
        file.entry("records").unwrap().dtype().unwrap().to_string(),
        "{id: uint16, pair: float32[2], inner: {tag: S3, x: float64}}"
    );
}

#[test]
fn a_contiguous_dataset_is_lent_as_stored() {
    let stored = open(fixture("types_latest")).unwrap().entry("int16").unwrap().stored().unwrap();
    assert_eq!(stored.byte_order(), ByteOrder::Big);
    assert_eq!(**stored.bytes(), [0, 0, 0, 1, 0xff, 0xfe, 0, 100]);
}

#[test]
fn every_link_is_listed_and_cycles_are_not_entered() {
    for version in VERSIONS {
        let file = open(fixture(&format!("links_{version}"))).unwrap();
        let all = ["group/data", "group/relative", "hard", "soft", "twin/data", "twin/relative"];
        assert_eq!(names(&file), all);
        for entry in file.entries() {
            assert_eq!(entry.read().unwrap().as_slice::<i32>().unwrap(), Vec::from_iter(0..70));
        }
        assert_eq!(file.remarks(), ["\"group/parent\" links back to a group that holds it"]);
    }
}

#[test]
fn a_group_that_tracks_creation_keeps_that_order() {
    let expected: Vec<_> = (0..90).rev().map(|n| format!("link with a long name {n}")).collect();
    assert_eq!(names(&open(fixture("tracked")).unwrap())[1..], expected);
}

#[test]
fn what_is_no_array_stays_listed_with_its_reason() {
    let file = open(fixture("unreadable")).unwrap();
    let reasons = [
        ("references", "a reference"),
        ("null", "null"),
        ("outside", "external files"),
        ("view", "virtual"),
        ("dangling", "\"/nothing\""),
        ("loop", "cycle"),
        ("elsewhere", "another file"),
    ];
    for (name, words) in reasons {
        let error = file.entry(name).unwrap().read().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(words),
            "{error}"
        );
    }
    assert_eq!(file.entry("data").unwrap().read().unwrap().shape(), [7, 10]);
}

#[test]
fn strings_of_variable_length_are_as_wide_as_the_longest() {
    let strings = open(fixture("unreadable")).unwrap().entry("strings").unwrap().read().unwrap();
    assert_eq!(strings.dtype().to_string(), "U2");
    assert_eq!(
        strings.bytes()[..],
        ['a', '\0', 'b', 'c'].map(|it| u32::from(it).to_ne_bytes()).concat()
    );
}

#[test]
fn a_user_block_may_be_put_in_front_afterwards() {
    let bytes = [vec![b'#'; 1024], fixture("keras")].concat();
    let source = Source::from_bytes(bytes.clone());
    assert_eq!(Hdf5::new().sniff(&bytes[..4096], &source), Confidence::Likely);
    let bias = open(bytes).unwrap().entry("dense/dense/bias:0").unwrap().read().unwrap();
    assert_eq!(bias.as_slice::<f32>().unwrap(), [1.0; 3]);
}

#[test]
fn bytes_around_the_data_get_a_remark_and_a_second_file_is_refused() {
    let padded = open([fixture("user_block"), vec![1; 5]].concat()).unwrap();
    assert!(
        padded.remarks()[0].contains("user block") && padded.remarks()[1].starts_with("5 bytes")
    );
    assert!(open(fixture("keras").repeat(2)).unwrap_err().message().contains("joined"));
}

#[test]
#[cfg(feature = "keras")]
fn a_keras_file_gives_the_weights_in_it() {
    use zt_hdf5::zt_core::{Context, Format, Source, codec};
    let (context, file) = (Context::new(), tempfile::NamedTempFile::new().unwrap());
    let (weights, name) = (fixture("keras"), "dense/dense/kernel:0");
    for deflate in [false, true] {
        codec::save_with(file.path(), |sink| {
            let mut zip = zt_zip::Writer::new(sink, deflate, &context);
            zip.add("model.weights.h5".into(), weights.len() as u64, &|to| {
                Ok(to.write_all(&weights)?)
            })?;
            zip.finish()
        })
        .unwrap();
        let model = zt_hdf5::Keras::new().open(&Source::open(&file).unwrap(), &context).unwrap();
        let want = open(weights.clone()).unwrap().entry(name).unwrap().read().unwrap();
        assert_eq!(model.entry(name).unwrap().read().unwrap(), want);
        model.verify().unwrap();
    }
}
