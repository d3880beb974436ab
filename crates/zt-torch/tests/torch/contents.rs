//! Files that torch wrote. The expected values are those in `make_torch.py`.

use zt_torch::Torch;
use zt_torch::zt_core::codec::Confidence;
use zt_torch::zt_core::{Archive, DType, ErrorKind, Format, Source};

use crate::{fixture, names, open};

fn attribute(archive: &Archive, name: &str) -> String {
    archive.attributes().get(name).unwrap_or_else(|| panic!("no {name}")).to_string()
}

#[test]
fn scalars_become_attributes() {
    let archive = open(fixture("training.pt")).unwrap();
    assert_eq!(attribute(&archive, "epoch"), "7");
    assert_eq!(attribute(&archive, "adam.param_groups.0.lr"), "0.25");
    assert_eq!(attribute(&archive, "adam.param_groups.0.betas"), "[0.9, 0.999]");
    assert_eq!(attribute(&archive, "lr.milestones.30"), "1");
    assert!(attribute(&archive, "model._metadata").contains(r#""1": {"version": 2}"#));
}

#[test]
fn every_protocol_gives_the_same_python_objects() {
    let values = r#"[null, true, -1180591620717411303424, "é", "ff00", "torch.float16", "cuda:1"]"#;
    let wanted = [
        ("list.1.0", r#""text""#),
        ("point.1", "5"),
        ("best", "0.5"),
        ("count", "-3"),
        ("args.__class__", r#""argparse.Namespace""#),
        ("args.folder", r#""/data/run""#),
        ("args.sizes", "[2, 3]"),
        ("values", values),
        ("set", "[4]"),
        ("queue", "[1, 2]"),
    ];
    for protocol in 2..=5 {
        let archive = open(fixture(&format!("protocol_{protocol}.pt"))).unwrap();
        for (name, value) in wanted {
            assert_eq!(attribute(&archive, name), value, "protocol {protocol}");
        }
        assert!(archive.entries().iter().all(|entry| entry.read().is_ok()));
    }
}

#[test]
fn a_bare_tensor_is_named_data() {
    assert_eq!(names(&open(fixture("bare.pt")).unwrap()), ["data"]);
}

#[test]
fn modules_are_named_as_their_state_dict() {
    let state = [
        "0.weight",
        "0.bias",
        "1.weight",
        "1.bias",
        "1.running_mean",
        "1.running_var",
        "1.num_batches_tracked",
    ];
    for file in ["module.pt", "scripted.pt"] {
        assert_eq!(names(&open(fixture(file)).unwrap()), state, "{file}");
    }
    assert_eq!(attribute(&open(fixture("module.pt")).unwrap(), "0.in_features"), "4");
    assert!(open(fixture("scripted.pt")).unwrap().remarks()[0].contains("code is not read"));
}

#[test]
fn sparse_and_quantized_parts_say_what_they_make_up() {
    let archive = open(fixture("composite.pt")).unwrap();
    let attributes = |name| archive.entry(name).unwrap().attributes().to_string();
    assert_eq!(attributes("csr.values"), r#"{"layout": "sparse_csr", "logical_shape": [2, 3]}"#);
    assert_eq!(attributes("rows"), r#"{"axis": 0, "quantization": "per_channel_affine"}"#);
}

#[test]
fn views_lend_the_storage_that_they_share() {
    let archive = open(fixture("views.pt")).unwrap();
    let stored = |name| archive.entry(name).unwrap().stored().unwrap();
    assert_eq!(stored("tied").bytes().as_ptr(), stored("grid").bytes().as_ptr());
    assert_eq!(stored("transposed").strides(), [4, 40]);
    assert!(archive.entry("negated").unwrap().stored().is_err());
}

#[test]
fn a_changed_storage_fails_its_crc_in_every_view() {
    let mut file = fixture("views.pt");
    let grid = open(file.clone()).unwrap().entry("grid").unwrap().read().unwrap();
    let start = file.windows(16).position(|window| window == &grid.bytes()[..16]).unwrap();
    file[start] ^= 1;
    let archive = open(file).unwrap();
    for name in ["grid", "window", "negated"] {
        assert_eq!(archive.entry(name).unwrap().read().unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_file_saved_without_crcs_is_decoded_but_not_checksummed() {
    for (file, want) in [("no_crc.pt", "decoded"), ("bare.pt", "checksummed")] {
        let report = open(fixture(file)).unwrap().verify().unwrap();
        assert_eq!(report.entries().map(|(_, found)| found.name()).collect::<Vec<_>>(), [want]);
    }
}

#[test]
fn only_a_zip_that_holds_the_pickle_is_claimed() {
    let sniff = |file: Vec<u8>| Torch::new().sniff(&file, &Source::from_bytes(file.clone()));
    let mut file = fixture("big_endian.pt");
    assert_eq!(sniff(file.clone()), Confidence::Certain);
    while let Some(start) = file.windows(8).position(|window| window == b"data.pkl") {
        file[start + 5..][..3].copy_from_slice(b"npy");
    }
    assert_eq!(sniff(file), Confidence::No);
}

#[test]
fn checkpoints_that_were_joined_are_refused_and_other_bytes_get_a_remark() {
    let pairs = [["bare.pt", "bare.pt"], ["bare.pt", "views.pt"], ["views.pt", "bare.pt"]];
    for files in pairs.into_iter().chain([["legacy_views.pt"; 2]]) {
        let error = open(files.map(fixture).concat()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains("several"),
            "{error}"
        );
        let padded = open([fixture(files[0]), vec![0; 7]].concat()).unwrap();
        assert!(padded.remarks()[0].starts_with("7 bytes follow"));
        assert!(open(fixture(files[0])).unwrap().verify().unwrap().remarks().is_empty());
    }
}

#[test]
fn only_views_of_the_very_same_elements_are_tied() {
    for file in ["views.pt", "legacy_views.pt"] {
        let archive = open(fixture(file)).unwrap();
        assert_eq!(archive.tied_entries(), [["grid", "tied"]], "{file}");
    }
}

#[test]
fn a_quantized_tensor_cast_to_a_float_gives_what_torch_dequantizes() {
    let archive = open(fixture("quantized.pt")).unwrap();
    for name in ["whole", "wide", "rows", "columns", "float_zero_points", "nibbles", "pairs"] {
        let (stored, want) =
            (archive.entry(name).unwrap(), archive.entry(&format!("{name}_values")).unwrap());
        let values = stored.cast(DType::F32).unwrap();
        assert!(stored.is_quantized() && !values.is_quantized() && values.attributes().is_empty());
        for selection in ["...", "1:", "::-2, 1"] {
            let want = want.select(selection).unwrap().read().unwrap();
            assert_eq!(values.select(selection).unwrap().read().unwrap(), want, "{name}");
        }
        let selected_first = stored.select(1..).unwrap().cast(DType::F32).unwrap();
        assert_eq!(
            selected_first.read().unwrap(),
            want.select(1..).unwrap().read().unwrap(),
            "{name}"
        );
    }
}
