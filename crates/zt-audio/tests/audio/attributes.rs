//! What opening tells.

use zt_core::{Axis, Value};

use super::*;

#[test]
fn headers_describe_the_audio() {
    for (name, codec, rate, len, format, frame_size) in [
        ("s24-rifx.wav", "pcm", 8000, 300, Some("int24"), None),
        ("s16.flac", "flac", 44_100, 20_000, Some("int16"), Some(576)),
        ("f32.caf", "pcm", 8000, 200, Some("float32"), None),
        ("ms-adpcm.wav", "adpcm_ms", 8000, 1500, None, Some(500)),
        ("vbr.mp3", "mp3", 44_100, 30_000, None, Some(1152)),
        ("vorbis.ogg", "vorbis", 22_050, 20_001, None, None),
        ("celt.opus", "opus", 48_000, 20_001, None, None),
        ("aac.m4a", "aac", 44_100, 20_001, None, Some(1024)),
    ] {
        let entry = entry(&fixture(name));
        let get = |key| entry.attributes().get(key).cloned().unwrap_or(Value::Null);
        assert_eq!(entry.axes().unwrap(), [Axis::Sample, Axis::Channel]);
        assert_eq!(get("codec"), codec.into());
        assert_eq!(get("sample_rate"), rate.into());
        assert_eq!(get("time_base"), format!("1/{rate}").into());
        assert_eq!(get("channels"), 2.into());
        assert_eq!(get("duration"), (f64::from(len) / f64::from(rate)).into(), "{name}");
        assert_eq!(get("sample_format"), format.into());
        assert_eq!(get("frame_size"), frame_size.into());
    }
}

#[test]
fn tags_have_the_same_names_in_every_format() {
    for name in
        ["tagged.wav", "s16.flac", "vbr.mp3", "mpeg2.mp3", "vorbis.ogg", "celt.opus", "aac.m4a"]
    {
        let archive = open(&fixture(name)).unwrap();
        let Some(Value::Map(tags)) = archive.attributes().get("tags") else {
            panic!("{name} has no tags")
        };
        assert_eq!(tags.get("title"), Some(&"Étude".into()), "{name}");
        assert_eq!(tags.get("artist"), Some(&"Ada".into()), "{name}");
    }
}

#[test]
fn id3_tags_around_the_audio_are_passed_over() {
    let leading = [&b"ID3\x03\0\0\0\0\x40\0"[..], &[0; 8192]].concat();
    let trailing = [&b"TAG"[..], &[0; 125]].concat();
    for name in ["s16.wav", "s16.flac", "vbr.mp3", "vorbis.ogg"] {
        let file = fixture(name);
        let tagged = [&leading[..], &leading, &file, &trailing].concat();
        assert_eq!(values(&entry(&tagged)), values(&entry(&file)), "{name}");
    }
}

#[test]
fn verify_says_whether_checksums_cover_the_audio() {
    for (name, expected) in [
        ("s16.flac", "checksummed"),
        ("celt.opus", "checksummed"),
        ("vbr.mp3", "decoded"),
        ("s16.wav", "decoded"),
    ] {
        let report = open(&fixture(name)).unwrap().verify().unwrap();
        assert_eq!(report.entries().next().unwrap().1.name(), expected, "{name}");
    }
}

#[test]
fn float32_wav_in_memory_is_not_copied() {
    let source = Source::from_bytes(
        wav(Tensor::from_vec(&[64, 3], vec![0.5_f32; 192]).unwrap(), 8000).unwrap(),
    );
    let tensor =
        Wav::new().open(&source, &Context::new()).unwrap().primary().unwrap().read().unwrap();
    let file = source.bytes(0, source.size()).unwrap();
    assert!(file.as_ptr_range().contains(&tensor.bytes().as_ptr()));
}
