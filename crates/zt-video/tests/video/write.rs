//! Writing MP4. tests/interop compares the same files with PyAV.

use zt_video::Mp4;
use zt_video::zt_core::{Archive, Context, Entry, Error, ErrorKind, Format, Tensor};

/// Smooth colours that move, so that a wrong frame, channel or row shows.
fn frames(count: usize, height: usize, width: usize) -> Tensor {
    let pixels = (0..count * height * width).flat_map(|at| {
        let (frame, row, column) = (at / (height * width), at / width % height, at % width);
        [20 + 5 * frame, 40 + 2 * row, 220 - 2 * (column % 100)].map(|value| value as u8)
    });
    Tensor::from_vec(&[count, height, width, 3], pixels.collect()).unwrap()
}

fn archive<const N: usize>(entries: [(&str, Tensor); N]) -> Archive {
    let mut archive = Archive::new();
    for (name, tensor) in entries {
        archive.push(Entry::from_tensor(name, tensor)).unwrap();
    }
    archive
}

fn refusal(format: &Mp4, data: impl Into<Archive>) -> Error {
    format.encode(&data.into(), &Context::new()).unwrap_err()
}

#[test]
fn what_a_movie_cannot_hold_is_refused_by_name() {
    let (timed, clip) = (Mp4::new().frame_rate(25.0), || frames(2, 16, 16));
    let floats = Tensor::from_vec(&[1, 2, 2, 3], vec![0.0_f32; 12]).unwrap();
    let picture = Tensor::from_vec(&[2, 2, 3], vec![0_u8; 12]).unwrap();
    let sound = Tensor::from_vec(&[4], vec![0.0_f32; 4]).unwrap();
    let times = |times: &[f64]| Tensor::from_vec(&[times.len()], times.to_vec()).unwrap();
    for (error, cause) in [
        (refusal(&Mp4::new(), clip()), "`fps`"),
        (refusal(&Mp4::new().frame_rate(f64::NAN), clip()), "fps is from"),
        (refusal(&timed.clone().quality(0), clip()), "quality is from 1 to 100"),
        (refusal(&timed.clone().sample_rate(8000), clip()), "no entry `audio`"),
        (refusal(&timed, floats), "uint8"),
        (refusal(&timed, picture), "(frames, height, width, 3)"),
        (refusal(&timed, frames(0, 16, 16)), "at least one frame"),
        (refusal(&timed, frames(1, 1, 9000)), "resize"),
        (refusal(&timed, archive([("video", clip()), ("audio", sound)])), "`rate`"),
        (refusal(&timed, archive([("video", clip()), ("labels", clip())])), "`labels`"),
        (
            refusal(&Mp4::new(), archive([("video", clip()), ("timestamps", times(&[0.0]))])),
            "1 timestamps",
        ),
        (
            refusal(&Mp4::new(), archive([("video", clip()), ("timestamps", times(&[1.0, 1.0]))])),
            "must rise",
        ),
    ] {
        assert!(matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::Unsupported));
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
#[cfg(not(feature = "h264-encode"))]
fn a_build_without_the_encoder_names_the_command() {
    let error = refusal(&Mp4::new().frame_rate(25.0), frames(2, 16, 16));
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("--features ffmpeg-bundled"), "{error}");
}

#[cfg(feature = "h264-encode")]
mod with_the_encoder {
    use zt_video::zt_core::{Source, Value};

    use super::*;

    fn round_trip(format: &Mp4, data: impl Into<Archive>) -> Archive {
        let file = format.encode(&data.into(), &Context::new()).unwrap();
        assert_eq!(&file[36..40], b"moov", "the tables come first");
        let movie = format.open(&Source::from_bytes(file), &Context::new()).unwrap();
        movie.verify().unwrap();
        movie
    }

    fn read(movie: &Archive, name: &str) -> Tensor {
        movie.entry(name).unwrap().read().unwrap()
    }

