//! Lossy codecs agree with FFmpeg, and have the length that was encoded.

use zt_npy::Npy;

use super::*;

/// The references hold every seventh sample.
const STRIDE: usize = 7;

fn assert_matches_ffmpeg(name: &str, shape: [usize; 2], tolerance: f32) {
    let entry = entry(&fixture(name));
    assert_eq!(entry.exact_shape().unwrap(), shape, "{name}");
    let reference = Source::from_bytes(fixture(&format!("{name}.npy")));
    let reference =
        values(Npy::new().open(&reference, &Context::new()).unwrap().primary().unwrap());
    let ours = values(&entry);
    let ours: Vec<f32> = ours.chunks(shape[1]).step_by(STRIDE).flatten().copied().collect();
    let worst = ours.iter().zip(&reference).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(reference.len() >= ours.len() && worst <= tolerance, "{name} is off by {worst}");
}

#[test]
fn mpeg_audio_matches_ffmpeg() {
    assert_matches_ffmpeg("vbr.mp3", [30_000, 2], 1e-5);
    assert_matches_ffmpeg("mpeg2.mp3", [12_000, 1], 1e-5);
    // FFmpeg decodes layer II to 16 bits.
    assert_matches_ffmpeg("layer2.mp2", [6912, 2], 1e-4);
}

#[test]
fn vorbis_matches_ffmpeg() {
    assert_matches_ffmpeg("vorbis.ogg", [20_001, 2], 1e-5);
    assert_matches_ffmpeg("vorbis-5.1.ogg", [3000, 6], 1e-5);
    assert_matches_ffmpeg("vorbis.m4a", [3000, 1], 1e-5);
}

#[test]
fn opus_matches_libopus() {
    assert_matches_ffmpeg("celt.opus", [20_001, 2], 1e-6);
    assert_matches_ffmpeg("celt-5.1.opus", [3000, 6], 1e-6);
}

#[test]
fn aac_matches_ffmpeg() {
    assert_matches_ffmpeg("aac.m4a", [20_001, 2], 1e-4);
    assert_matches_ffmpeg("aac-fragmented.m4a", [8192, 1], 1e-4);
    assert_matches_ffmpeg("aac.aac", [9216, 2], 1e-4);
}

#[test]
fn libavcodec_decodes_the_rest_or_the_refusal_says_how_to_get_it() {
    for (name, shape) in [
        ("aac-5.1.m4a", [4096, 6]),
        ("ac3.ac3", [7680, 6]),
        ("eac3.m4a", [7424, 2]),
        ("amr.amr", [3200, 1]),
        ("gsm.wav", [3200, 1]),
        ("wma.wav", [7168, 2]),
    ] {
        if zt_avcodec::IS_ENABLED {
            assert_matches_ffmpeg(name, shape, 1e-3);
        } else {
            assert_refused(&fixture(name), ErrorKind::Unsupported, "ffmpeg");
        }
    }
}

#[test]
fn g721_has_the_same_bit_order_in_wav_as_in_au() {
    if !zt_avcodec::IS_ENABLED {
        return;
    }
    let codes: Vec<u8> = (0..128).map(|at| [0x12, 0xe3, 0x2d][at % 3]).collect();
    let au = [24, 128, 23, 8000, 1].map(u32::to_be_bytes).concat();
    // As libsndfile writes it: the tag and one channel, the rates, and 64-byte blocks of 4 bits.
    let format = [16, 0x1_0040, 8000, 4000, 0x4_0040].map(u32::to_le_bytes).concat();
    let wav = [b"RIFF\xa4\0\0\0WAVEfmt ", &format[..], b"data\x80\0\0\0", &codes].concat();
    assert_eq!(values(&entry(&wav)), values(&entry(&[b".snd", &au[..], &codes].concat())));
}

#[test]
fn the_streams_of_an_ogg_chain_are_read_as_one() {
    for name in ["celt.opus", "vorbis.ogg"] {
        let file = fixture(name);
        let (chain, one) = (entry(&file.repeat(3)), values(&entry(&file)));
        assert_eq!(values(&chain), one.repeat(3), "{name}");
        assert_eq!(values(&chain.select(19_000..21_000).unwrap()), one.repeat(2)[38_000..42_000]);
    }
    let parts = [fixture("celt.opus"), fixture("celt-5.1.opus")];
    assert_refused(&parts.concat(), ErrorKind::Unsupported, "from 2 channels at 48000 Hz to 6");
    let mono = |file: &[u8]| values(&sampled(file, Sampling::new().mono(true)));
    assert_eq!(mono(&parts.concat()), [mono(&parts[0]), mono(&parts[1])].concat());
}

#[test]
fn an_mp3_with_no_summary_is_counted_rather_than_estimated() {
    let bare = entry(&bare_mp3());
    assert_eq!(bare.shape().unwrap(), [None, Some(2)]);
    assert_eq!(bare.attributes().get("duration"), None);
    // LAME's delay is 1105 samples, and whole frames hold them and the 30,000 that were encoded.
    assert_eq!(bare.exact_shape().unwrap(), [28 * 1152, 2]);
    assert_eq!(values(&bare)[1105 * 2..][..60_000], values(&entry(&fixture("vbr.mp3"))));
}

#[test]
fn joined_mp3_files_are_read_to_the_end() {
    let file = fixture("vbr.mp3");
    let joined = entry(&file.repeat(2));
    assert_eq!(joined.exact_shape().unwrap(), [(28 + 1 + 28) * 1152 - 1105, 2]);
    assert_eq!(values(&joined)[..60_000], values(&entry(&file)));
}
