//! What is left of an untidy or damaged JPEG.

use zt_image::Jpeg;
use zt_image::zt_core::codec::Confidence;
use zt_image::zt_core::{Format, Source};

use crate::cuts::*;
use crate::fixtures::*;
use crate::jpeg::take_segments;
use crate::jpeg_damage::{END, HUFFMAN_CODED, first_scan, jpeg};

fn scan_starts(file: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|&at| file[at..].starts_with(&[0xFF, 0xDA])).collect()
}

#[test]
fn a_missing_end_marker_is_only_remarked_on() {
    for name in HUFFMAN_CODED {
        let file = jpeg(name);
        assert_eq!(remarks(&Jpeg::new(), &file), "");
        let body = &file[..file.len() - END.len()];
        for open_ended in [body, &file[..file.len() - 1], &[body, b"\xFF\xFE\0\x09cut"].concat()] {
            let (array, warnings) = salvaged(&Jpeg::new(), open_ended).unwrap();
            assert_same(&array, &decode(&Jpeg::new(), &file).unwrap());
            assert_eq!(warnings, "");
            assert_eq!(remarks(&Jpeg::new(), open_ended), "the end marker is missing", "{name}");
        }
    }
}

#[test]
fn junk_between_segments_and_after_the_end_is_remarked_on() {
    let file = jpeg("baseline");
    let (tables, rest) = take_segments(&file, &[0xDB]);
    let junk: Vec<u8> = (0..=0xFF).chain([0x42]).collect();
    let littered = [&rest[..2], &junk, &tables, &junk, &rest[2..]].concat();
    assert_eq!(Jpeg::new().sniff(&littered, &Source::from_bytes(file.clone())), Confidence::Likely);
    assert_same(&decode(&Jpeg::new(), &littered).unwrap(), &decode(&Jpeg::new(), &file).unwrap());
    assert!(remarks(&Jpeg::new(), &littered).contains("stray bytes"));
    assert!(remarks(&Jpeg::new(), &[&file[..], &[0; 9]].concat()).starts_with("9 bytes follow"));
    assert!(remarks(&Jpeg::new(), &fixture("jpeg/two_images.mpo")).contains("bytes follow"));
}

#[test]
fn a_cut_or_a_tail_of_zeros_leaves_a_true_prefix() {
    for name in family("jpeg", &[".jpg"]) {
        let file = fixture(&name);
        if ["progressive", "orientation"].iter().any(|kind| name.contains(kind))
            || name == "jpeg/separate_scans.jpg"
        {
            continue;
        }
        let whole = decode(&Jpeg::new(), &file).unwrap();
        for len in (0..file.len()).rev().step_by(13) {
            let mut cut = file[..len].to_vec();
            assert_true_prefix(&Jpeg::new(), &cut, &whole, &format!("{name} cut to {len}"));
            if len > first_scan(&file) + 8 {
                cut.resize(file.len(), 0);
                assert_true_prefix(&Jpeg::new(), &cut, &whole, &format!("{name} zeroed at {len}"));
            }
        }
    }
}

#[test]
fn a_cut_in_the_last_bytes_costs_only_the_last_rows() {
    for (name, most) in [("baseline", 17), ("gray", 8), ("restarts", 17), ("lossless_rgb", 1)] {
        let file = jpeg(name);
        let (array, warnings) = salvaged(&Jpeg::new(), &file[..file.len() - 4]).unwrap();
        assert!(first_lost_row(&warnings).unwrap() + most >= array.shape()[0], "{warnings}");
    }
}

#[test]
fn a_progressive_file_gives_its_finished_scans() {
    let file = jpeg("progressive");
    let whole = decode(&Jpeg::new(), &file).unwrap();
    let mut last_error = u64::MAX;
    for (finished, &start) in scan_starts(&file).iter().enumerate().skip(1) {
        let (between, warnings) = salvaged(&Jpeg::new(), &file[..start]).unwrap();
        assert!(warnings.ends_with(&format!("stops at scan {finished}")), "{warnings}");
        assert_same(&salvaged(&Jpeg::new(), &file[..start + 16]).unwrap().0, &between);
        assert!(decode(&Jpeg::new(), &file[..start]).unwrap_err().message().contains("salvage"));
        let (found, want) = (between.bytes(), whole.bytes());
        let error = found.iter().zip(want.iter()).map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2));
        let error = error.sum();
        assert!(error < last_error, "scan {finished} is no nearer to the whole picture");
        last_error = error;
    }
}

#[test]
fn rows_that_the_last_scan_has_passed_read_without_salvage() {
    let file = jpeg("progressive");
    let top = |file| open(&Jpeg::new(), file)?.primary()?.select(":8")?.read();
    assert_same(&top(&file[..file.len() - 4]).unwrap(), &top(&file).unwrap());
}

#[test]
fn rows_after_corruption_are_never_called_exact() {
    for name in ["baseline", "restarts"] {
        let file = jpeg(name);
        let whole = decode(&Jpeg::new(), &file).unwrap();
        let row_len = whole.bytes().len() / whole.shape()[0];
        let mut most_exact = 0;
        for start in (first_scan(&file)..file.len() - 80).step_by(11) {
            let holed = [&file[..start], &file[start + 64..]].concat();
            let Ok((array, warnings)) = salvaged(&Jpeg::new(), &holed) else { continue };
            let len = first_lost_row(&warnings).unwrap_or(0) * row_len;
            assert!(array.bytes()[..len] == whole.bytes()[..len], "{name} {start}: {warnings}");
            most_exact = most_exact.max(len);
        }
        assert_eq!(most_exact > 0, name == "restarts");
    }
}
