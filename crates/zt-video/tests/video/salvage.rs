//! Files that are cut or damaged: what reads without asking, and what salvage gives.

use zt_audio::Sampling;
use zt_core::{Archive, Context, ErrorKind, Format, Result, Tensor};
use zt_video::{Avi, Matroska, Mp4};

use crate::clips::{self, BUILT_IN, DECODERS, find_all, named, numbers, open_bytes, samples};

const CLUSTER: &[u8] = b"\x1f\x43\xb6\x75";

pub(crate) fn salvaged(name: &str, file: &[u8], builtin_only: bool) -> Result<Archive> {
    clips::open_with(&named(name, file), builtin_only, &Context::new().with_salvage(true))
}

fn frames(archive: Result<Archive>) -> Result<Tensor> {
    archive?.entry("video")?.read()
}

fn assert_names_salvage(outcome: Result<Tensor>) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    assert!(error.to_string().contains("salvage"), "{error}");
}

pub(crate) fn assert_cuts_are_prefixes(name: &str, builtin_only: bool, step: usize) {
    let (file, whole) = (clips::bytes(name), clips::video(name, builtin_only, 1).read().unwrap());
    for len in (1..file.len()).step_by(step) {
        match frames(salvaged(name, &file[..len], builtin_only)) {
            Ok(cut) => {
                assert!(
                    whole.bytes().starts_with(cut.bytes()),
                    "{name} at {len}: {:?}",
                    numbers(&cut)
                );
                // A stream of no stated length that ends between two packets is a whole one.
                let is_unsized = ["streamed", "recording", ".ts", "flv", "mpg"]
                    .iter()
                    .any(|part| name.contains(part));
                assert!(
                    cut == whole || !cut.warnings().is_empty() || is_unsized,
                    "{name} at {len}"
                );
            }
            Err(error) => assert!(!error.is_panic(), "{name} at {len}: {error}"),
        }
    }
}

#[test]
fn every_cut_gives_a_true_prefix_or_fails() {
    for (name, _) in BUILT_IN {
        assert_cuts_are_prefixes(name, false, 173);
    }
    for (name, ..) in clips::NEED_FFMPEG.iter().filter(|_| DECODERS.contains(&false)) {
        assert_cuts_are_prefixes(name, false, 173);
    }
}

