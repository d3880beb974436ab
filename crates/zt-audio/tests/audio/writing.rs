//! The encoders. `tests/interop/test_audio.py` has libsndfile read what they write.

use super::*;

fn tensor<T: zt_core::Element>(samples: &[T]) -> Tensor {
    Tensor::from_vec(&[samples.len()], samples.to_vec()).unwrap()
}

fn attribute(file: &[u8], name: &str) -> String {
    entry(file).attributes().get(name).unwrap().to_string()
}

#[test]
fn lossless_audio_comes_back_identical_with_its_rate() {
    for (name, stored) in
        [("s16.flac", "int16"), ("s24-extensible.wav", "int24"), ("alac.m4a", "int16")]
    {
        let file = fixture(name);
        let archive = open(&file).unwrap();
        let as_flac = Flac::new().encode(&archive, &Context::new()).unwrap();
        assert_eq!(attribute(&as_flac, "sample_format"), format!("{stored:?}"));
        for written in [as_flac, Wav::new().encode(&archive, &Context::new()).unwrap()] {
            open(&written).unwrap().verify().unwrap();
            assert_eq!(values(&entry(&written)), values(&entry(&file)));
            assert_eq!(attribute(&written, "sample_rate"), attribute(&file, "sample_rate"));
        }
    }
}

#[test]
fn every_type_has_the_same_full_scale() {
    for samples in [
        tensor(&[0_u8, 128, 192]),
        tensor(&[-128_i8, 0, 64]),
        tensor(&[i16::MIN, 0, 1 << 14]),
        tensor(&[i32::MIN, 0, 1 << 30]),
        tensor(&[-1.0_f32, 0.0, 0.5]),
        tensor(&[-1.0_f64, 0.0, 0.5]),
    ] {
        for encode in [wav, flac] {
            assert_eq!(values(&entry(&encode(samples.clone(), 8000).unwrap())), [-1.0, 0.0, 0.5]);
        }
    }
}

#[test]
fn flac_refuses_to_clip_and_wav_has_no_need_to() {
    for value in [1.01_f32, -3.0, f32::NAN] {
        assert!(flac(tensor(&[0.0, value]), 8000).unwrap_err().message().contains("clipped"));
    }
    assert_eq!(values(&entry(&wav(tensor(&[1.5_f32]), 8000).unwrap())), [1.5]);
    assert_eq!(values(&entry(&flac(tensor(&[1.0_f32]), 8000).unwrap())), [1.0 - 0.5_f32.powi(23)]);
    assert_eq!(flac(tensor(&[1_i32]), 8000).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn flac_is_the_same_on_any_number_of_threads() {
    let samples = recording(600_000);
    let format = Flac::new().sample_rate(8000);
    let [one, three] = [1, 3].map(|threads| {
        format.encode(&tensor(&samples).into(), &Context::new().with_threads(threads)).unwrap()
    });
    assert!(one == three);
    open(&one).unwrap().verify().unwrap();
    assert!(
        values(&entry(&one))
            .into_iter()
            .eq(samples.into_iter().map(|sample| f32::from(sample) / 32_768.0))
    );
}

#[test]
fn a_stated_rate_must_agree_with_the_audio() {
    let recorded = open(&wav(tensor(&[0.5_f32]), 8000).unwrap()).unwrap();
    let encode = |rate| Flac::new().sample_rate(rate).encode(&recorded, &Context::new());
    assert_eq!(values(&entry(&encode(8000).unwrap())), [0.5]);
    assert!(encode(16_000).unwrap_err().message().contains("8000 Hz, not 16000"));
}

#[test]
fn an_empty_recording_survives() {
    for encode in [wav, flac] {
        let file = encode(Tensor::from_vec(&[0, 2], Vec::<f32>::new()).unwrap(), 8000).unwrap();
        assert_eq!(entry(&file).read().unwrap().shape(), [0, 2]);
    }
}

#[test]
fn what_is_not_audio_is_refused() {
    let no_rate = Wav::new().encode(&tensor(&[0_i16]).into(), &Context::new()).unwrap_err();
    assert_eq!(no_rate.kind(), ErrorKind::InvalidArgument);
    let transposed = Tensor::from_vec(&[2, 4000], vec![0_i16; 8000]).unwrap();
    for samples in [transposed, tensor(&[0_i64])] {
        assert_eq!(wav(samples, 8000).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn opus_keeps_the_duration_the_timing_and_the_channels() {
    for (rate, channels) in [(48_000, 2), (16_000, 1), (44_100, 6)] {
        // The fourth of six channels is for low frequencies alone.
        let pitch = |channel: usize| [330.0, 440.0, 550.0, 60.0, 660.0, 770.0][channel];
        let tone = |rate: usize, at: usize| {
            let time = (at / channels) as f32 / rate as f32;
            0.3 * (std::f32::consts::TAU * pitch(at % channels) * time).sin()
        };
        let samples = (0..rate / 2 * channels).map(|at| tone(rate, at)).collect();
        let array = Tensor::from_vec(&[rate / 2, channels], samples).unwrap().into();
        let file = Ogg::new().sample_rate(rate as u32).encode(&array, &Context::new()).unwrap();
        assert!(open(&file).unwrap().verify().unwrap().remarks().is_empty());
        let read = values(&entry(&file));
        assert_eq!(read.len(), 24_000 * channels);
        let error: f32 =
            read.iter().enumerate().map(|(at, got)| (got - tone(48_000, at)).abs()).sum();
        assert!(error / (read.len() as f32) < 0.01, "{error} at {rate} Hz");
    }
}

#[test]
fn opus_follows_the_bit_rate_and_refuses_what_it_cannot_hold() {
    let write = |format: Ogg, tensor: Tensor| {
        format.sample_rate(48_000).encode(&tensor.into(), &Context::new())
    };
    let seconds = || Tensor::from_vec(&[96_000], recording(96_000)).unwrap();
    let size = |bit_rate| write(Ogg::new().bit_rate(bit_rate), seconds()).unwrap().len();
    assert!(size(16_000) * 3 < size(96_000));
    assert_eq!(
        write(Ogg::new().bit_rate(96), seconds()).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );
    for value in [f32::NAN, 1000.0] {
        let error = write(Ogg::new(), Tensor::from_vec(&[1], vec![value]).unwrap()).unwrap_err();
        assert!(error.message().contains("full scale"), "{error}");
    }
}