    fn mean_error(a: &Tensor, b: &Tensor) -> f64 {
        assert_eq!(a.shape(), b.shape());
        let errors = a.bytes().iter().zip(b.bytes().iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
        errors.sum::<f64>() / a.bytes().len() as f64
    }

    #[test]
    fn every_size_comes_back() {
        for (height, width) in [(48, 64), (30, 50), (33, 47), (1, 1), (6, 17)] {
            let clip = frames(30, height, width);
            let movie = round_trip(&Mp4::new().frame_rate(5.0), clip.clone());
            assert!(mean_error(&read(&movie, "video"), &clip) < 2.5, "{height} by {width}");
        }
    }

    #[test]
    fn both_decoders_give_the_same_frames() {
        // The last size is large enough for libavcodec's frames to lie in huge pages.
        for clip in [frames(30, 30, 50), frames(30, 33, 47), frames(3, 720, 1000)] {
            let [builtin, any] = [true, false].map(|builtin_only| {
                let format = Mp4::new().frame_rate(5.0).builtin_only(builtin_only);
                read(&round_trip(&format, clip.clone()), "video")
            });
            assert_eq!(mean_error(&builtin, &any), 0.0);
        }
    }

    #[test]
    fn noise_is_written_at_every_quality_and_better_at_a_higher_one() {
        let mut state = 1_u32;
        let noise = (0..3 * 240 * 320).map(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if state >> 31 == 0 { 0_u8 } else { 255 }
        });
        let noise = Tensor::from_vec(&[3, 240, 320], noise.collect()).unwrap();
        let errors = [1, 40, 100].map(|quality| {
            let movie = round_trip(&Mp4::new().frame_rate(25.0).quality(quality), noise.clone());
            mean_error(
                &movie.entry("video").unwrap().select(":, :, :, 1").unwrap().read().unwrap(),
                &noise,
            )
        });
        assert!(errors[0] > errors[1] && errors[1] > errors[2] && errors[2] < 3.0, "{errors:?}");
    }

    #[test]
    fn an_entry_brings_its_own_rate_and_a_movie_its_timestamps() {
        let ntsc = 30000.0 / 1001.0;
        let first = round_trip(&Mp4::new().frame_rate(ntsc), frames(4, 16, 16));
        let again = round_trip(&Mp4::new(), first.entry("video").unwrap().clone());
        let times = [0.0, 1001.0, 2002.0, 3003.0].map(|ticks| ticks / 30000.0);
        assert_eq!(read(&again, "timestamps").as_slice::<f64>().unwrap(), times);

        let times = [0.0, 0.04, 0.5, 0.75];
        let stamps = Tensor::from_vec(&[4], times.to_vec()).unwrap();
        let uneven = round_trip(
            &Mp4::new(),
            archive([("video", frames(4, 16, 16)), ("timestamps", stamps)]),
        );
        assert_eq!(read(&uneven, "timestamps").as_slice::<f64>().unwrap(), times);

        let delays = Value::List([0.04, 0.46, 0.25, 1.0].map(Value::from).to_vec());
        let animation = Entry::from_tensor("image", frames(4, 16, 16));
        let animation = animation.with_attributes([("delays", delays)].into_iter().collect());
        assert_eq!(
            read(&round_trip(&Mp4::new(), animation), "timestamps").as_slice::<f64>().unwrap(),
            times
        );
    }

    #[test]
    fn orientation_and_colour_tags_are_kept() {
        for orientation in 1..=8 {
            let attributes = [
                ("orientation", Value::from(orientation)),
                ("primaries", "bt2020".into()),
                ("transfer", "arib-std-b67".into()),
                ("pixel_aspect", 1.5.into()),
            ];
            let entry = Entry::from_tensor("video", frames(1, 16, 32));
            let entry = entry.with_attributes(attributes.iter().cloned().collect());
            let movie = round_trip(&Mp4::new().frame_rate(1.0), entry);
            for (name, value) in &attributes[usize::from(orientation == 1)..] {
                assert_eq!(movie.entry("video").unwrap().attributes().get(name), Some(value));
            }
        }
    }

    #[test]
    fn transparency_is_not_dropped() {
        let rgba =
            |alpha: u8| Tensor::from_vec(&[1, 2, 2, 4], [200, 100, 50, alpha].repeat(4)).unwrap();
        let format = Mp4::new().frame_rate(1.0);
        let rgb = Tensor::from_vec(&[1, 2, 2, 3], [200_u8, 100, 50].repeat(4)).unwrap();
        assert!(mean_error(&read(&round_trip(&format, rgba(255)), "video"), &rgb) < 2.0);
        assert!(refusal(&format, rgba(254)).message().contains("transparency"));
    }

    #[test]
    #[cfg(any(any(feature = "ffmpeg", feature = "ffmpeg-bundled"), feature = "ffmpeg-bundled"))]
    fn sound_keeps_its_length_and_its_place() {
        for len in [1, 8191, 8192, 8193, 70_001] {
            let tone: Vec<i16> =
                (0..len).map(|at| (8000.0 * (at as f32 * 0.05).sin()) as i16).collect();
            let audio = Tensor::from_vec(&[len], tone.clone()).unwrap();
            let format = Mp4::new().frame_rate(10.0).sample_rate(16000);
            let movie =
                round_trip(&format, archive([("video", frames(30, 16, 16)), ("audio", audio)]));
            let heard = read(&movie, "audio");
            assert_eq!(heard.shape(), [len, 1]);
            let pairs = heard.as_slice::<f32>().unwrap().iter().zip(&tone);
            let error: f32 =
                pairs.map(|(heard, &sent)| (heard - f32::from(sent) / 32768.0).abs()).sum();
            assert!(error / (len as f32) < 0.005, "{len}: {error}");
        }
    }
}