#[test]
fn a_recording_that_was_cut_off_gives_its_frames_with_a_warning() {
    for name in ["recording.mp4", "streamed.mkv", "streamed.avi"] {
        let file = clips::bytes(name);
        let archive = open_bytes(name, &file[..file.len() * 3 / 4], false).unwrap();
        let cut = archive.primary().unwrap().read().unwrap();
        let count = cut.shape()[0];
        assert!((16..40).contains(&count), "{name}: {count}");
        assert_eq!(numbers(&cut), Vec::from_iter(0..count));
        assert!(cut.warnings()[0].message().ends_with(&format!("ends after {count} frames")));
        assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_cut_file_that_states_its_length_needs_salvage_but_for_a_window_before_the_cut() {
    let window = Sampling::new().seconds(0.0, Some(0.5));
    let formats: [(&str, &dyn Format); 4] = [
        ("faststart.mov", &Mp4::new().sampling(window)),
        ("fragmented.mp4", &Mp4::new().sampling(window)),
        ("b_frames.mkv", &Matroska::new().sampling(window)),
        ("b_frames.avi", &Avi::new().sampling(window)),
    ];
    for (name, format) in formats {
        let file = clips::bytes(name);
        let file = &file[..file.len() * 5 / 6];
        assert_names_salvage(frames(open_bytes(name, file, false)));
        let start = frames(format.open(&named(name, file), &Context::new())).unwrap();
        // With no edit list, the first frame comes at 0.1 seconds.
        let shown = Vec::from_iter(0..if name == "fragmented.mp4" { 8 } else { 10 });
        assert_eq!((numbers(&start), start.warnings().len()), (shown, 0), "{name}");
        let cut = frames(salvaged(name, file, false)).unwrap();
        assert!((16..40).contains(&cut.shape()[0]), "{name}");
        assert_eq!(cut.warnings().len(), 1, "{name}");
    }
}

/// Checks a file in which damage begins just after the second keyframe.
fn assert_second_group_repeats(name: &str, file: &[u8], last_good: usize) {
    let expected: Vec<_> =
        (0..40).map(|frame| if frame < 24 { frame.min(last_good) } else { frame }).collect();
    for &builtin_only in DECODERS {
        assert_names_salvage(frames(open_bytes(name, file, builtin_only)));
        let whole = frames(salvaged(name, file, builtin_only)).unwrap();
        assert_eq!(numbers(&whole), expected, "{name}");
        let outcome = format!("frames {} to 23 repeat the last good one", last_good + 1);
        assert!(whole.warnings().iter().any(|warning| warning.message().ends_with(&outcome)));
        for frame in [11, 13, 20, 23, 24] {
            let archive = salvaged(name, file, builtin_only).unwrap();
            let alone =
                archive.primary().unwrap().select(frame..frame + 1).unwrap().read().unwrap();
            assert_eq!(numbers(&alone), [expected[frame as usize]], "{name}");
        }
    }
}

#[test]
fn a_damaged_stretch_repeats_the_last_good_frame() {
    for name in ["b_frames.mp4", "baseline.mp4"] {
        let mut file = clips::bytes(name);
        let packets = samples(&file);
        file[packets[13].start..packets[15].end].fill(0);
        assert_second_group_repeats(name, &file, 12);
        file[packets[12].clone()].fill(0);
        assert_second_group_repeats(name, &file, 11);
    }
    let mut file = clips::bytes("b_frames.avi");
    let chunk =
        find_all(&file, b"00dc").into_iter().filter(|&at| at > find_all(&file, b"movi")[0]).nth(13);
    file[chunk.unwrap() + 8..][..20].fill(0);
    assert_second_group_repeats("b_frames.avi", &file, 12);
}

#[test]
fn frames_with_no_good_one_before_them_are_black() {
    let mut file = clips::bytes("b_frames.mp4");
    let first = samples(&file)[0].clone();
    file[first].fill(0);
    let whole = frames(salvaged("a.mp4", &file, false)).unwrap();
    assert!(whole.bytes()[..12 * 48 * 64 * 3].iter().all(|&sample| sample == 0));
    assert_eq!(numbers(&whole)[12..], Vec::from_iter(12..40));
    assert!(whole.warnings()[0].message().ends_with("frames 0 to 11 are black"));
}

#[test]
fn a_damaged_frame_that_nothing_refers_to_costs_only_itself() {
    let mut file = clips::bytes("mjpeg.avi");
    let start = find_all(&file, b"\xff\xd8\xff")[20];
    file[start..][..40].fill(0);
    let whole = frames(salvaged("a.avi", &file, false)).unwrap();
    assert_eq!(numbers(&whole), Vec::from_iter((0..20).chain([19]).chain(21..40)));
}

#[test]
fn matroska_goes_on_at_the_next_cluster_and_keeps_its_count() {
    let mut file = clips::bytes("clusters.mkv");
    let clusters = find_all(&file, CLUSTER);
    file[clusters[1]..clusters[2]].fill(0);
    assert_second_group_repeats("a.mkv", &file, 11);
    let format = Matroska::new().sampling(Sampling::new().seconds(0.0, Some(0.6)));
    let start = frames(format.open(&named("a.mkv", &file), &Context::new())).unwrap();
    assert_eq!(numbers(&start), Vec::from_iter(0..12));
}

#[test]
fn a_read_checks_the_crcs_of_the_clusters_that_it_decodes() {
    let mut file = clips::bytes("clusters.mkv");
    let cluster = find_all(&file, CLUSTER)[1];
    let crc = cluster + find_all(&file[cluster..], b"\xbf\x84")[0];
    file[crc + 2] ^= 1;
    let error = frames(open_bytes("a.mkv", &file, false)).unwrap_err();
    assert!(error.message().contains("CRC"), "{error}");
    let archive = open_bytes("a.mkv", &file, false).unwrap();
    assert_eq!(
        numbers(&archive.primary().unwrap().select(0..12).unwrap().read().unwrap()),
        Vec::from_iter(0..12)
    );
    assert_second_group_repeats("a.mkv", &file, 11);
}

#[test]
fn a_hole_that_begins_at_the_end_of_a_frame_costs_that_frame() {
    let mut file = clips::bytes("baseline.mp4");
    let next = samples(&file)[14].start;
    file[next - 3..next + 10].fill(0);
    assert_second_group_repeats("a.mp4", &file, 12);
}

#[test]
fn a_zeroed_fragment_header_is_never_the_silent_end() {
    let file = clips::bytes("recording.mp4");
    for kind in [b"moof", b"traf", b"trun"] {
        let mut holed = file.clone();
        holed[find_all(&file, kind)[2] - 4..][..8].fill(0);
        let cut = frames(salvaged("a.mp4", &holed, false)).unwrap();
        assert_eq!((numbers(&cut), cut.warnings().len()), (Vec::from_iter(0..24), 1));
    }
}
