//! A frame that cannot be decoded is an error, and the frames that do not need it still read.

use std::ops::Range;

use zt_core::{ErrorKind, Integrity, Result};

use crate::clips::{self, DECODERS, numbers, open_bytes, samples, set_word, word};

fn read(file: &[u8], builtin_only: bool, frames: Range<i64>) -> Result<Vec<usize>> {
    Ok(numbers(&open_bytes("damaged.mp4", file, builtin_only)?.primary()?.select(frames)?.read()?))
}

/// Checks damage to the packet that follows the second keyframe, which frames 13 to 23 depend on.
fn assert_second_group_fails(file: &[u8], decoders: &[bool]) {
    for &builtin_only in decoders {
        for frame in 13..24 {
            let error = read(file, builtin_only, frame..frame + 1).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
        }
        assert_eq!(read(file, builtin_only, 0..13).unwrap(), Vec::from_iter(0..13));
        assert_eq!(read(file, builtin_only, 24..40).unwrap(), Vec::from_iter(24..40));
        let error = open_bytes("damaged.mp4", file, builtin_only).unwrap().verify().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    }
}

/// Where the length of each NAL unit of a sample lies.
fn units(file: &[u8], sample: &Range<usize>) -> Vec<usize> {
    let next = |&unit: &usize| Some(unit + 4 + word(file, unit)).filter(|&next| next < sample.end);
    std::iter::successors(Some(sample.start), next).collect()
}

/// The header of a NAL unit of H.264 that decoders pass over.
const FILLER: u8 = 12;

#[test]
fn a_hole_of_zeros_is_an_error() {
    for hole in [0..20, 12..18] {
        let mut file = clips::bytes("b_frames.mp4");
        let start = samples(&file)[13].start;
        file[start..][hole].fill(0);
        assert_second_group_fails(&file, DECODERS);
    }
}

#[test]
fn a_missing_slice_is_an_error() {
    for slice in 0..3 {
        let mut file = clips::bytes("slices.mp4");
        let unit = units(&file, &samples(&file)[13])[slice];
        file[unit + 4] = FILLER;
        assert_second_group_fails(&file, DECODERS);
    }
}

#[test]
fn a_slice_that_ends_early_is_an_error() {
    let mut file = clips::bytes("baseline.mp4");
    let sample = samples(&file)[13].clone();
    let cut = sample.start + sample.len() / 2;
    set_word(&mut file, sample.start, cut - sample.start - 4);
    set_word(&mut file, cut, sample.end - cut - 4);
    file[cut + 4] = FILLER;
    assert_second_group_fails(&file, DECODERS);
}

#[test]
fn verify_passes_every_whole_clip_and_fails_a_garbled_slice() {
    let mut file = clips::bytes("b_frames.mp4");
    let keyframe = samples(&file)[12].clone();
    file[keyframe][40..56].copy_from_slice(b"not H.264 at all");
    for &builtin_only in DECODERS {
        let verify = |name, file: &[u8]| open_bytes(name, file, builtin_only).unwrap().verify();
        assert_eq!(verify("garbled.mp4", &file).unwrap_err().kind(), ErrorKind::Damaged);
        for (name, _) in clips::BUILT_IN {
            verify(name, &clips::bytes(name)).unwrap();
        }
    }
}

#[test]
fn a_packet_with_no_picture_is_an_error() {
    let mut file = clips::bytes("b_frames.mp4");
    let start = samples(&file)[13].start;
    file[start + 4] = FILLER;
    assert_second_group_fails(&file, DECODERS);
}

/// Takes a sample out of the tables, as if it had been lost before the file was written.
fn without_sample(name: &str, number: usize) -> Vec<u8> {
    let mut file = clips::bytes(name);
    let (samples, sizes) = (samples(&file), clips::box_body(&file, b"stsz"));
    file.copy_within(samples[number].end..samples[39].end, samples[number].start);
    set_word(&mut file, sizes + 12 + 4 * number, 0);
    file
}

#[test]
fn a_lost_reference_frame_is_an_error() {
    let file = without_sample("b_frames.mp4", 13);
    for &builtin_only in DECODERS {
        let error = read(&file, builtin_only, 13..14).unwrap_err();
        assert!(error.message().contains("a reference frame is missing"), "{error}");
        assert_eq!(read(&file, builtin_only, 23..25).unwrap(), [24, 25]);
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn a_lost_hevc_reference_frame_is_an_error() {
    let error = read(&without_sample("needs_ffmpeg_hevc.mp4", 1), false, 0..8).unwrap_err();
    // FFmpeg 8 and later refuse the picture themselves, in their own words.
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    assert!(error.message().starts_with("packet 1: "), "{error}");
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn a_missing_hevc_slice_is_an_error() {
    const HEVC_FILLER: u8 = 38 << 1;
    let mut file = clips::bytes("needs_ffmpeg_hevc_slices.mp4");
    let unit = *units(&file, &samples(&file)[13]).last().unwrap();
    file[unit + 4] = HEVC_FILLER;
    assert_second_group_fails(&file, &[false]);
}

#[test]
fn a_table_cannot_claim_more_samples_than_the_file_has_bytes() {
    let mut file = clips::bytes("b_frames.mp4");
    let sizes = clips::box_body(&file, b"stsz");
    set_word(&mut file, sizes + 4, 1);
    set_word(&mut file, sizes + 8, 10_000_000);
    let error = read(&file, false, 0..1).unwrap_err();
    assert_eq!(error.message(), "10000000 samples cannot fit the file");
}

#[test]
fn a_cut_file_fails_verify() {
    for name in ["faststart.mov", "b_frames.mp4", "fragmented.mp4", "b_frames.mkv", "b_frames.avi"]
    {
        let file = clips::bytes(name);
        for len in (file.len() / 2..file.len() * 9 / 10).step_by(7) {
            let outcome =
                open_bytes(name, &file[..len], false).and_then(|archive| archive.verify());
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Damaged, "{name} at {len}");
        }
    }
}

#[test]
fn the_frames_before_a_cut_still_read() {
    let file = clips::bytes("faststart.mov");
    let cut = &file[..samples(&file)[17].start];
    for &builtin_only in DECODERS {
        assert_eq!(read(cut, builtin_only, 0..17).unwrap(), Vec::from_iter(0..17));
        assert_eq!(read(cut, builtin_only, 17..18).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn verify_checks_the_crcs_of_matroska() {
    let integrity = |name| clips::open(name).verify().unwrap().entries().next().unwrap().1.clone();
    assert!(matches!(integrity("b_frames.mkv"), Integrity::Checksummed));
    assert!(matches!(integrity("streamed.mkv"), Integrity::Decoded));
    let mut file = clips::bytes("b_frames.mkv");
    let middle = file.len() / 2;
    file[middle] ^= 1;
    let error = open_bytes("changed.mkv", &file, false).unwrap().verify().unwrap_err();
    assert!(error.message().contains("CRC"), "{error}");
}
