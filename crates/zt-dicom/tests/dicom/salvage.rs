use std::path::Path;

use zt_dicom::Dicom;
use zt_dicom::zt_core::{Context, ErrorKind, Format, Result, Source, Tensor};

use crate::fixtures::{NUMBER_OF_FRAMES, PIXEL_DATA, changed, decode, find, fixture, open};

/// The salvaged array, and its warnings in one text.
fn salvaged(file: &[u8]) -> Result<(Tensor, String)> {
    let context = Context::new().with_salvage(true);
    let array =
        Dicom::new().open(&Source::from_bytes(file.to_vec()), &context)?.primary()?.read()?;
    let warnings: Vec<&str> = array.warnings().iter().map(|warning| warning.message()).collect();
    let warnings = warnings.join("\n");
    Ok((array, warnings))
}

/// The number after the first `word` in any of `warnings`, or the least of them.
fn least_after(word: &str, warnings: &str) -> Option<usize> {
    let rests = warnings.split(word).skip(1);
    rests.filter_map(|rest| rest.split([' ', ',']).next()?.parse().ok()).min()
}

#[test]
fn a_cut_leaves_a_true_prefix_that_reads_without_salvage() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/dicom");
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut windows = 0;
    for name in names.filter_map(|name| name.into_string().ok().filter(|n| n.ends_with(".dcm"))) {
        let file = fixture(&name);
        let whole = decode(&file).unwrap();
        for len in (0..file.len()).rev().step_by(13) {
            let (cut, what) = (&file[..len], format!("{name} cut to {len}"));
            let (array, warnings) = match salvaged(cut) {
                Ok(salvaged) => salvaged,
                Err(error) => {
                    assert!(!error.is_panic(), "{what}: {error}");
                    continue;
                }
            };
            let (found, want) = (array.bytes(), whole.bytes());
            assert!(found.iter().zip(want.iter()).all(|(a, b)| a == b || *a == 0), "{what}");
            if warnings.is_empty() {
                assert!(array == whole, "{what} changes in silence");
                continue;
            }
            assert!(decode(cut).unwrap_err().message().contains("salvage"), "{what}");
            let words: &[&str] =
                if whole.shape().len() == 4 { &["frame ", "frames "] } else { &["rows "] };
            let first = words.iter().filter_map(|word| least_after(word, &warnings)).min().unwrap();
            let window = open(cut).unwrap().select(format!(":{first}").as_str()).unwrap().read();
            let window = window.unwrap_or_else(|error| panic!("{what}: {error}"));
            let len = window.bytes().len();
            assert!(window.bytes()[..] == want[..len] && found[..len] == want[..len], "{what}");
            windows += usize::from(first > 0);
        }
    }
    assert!(windows > 100);
}

#[test]
fn a_cut_in_the_last_bytes_costs_only_the_last_rows() {
    for name in
        ["ct.dcm", "planar.dcm", "rle.dcm", "jpeg_ls_signed.dcm", "jpeg_lossless_fragments.dcm"]
    {
        let file = fixture(name);
        let (_, warnings) = salvaged(&file[..file.len() - 16]).unwrap();
        assert!(least_after("rows ", &warnings).unwrap() >= 16, "{name}: {warnings}");
    }
}

#[test]
fn a_missing_delimiter_is_only_remarked_on() {
    for name in ["rle.dcm", "jpeg_lossless_fragments.dcm", "jpeg_ls_lines.dcm"] {
        let file = fixture(name);
        let cut = Source::from_bytes(file[..file.len() - 8].to_vec());
        let archive = Dicom::new().open(&cut, &Context::new()).unwrap();
        assert_eq!(archive.primary().unwrap().read().unwrap(), decode(&file).unwrap());
        assert!(archive.verify().unwrap().remarks()[0].contains("delimiter"));
    }
}

#[test]
fn a_damaged_frame_is_zeros_in_its_place() {
    let mut file = fixture("jpeg_lossless_offset_table.dcm");
    let mut want = decode(&file).unwrap().bytes().to_vec();
    let (first_frame, frame_len) = (find(&file, &[0xFF, 0xD8, 0xFF]), want.len() / 3);
    file[first_frame] = 0;
    want[..frame_len].fill(0);
    let (array, warnings) = salvaged(&file).unwrap();
    assert!(array.bytes()[..] == want && warnings.ends_with("in frame 0, rows 0 to 18 are zeros"));
}

#[test]
fn missing_frames_are_zeros_only_if_it_is_known_which() {
    let (array, warnings) = salvaged(&changed("planar.dcm", NUMBER_OF_FRAMES, *b"4 ")).unwrap();
    assert!(array.shape()[0] == 4 && warnings.ends_with("to 3 are zeros"), "{warnings}");
    let unplaced = changed("jpeg_lossless_fragments.dcm", NUMBER_OF_FRAMES, *b"4 ");
    assert_eq!(salvaged(&unplaced).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_wild_length_makes_up_no_frames() {
    let mut file = fixture("planar.dcm");
    let (whole, element) = (decode(&file).unwrap(), find(&file, &PIXEL_DATA));
    file[element + 11] = 0x7F;
    let (array, warnings) = salvaged(&file).unwrap();
    assert!(array == whole && warnings.contains("past the end"), "{warnings}");
}
