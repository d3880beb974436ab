//! What is left of an untidy or damaged JPEG.

use zt_image::Jpeg;
use zt_image::zt_core::codec::Confidence;
use zt_image::zt_core::{Context, Format, Source, Tensor};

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

/// A grey file of `strips` equal restart intervals, and where the data of each ends.
fn tall_with_restarts(strips: usize) -> (Vec<u8>, Vec<usize>) {
    let noise = (0..8 * 2048).map(|i| (i * i / 7) as u8).collect();
    let strip = encode(&Jpeg::new(), Tensor::from_vec::<u8>(&[8, 2048], noise).unwrap()).unwrap();
    let scan = scan_starts(&strip)[0];
    let (header, data) = strip[scan..strip.len() - END.len()].split_at(10);
    let mut file = [&strip[..scan], b"\xFF\xDD\0\x04\x01\0", header].concat();
    let frame = file.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    file[frame + 5..][..2].copy_from_slice(&(8 * strips as u16).to_be_bytes());
    let mut ends = Vec::new();
    for index in 0..strips {
        file.extend(data);
        ends.push(file.len());
        file.extend(if index + 1 == strips { END } else { [0xFF, 0xD0 + index as u8 % 8] });
    }
    (file, ends)
}

#[test]
fn threads_find_damage_in_any_interval_and_say_the_same_of_it() {
    let (file, ends) = tall_with_restarts(64);
    let read = |file: &[u8], threads| {
        let context = Context::new().with_threads(threads).with_salvage(true);
        let archive = Jpeg::new().open(&Source::from_bytes(file.to_vec()), &context).unwrap();
        let array = archive.primary().unwrap().read().unwrap();
        (array.warnings().first().map(ToString::to_string), array)
    };
    let (warning, whole) = read(&file, 2);
    assert!(warning.is_none() && whole == read(&file, 1).1);
    // Two threads meet after strip 31.
    for strip in [0, 31, 32, 62] {
        let longer = [&file[..ends[strip]], b"more", &file[ends[strip]..]].concat();
        let (warning, array) = read(&longer, 2);
        assert_eq!(first_lost_row(warning.as_ref().unwrap()), Some(8 * strip));
        assert!((warning, array) == read(&longer, 1));
    }
}
