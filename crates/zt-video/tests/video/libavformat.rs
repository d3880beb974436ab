//! The containers that libavformat splits into packets.

use zt_core::codec::Confidence;
use zt_core::{ErrorKind, Format};
use zt_video::{Asf, Flv, MpegPs, MpegTs};

use crate::clips::{self, numbers, open, timestamps, video};
use crate::salvage::{assert_cuts_are_prefixes, salvaged};
use crate::selection::assert_selections;

const CLIPS: &[&str] = &[
    "needs_ffmpeg_h264.flv",
    "needs_ffmpeg_h264.ts",
    "needs_ffmpeg_hevc.m2ts",
    "needs_ffmpeg_mpeg2.mpg",
    "needs_ffmpeg_sorenson.flv",
    #[cfg(feature = "ogv")]
    "needs_ffmpeg_theora.ogv",
    "needs_ffmpeg_wmv2.wmv",
];

#[test]
fn selections_are_exact_and_frames_are_evenly_timed() {
    for name in CLIPS {
        assert_selections(name, &video(name, false, 2), &Vec::from_iter(0..40));
        let archive = open(name);
        let times = timestamps(&archive);
        assert!(
            times.windows(2).all(|pair| (pair[1] - pair[0] - 0.05).abs() < 1e-6),
            "{name}: {times:?}"
        );
        assert_eq!(archive.verify().unwrap().remarks(), [""; 0], "{name}");
    }
}

#[test]
fn each_is_known_by_its_content() {
    let formats: [&dyn Format; 4] = [&MpegTs::new(), &MpegPs::new(), &Flv::new(), &Asf::new()];
    for name in CLIPS.iter().chain(&["b_frames.mp4", "b_frames.avi"]) {
        let (head, source) = (&clips::bytes(name)[..2048], clips::source(name));
        for format in formats {
            let is_named = format.extensions().iter().any(|extension| name.ends_with(extension));
            assert_eq!(format.sniff(head, &source) >= Confidence::Likely, is_named, "{name}");
        }
    }
}

#[test]
fn their_sound_is_the_test_tone() {
    for name in
        CLIPS.iter().filter(|name| ["h264", "wmv", "ogv"].iter().any(|part| name.contains(part)))
    {
        let audio = open(name).entry("audio").unwrap().read().unwrap();
        let samples = audio.as_slice::<f32>().unwrap();
        let rate = if name.ends_with("ts") { 16000 } else { 8000 };
        assert!(samples.len().abs_diff(2 * rate) < rate / 4, "{name}: {}", samples.len());
        let second = samples[rate / 2..][..rate].windows(2);
        let cycles = second.filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert!(cycles.abs_diff(440) <= 1, "{name}: {cycles}");
    }
}

#[cfg(feature = "ogv")]
#[test]
fn an_ogg_file_gives_its_sound_unless_frames_are_asked_for() {
    let name = "needs_ffmpeg_theora.ogv";
    assert_eq!(open(name).primary().unwrap().name(), "audio");
    let archive =
        zt_video::Ogv::new().frames(2).open(&clips::source(name), &Default::default()).unwrap();
    assert_eq!(numbers(&archive.primary().unwrap().read().unwrap()), [0, 39]);
}

#[test]
fn a_cut_stream_gives_a_prefix() {
    for name in CLIPS {
        assert_cuts_are_prefixes(name, false, 211);
    }
}

#[test]
fn transport_packets_that_were_lost_keep_later_frames_in_place() {
    let name = "needs_ffmpeg_hevc.m2ts";
    let mut file = clips::bytes(name);
    // A packet of the video that starts a frame has this flag and ID.
    let starts: Vec<_> =
        (0..file.len()).step_by(192).filter(|&at| file[at + 5..at + 7] == [0x50, 0x11]).collect();
    file.drain(starts[14]..starts[17]);
    let error =
        clips::open_bytes(name, &file, false).unwrap().primary().unwrap().read().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
    let shown = numbers(&salvaged(name, &file, false).unwrap().primary().unwrap().read().unwrap());
    assert_eq!(shown.len(), 40);
    assert!(
        shown[..12].iter().copied().eq(0..12) && shown[24..].iter().copied().eq(24..40),
        "{shown:?}"
    );
}

#[test]
fn broken_framing_never_moves_frames_unnoticed() {
    for name in CLIPS {
        let file = clips::bytes(name);
        for start in (file.len() / 2..file.len() * 3 / 4).step_by(97) {
            let mut holed = file.clone();
            holed[start..][..100].fill(0);
            let read = clips::open_bytes(name, &holed, false)
                .and_then(|archive| archive.entry("video")?.read());
            match read {
                Ok(frames) => assert!(
                    frames.shape()[0] == 40 || !frames.warnings().is_empty(),
                    "{name} at {start}"
                ),
                Err(error) => assert!(!error.is_panic(), "{name} at {start}: {error}"),
            }
        }
    }
}

#[test]
fn a_transport_stream_that_is_cut_between_packets_gives_no_partial_frame() {
    for (name, step) in [("needs_ffmpeg_h264.ts", 188), ("needs_ffmpeg_hevc.m2ts", 192)] {
        let (file, whole) = (clips::bytes(name), video(name, false, 1).read().unwrap());
        let real: Vec<_> = whole.bytes().chunks(48 * 64 * 3).collect();
        for len in (step..file.len()).step_by(step) {
            let read = clips::open_bytes(name, &file[..len], false)
                .and_then(|archive| archive.entry("video")?.read());
            if let Ok(cut) = read {
                assert!(
                    cut.bytes().chunks(48 * 64 * 3).all(|frame| real.contains(&frame)),
                    "{name} at {len}"
                );
            }
        }
    }
}

#[test]
fn transport_streams_that_were_joined_lose_nothing() {
    let file = clips::bytes("needs_ffmpeg_h264.ts").repeat(2);
    let frames =
        clips::open_bytes("a.ts", &file, false).unwrap().primary().unwrap().read().unwrap();
    assert_eq!(numbers(&frames), Vec::from_iter((0..40).chain(0..40)));
}
