//! Any selection equals the same part of a full decode, bit for bit.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(4);
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    })
}

fn assert_windows_match(file: &[u8], sampling: Sampling, cases: u32) {
    let entry = sampled(file, sampling);
    let whole = values(&entry);
    let [len, channels] = entry.exact_shape().unwrap()[..] else { panic!("not two axes") };
    let windows = (0..len, 1..5000_usize, prop_oneof![Just(1_usize), 1..4_usize, 1000..3000_usize]);
    let outcome = runner(cases).run(&windows, |(start, count, step)| {
        let end = len.min(start + count * step);
        let window = values(&entry.select(&*format!("{start}:{end}:{step}")).unwrap());
        let slice =
            whole[start * channels..end * channels].chunks(channels).step_by(step).flatten();
        prop_assert!(
            window.iter().map(|value| value.to_bits()).eq(slice.map(|value| value.to_bits()))
        );
        Ok(())
    });
    outcome.unwrap();
}

fn long_flac() -> Vec<u8> {
    flac(Tensor::from_vec(&[600_000], recording(600_000)).unwrap(), 8000).unwrap()
}

#[test]
fn windows_match_for_every_codec() {
    for name in [
        "s16.wav",
        "f32.wav",
        "s16.flac",
        "s32.flac",
        "vbr.mp3",
        "mpeg2.mp3",
        "layer2.mp2",
        "vorbis.ogg",
        "celt.opus",
        "flac.oga",
        "aac.m4a",
        "aac-fragmented.m4a",
        "alac.m4a",
        "pcm.m4a",
        "aac.aac",
        "alac.caf",
        "ima.wav",
        "ima4.aifc",
        "ms-adpcm.wav",
    ] {
        println!("{name}");
        assert_windows_match(&fixture(name), Sampling::new(), 48);
    }
    assert_windows_match(&long_flac(), Sampling::new(), 48);
    if zt_avcodec::IS_ENABLED {
        for name in ["aac-5.1.m4a", "ac3.ac3", "eac3.m4a", "amr.amr", "gsm.wav", "wma.wav"] {
            println!("{name}");
            assert_windows_match(&fixture(name), Sampling::new(), 16);
        }
        // Over a minute, so that the decoder starts afresh.
        assert_windows_match(&fixture("ac3.ac3").repeat(400), Sampling::new().mono(true), 4);
    }
}

#[test]
fn windows_match_where_decoders_start_afresh() {
    for (name, restart) in [("long.m4a", 60 * 8000), ("long.opus", 20 * 48_000)] {
        let entry = entry(&fixture(name));
        let whole = values(&entry);
        for start in [restart - 3000, restart + 2000, whole.len() - 6000] {
            assert!(
                values(&entry.select(start as i64..start as i64 + 6000).unwrap())
                    == whole[start..start + 6000],
                "{name}"
            );
        }
    }
}

#[test]
fn resampled_windows_match() {
    for rate in [16_000, 44_101, 96_000] {
        assert_windows_match(&fixture("vbr.mp3"), Sampling::new().rate(rate), 12);
    }
    assert_windows_match(&fixture("s16.flac"), Sampling::new().rate(8000).mono(true), 12);
}

#[test]
fn threads_and_batches_change_nothing() {
    for file in [long_flac(), bare_mp3().repeat(15), fixture("long.opus")] {
        for sampling in [Sampling::new(), Sampling::new().rate(4000)] {
            let whole = values(&sampled(&file, sampling));
            let threaded = open_with(&file, sampling, 3).unwrap();
            let threaded = threaded.primary().unwrap();
            assert!(values(threaded) == whole);
            let batches = threaded.batches(50_001).unwrap().map(Result::unwrap);
            assert!(batches.flat_map(|batch| batch.as_slice::<f32>().unwrap().to_vec()).eq(whole));
        }
    }
}

#[test]
fn a_flac_with_no_length_is_counted() {
    let file = long_flac();
    let streamed = entry(&patched(&file, b"fLaC", 22, &[0; 20]));
    assert_eq!(streamed.shape().unwrap(), [None, Some(1)]);
    assert!(values(&streamed) == values(&entry(&file)));
}
