//! The `audio` entry. Every clip holds FFmpeg's test tone: 440 Hz at an eighth of full scale.

use std::f32::consts::TAU;
use std::ops::Range;

use zt_audio::Sampling;
use zt_core::{Archive, Context, Format};
use zt_video::{Matroska, Mp4};

use crate::clips::{open, source};

fn assert_tone(archive: &Archive, samples: Range<usize>, tolerance: f32) {
    let audio = archive.entry("audio").unwrap().read().unwrap();
    assert_eq!(audio.shape(), [samples.len(), 1]);
    let error = |(sample, got): (usize, &f32)| {
        (got - (TAU * (sample * 440 % 8000) as f32 / 8000.0).sin() / 8.0).abs()
    };
    let total: f32 = samples.clone().zip(audio.as_slice().unwrap()).map(error).sum();
    assert!(total / (samples.len() as f32) < tolerance, "{total}");
}

#[test]
fn pcm_is_read_from_each_container() {
    for name in ["sound_pcm.mov", "sound_late.mkv", "sound_pcm.avi"] {
        assert_tone(&open(name), 0..16000, 1e-4);
    }
}

#[test]
fn an_edit_removes_the_priming_and_padding_of_aac() {
    assert_tone(&open("sound_aac.mp4"), 0..16000, 5e-3);
}

#[test]
fn a_window_is_in_the_time_of_the_movie() {
    let window = Sampling::new().seconds(0.76, Some(1.0));
    let open = |format: &dyn Format, name| format.open(&source(name), &Context::new()).unwrap();
    assert_tone(&open(&Mp4::new().sampling(window), "sound_aac.mp4"), 6080..8000, 5e-3);
    // This sound starts half a second into the movie.
    assert_tone(&open(&Matroska::new().sampling(window), "sound_late.mkv"), 2080..4000, 1e-4);
}

#[test]
fn the_start_attribute_is_the_time_of_the_first_sample() {
    let start =
        |archive: Archive| archive.entry("audio").unwrap().attributes().get("start").cloned();
    assert_eq!(start(open("sound_aac.mp4")), Some(0.0.into()));
    assert_eq!(start(open("sound_late.mkv")), Some(0.5.into()));
    for (from, expected) in [(0.25, 0.5), (0.75, 0.75)] {
        let format = Matroska::new().sampling(Sampling::new().seconds(from, None));
        let archive = format.open(&source("sound_late.mkv"), &Context::new()).unwrap();
        assert_eq!(start(archive), Some(expected.into()));
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn the_start_is_ffmpegs_where_the_container_does_not_state_it() {
    let start = |archive: Archive| {
        archive.entry("audio").unwrap().attributes().get("start").unwrap().as_float().unwrap()
    };
    // The time of the first frame that `ffprobe -show_frames` lists.
    assert_eq!(start(open("needs_ffmpeg_wmv2.wmv")), 0.128);
    #[cfg(feature = "ogv")]
    assert_eq!(start(open("needs_ffmpeg_theora.ogv")), 0.0);
}

#[test]
fn a_gap_in_the_timestamps_is_silence_and_later_sound_keeps_its_time() {
    // The clips lack samples 4096 to 8191. AAC's overlapping blocks put the gap a block earlier or later.
    let read = |name: &str, from: f64, to: f64| {
        let (window, context) = (Sampling::new().seconds(from, Some(to)), Context::new());
        match name.ends_with("mp4") {
            true => Mp4::new().sampling(window).open(&source(name), &context).unwrap(),
            false => Matroska::new().sampling(window).open(&source(name), &context).unwrap(),
        }
    };
    for name in ["sound_gap.mp4", "sound_gap.mkv"] {
        assert_tone(&read(name, 0.0, 0.25), 0..2000, 5e-3);
        assert_tone(&read(name, 1.51, 1.75), 12_080..14_000, 5e-3);
        let gap = read(name, 0.65, 0.85).entry("audio").unwrap().read().unwrap();
        assert_eq!(gap.as_slice::<f32>().unwrap(), [0.0; 1600], "{name}");
    }
}

#[test]
fn mono_mp3_is_read_although_mp4_calls_it_stereo() {
    let format = Mp4::new().sampling(Sampling::new().rate(8000));
    assert_tone(&format.open(&source("sound_mp3.mp4"), &Context::new()).unwrap(), 0..16000, 1e-2);
}
