//! Under salvage a cut file ends early and a damaged stretch is silence. Without it, what lies
//! before the damage still reads.

use super::*;

fn salvaged(bytes: &[u8], threads: usize) -> Result<Entry> {
    let context = Context::new().with_salvage(true).with_threads(threads);
    open_in(bytes, Sampling::new(), &context)?.primary().cloned()
}

/// Those that this build decodes, but for the long ones.
fn fixtures() -> Vec<(String, Vec<u8>, Vec<f32>)> {
    let folder = format!("{}/../../tests/fixtures/audio", env!("CARGO_MANIFEST_DIR"));
    let names = std::fs::read_dir(folder).unwrap().map(|item| item.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|name| {
        !name.ends_with(".npy") && !name.ends_with(".json") && !name.starts_with("long")
    });
    let decoded = |name: String| {
        let file = fixture(&name);
        let whole = open(&file).and_then(|archive| archive.primary()?.read()).ok()?;
        Some((name, file, whole.as_slice().unwrap().to_vec()))
    };
    names.filter_map(decoded).collect()
}

#[test]
fn a_file_cut_anywhere_gives_a_true_prefix_or_fails_cleanly() {
    // These state no length, so a cut between two frames leaves a whole file.
    let is_unsized = |name: &str| {
        ["mp2", "aac", "ac3", "amr"].iter().any(|end| name.ends_with(end))
            || name.contains("fragmented")
    };
    for (name, file, whole) in fixtures() {
        let mut longest = 0;
        for len in (1..file.len()).rev().step_by(file.len() / 61 + 1) {
            let tensor = match salvaged(&file[..len], 1).and_then(|entry| entry.read()) {
                Ok(tensor) => tensor,
                Err(error) => {
                    assert!(!error.is_panic(), "{name} cut to {len}: {error}");
                    continue;
                }
            };
            let read = tensor.as_slice::<f32>().unwrap();
            assert!(whole.starts_with(read), "{name} cut to {len}");
            if read.len() < whole.len() && !is_unsized(&name) {
                assert!(!tensor.warnings().is_empty(), "{name} cut to {len}");
                assert!(
                    open(&file[..len]).and_then(|cut| cut.verify()).is_err(),
                    "{name} cut to {len}"
                );
            }
            longest = longest.max(read.len());
        }
        // A table at the end of the file, or a single page or frame, goes with the first byte.
        let is_all_or_nothing = name.ends_with("m4a")
            || whole.len() <= 18_000
                && ["flac", "oga", "ogg", "opus"].iter().any(|end| name.ends_with(end));
        assert!(longest > whole.len() / 2 || is_all_or_nothing, "{name} gives {longest}");
    }
}

/// `aac.m4a` with its headers first, as a file for streaming has them.
fn fast_start_m4a() -> Vec<u8> {
    let file = fixture("aac.m4a");
    let (data, headers) = (find(&file, b"mdat") - 4, find(&file, b"moov") - 4);
    let first_offset = (data + 8 + file.len() - headers) as u32;
    let moov = patched(&file[headers..], b"stco", 12, &first_offset.to_be_bytes());
    [&file[..data], &moov, &file[data..headers]].concat()
}

#[test]
fn a_window_before_a_cut_reads_and_the_error_names_salvage() {
    let names = ["s16.wav", "ima.wav", "s24.aiff", "mulaw.au", "s16.flac", "vbr.mp3"];
    for file in names.map(fixture).into_iter().chain([fast_start_m4a()]) {
        let (cut, whole) = (entry(&file[..file.len() * 3 / 4]), entry(&file));
        assert_eq!(cut.exact_shape().unwrap(), whole.exact_shape().unwrap());
        assert_eq!(values(&cut.select(0..100).unwrap()), values(&whole.select(0..100).unwrap()));
        let error = cut.read().unwrap_err();
        assert!(error.message().contains("salvage"), "{error}");

        let tensor = salvaged(&file[..file.len() * 3 / 4], 1).unwrap().read().unwrap();
        let ending = format!("the audio ends after {} samples", tensor.shape()[0]);
        assert!(tensor.warnings()[0].message().ends_with(&ending), "{:?}", tensor.warnings());
        assert!(values(&whole).starts_with(tensor.as_slice().unwrap()));
    }
}

#[test]
fn a_damaged_stretch_is_silence_and_later_positions_stay_true() {
    for (name, rate) in [
        ("s16.flac", 44_100),
        ("vbr.mp3", 44_100),
        ("layer2.mp2", 32_000),
        ("vorbis.ogg", 22_050),
        ("celt.opus", 48_000),
        ("aac.m4a", 44_100),
    ] {
        let mut file = fixture(name);
        let whole = values(&entry(&file));
        let start = match name {
            "vorbis.ogg" => pages(&file)[5] + 30,
            "celt.opus" => pages(&file)[3] + 30,
            _ => file.len() * 2 / 5,
        };
        let len = if name.contains(".mp") || name.ends_with("m4a") { 500 } else { 100 };
        file[start..start + len].fill(0xff);
        assert_refused(&file, ErrorKind::Damaged, "");
        let before = sampled(&file, Sampling::new().seconds(0.0, Some(1000.0 / f64::from(rate))));
        assert_eq!(values(&before), whole[..2000], "{name}");

        let entry = salvaged(&file, 1).unwrap();
        let tensor = entry.read().unwrap();
        let read = tensor.as_slice::<f32>().unwrap();
        assert_eq!(read.len(), whole.len(), "{name}");
        let warning = tensor.warnings()[0].message();
        let (_, stretch) = warning.split_once("samples ").unwrap();
        let numbers: Vec<usize> = stretch.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert!(
            read[numbers[0] * 2..=numbers[1] * 2].iter().all(|&value| value == 0.0),
            "{warning}"
        );
        // AAC's noise and Opus's predictors are not as they would have been.
        let tail = whole.len() - 1000;
        let error: f32 = read[tail..].iter().zip(&whole[tail..]).map(|(a, b)| (a - b).abs()).sum();
        assert!(error / 1000.0 < 0.02, "{name} is off by {error}");
        for start in (0..whole.len() / 2 - 500).step_by(997) {
            let window = values(&entry.select(start as i64..start as i64 + 500).unwrap());
            assert!(window == read[start * 2..][..1000], "{name} at {start}");
        }
    }
}

#[test]
fn salvage_changes_nothing_in_a_sound_file() {
    for (name, file, whole) in fixtures() {
        let tensor = salvaged(&file, 2).unwrap().read().unwrap();
        assert!(
            tensor.warnings().is_empty() && tensor.as_slice::<f32>().unwrap() == whole,
            "{name}"
        );
    }
}
