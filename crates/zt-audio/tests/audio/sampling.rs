//! Windows in seconds, resampling and the mix to mono.

use std::f64::consts::TAU;

use super::*;

fn tone(frequency: f64, rate: u32, at: usize) -> f32 {
    (TAU * frequency * at as f64 / f64::from(rate)).sin() as f32
}

fn tone_file(frequency: f64, rate: u32, len: usize) -> Vec<u8> {
    let samples = (0..len).map(|at| tone(frequency, rate, at)).collect();
    wav(Tensor::from_vec(&[len], samples).unwrap(), rate).unwrap()
}

#[test]
fn ten_seconds_at_16_khz_are_160_000_samples() {
    let entry = sampled(&tone_file(440.0, 44_100, 441_000), Sampling::new().rate(16_000));
    assert_eq!(entry.shape().unwrap(), [Some(160_000), Some(1)]);
    assert_eq!(entry.attributes().get("sample_rate").unwrap().as_int(), Some(16_000));
}

#[test]
fn a_resampled_tone_is_the_same_tone_with_no_shift() {
    for (from, to) in [(44_100, 16_000), (48_000, 16_000), (8000, 44_100), (44_100, 16_001)] {
        let frequency = f64::from(from.min(to)) * 0.43;
        let file = tone_file(frequency, from, from as usize / 4);
        let resampled = values(&sampled(&file, Sampling::new().rate(to)));
        let errors =
            (500..resampled.len() - 500).map(|at| (resampled[at] - tone(frequency, to, at)).abs());
        let worst = errors.fold(0.0, f32::max);
        assert!(worst < 1e-4, "{from} to {to} Hz is off by {worst}");
    }
}

#[test]
fn what_the_new_rate_cannot_hold_is_removed() {
    let resampled =
        values(&sampled(&tone_file(8050.0, 44_100, 11_025), Sampling::new().rate(16_000)));
    assert!(resampled[100..3900].iter().all(|value| value.abs() < 1e-4));
}

#[test]
fn seconds_are_a_slice_of_the_result() {
    for name in ["s16.flac", "f32.wav", "vorbis.ogg"] {
        for rate in [8000, 16_000] {
            let sampling = Sampling::new().rate(rate);
            let whole = values(&sampled(&fixture(name), sampling));
            let window =
                |start, end| values(&sampled(&fixture(name), sampling.seconds(start, end)));
            let at = |milliseconds: usize| milliseconds * rate as usize / 1000 * 2;
            assert_eq!(window(0.01, Some(0.03)), whole[at(10)..at(30)]);
            assert_eq!(window(0.05, None), whole[at(50)..]);
            assert_eq!(window(0.05, Some(99.0)), whole[at(50)..]);
            assert_eq!(window(98.0, Some(99.0)), []);
        }
    }
}

#[test]
fn mono_is_the_mean_of_the_channels() {
    let file =
        wav(Tensor::from_vec(&[2, 3], vec![0.5_f32, 0.25, 0.0, -1.0, 1.0, -0.75]).unwrap(), 8000)
            .unwrap();
    let mono = sampled(&file, Sampling::new().mono(true));
    assert_eq!(mono.exact_shape().unwrap(), [2, 1]);
    assert_eq!(values(&mono), [0.25, -0.25]);
}

#[test]
fn senseless_options_are_the_callers_fault() {
    let any = Sampling::new();
    for sampling in [
        any.rate(0),
        any.seconds(-1.0, None),
        any.seconds(2.0, Some(1.0)),
        any.seconds(f64::NAN, None),
    ] {
        let error = open_with(&fixture("s16.wav"), sampling, 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}
