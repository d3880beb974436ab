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
