//! Files that break the rules but have every value read whole, and pass `verify` with a remark.

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;
use zt_core::ReadAt;

use super::*;

#[track_caller]
fn assert_untidy(bytes: &[u8], tidy: &[u8], words: &str) {
    let tensor = open(bytes).unwrap().primary().unwrap().read().unwrap();
    assert!(tensor.warnings().is_empty(), "{:?}", tensor.warnings());
    assert!(tensor.as_slice::<f32>().unwrap() == values(&entry(tidy)));
    let report = open(bytes).unwrap().verify().unwrap();
    assert!(report.remarks().iter().any(|remark| remark.contains(words)), "{report:?}");
}

fn with_junk(file: &[u8], at: usize, len: usize) -> Vec<u8> {
    [&file[..at], &vec![0xaa; len], &file[at..]].concat()
}

#[test]
fn junk_between_frames_costs_no_sample() {
    let (bare, summarised) = (bare_mp3(), fixture("vbr.mp3"));
    let at = mp3_frames(&bare)[10];
    assert_untidy(&with_junk(&bare, at, 26), &bare, "26 bytes between");
    // The summary counts the frames, so junk of any length is known to have replaced none.
    let at = at + summarised.len() - bare.len();
    assert_untidy(&with_junk(&summarised, at, 3000), &summarised, "3000 bytes between");

    let ogg = fixture("vorbis.ogg");
    assert_untidy(&with_junk(&ogg, pages(&ogg)[4], 500), &ogg, "500 bytes");
    let flac = fixture("s16.flac");
    assert_untidy(&with_junk(&flac, flac_frame(&flac, 3), 40), &flac, "40 bytes between");
}

#[test]
fn junk_after_the_first_frame_does_not_cost_that_frame() {
    // Only a tag or a name tells that such a file is an MP3.
    let tagged = |frames: &[u8]| [b"ID3\x04\0\0\0\0\0\0", frames].concat();
    let (bare, summarised) = (bare_mp3(), fixture("vbr.mp3"));
    let second = mp3_frames(&bare)[1];
    assert_untidy(&tagged(&with_junk(&bare, second, 26)), &bare, "26 bytes between");
    let after_summary = summarised.len() - bare.len();
    assert_untidy(&with_junk(&summarised, after_summary, 26), &summarised, "26 bytes");

    let mut without_second = bare.clone();
    without_second[second..second + 4].fill(0);
    assert_refused(&tagged(&without_second), ErrorKind::Damaged, "after frame 1 are not frames");
}

/// Where frame `number` of `s16.flac` starts: 576 samples at 44.1 kHz.
fn flac_frame(file: &[u8], number: u8) -> usize {
    file.array_windows()
        .position(|&header| matches!(header, [0xff, 0xf8, 0x29, _, n] if n == number))
        .unwrap()
}

#[test]
fn bytes_after_the_audio_are_remarked_on() {
    for name in [
        "s16.wav",
        "s16.w64",
        "s24.aiff",
        "f32.caf",
        "mulaw.au",
        "s16.sph",
        "s16.flac",
        "vbr.mp3",
        "aac.aac",
        "celt.opus",
        "alac.m4a",
    ] {
        println!("{name}");
        let file = fixture(name);
        assert_untidy(&with_junk(&file, file.len(), 100), &file, " bytes ");
    }
}

#[test]
fn a_wav_with_a_placeholder_for_its_size_is_read_to_its_end() {
    let file = fixture("s16.wav");
    let sized = |size: u32| patched(&file, b"data", 4, &size.to_le_bytes());
    for size in [(1 << 31) - 37, u32::MAX - 36, 2_000_000_000] {
        assert_untidy(&sized(size), &file, "placeholder");
    }
    // This may well be the true size of a long recording that is cut short.
    assert_eq!(read_with_warning(&sized(3_123_456_788), "does not have"), values(&entry(&file)));
}

/// A header, then samples of 0.5 up to any size.
struct LongWav {
    header: Vec<u8>,
    size: u64,
}

impl ReadAt for LongWav {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        for (at, byte) in (offset as usize..).zip(buffer) {
            *byte = self.header.get(at).copied().unwrap_or([0, 0x40][at % 2]);
        }
        Ok(())
    }
}

#[test]
fn a_wav_whose_size_wrapped_or_outgrew_its_placeholder_is_listed_whole() {
    let empty = wav(Tensor::from_vec::<i16>(&[0], Vec::new()).unwrap(), 8000).unwrap();
    for (stated, len) in [
        (5000, (1 << 32) + 5000),
        (5000, (2 << 32) + 5000),
        (i32::MAX as u32, 3 << 30),
        (u32::MAX, 5 << 30),
    ] {
        let header = patched(&empty, b"data", 4, &stated.to_le_bytes());
        let source = Source::from_reader(LongWav { header, size: empty.len() as u64 + len });
        let archive = Wav::new().open(&source, &Context::new()).unwrap();
        let entry = archive.primary().unwrap();
        assert_eq!(entry.exact_shape().unwrap(), [len as usize / 2, 1]);
        assert_eq!(values(&entry.select(-1..).unwrap()), [0.5]);
        assert!(archive.warnings().is_empty() && !archive.remarks().is_empty());
    }
}

#[test]
fn a_flac_may_start_at_a_frame() {
    let file = fixture("s16.flac");
    let (start, whole) = (flac_frame(&file, 3), values(&entry(&file)));
    assert_eq!(values(&entry(&file[start..])), whole[3 * 576 * 2..]);
    let within = Source::from_bytes(file[start - 99..].to_vec());
    let archive = Flac::new().open(&within, &Context::new()).unwrap();
    assert_eq!(values(archive.primary().unwrap()), whole[3 * 576 * 2..]);
}

#[test]
fn the_last_ogg_page_need_not_be_the_only_one_flagged_so() {
    let file = fixture("celt.opus");
    let starts = [pages(&file), vec![file.len()]].concat();
    let flagged = |is_last: fn(usize) -> bool| {
        let mut file = file.clone();
        for (from_end, &[start, end]) in starts.array_windows().rev().enumerate() {
            let page = &mut file[start..end];
            page[5] = page[5] & !4 | u8::from(is_last(from_end)) << 2;
            page[22..26].fill(0);
            let mut crc = Crc32::new(0);
            crc.process_buf_bytes(page);
            page[22..26].copy_from_slice(&crc.crc().to_le_bytes());
        }
        file
    };
    assert_untidy(&flagged(|_| false), &file, "not flagged");
    assert_eq!(values(&entry(&flagged(|from_end| from_end < 2))), values(&entry(&file)));
}

#[test]
fn an_mp3_may_change_its_channels_under_mono() {
    // Silent frames of MPEG-1 layer III: mono at 32 kbit/s and 44.1 kHz.
    let silence = [&[0xff, 0xfb, 0x10, 0xc0][..], &[0; 100]].concat().repeat(5);
    let (stereo, mono) = (bare_mp3(), Sampling::new().mono(true));
    let joined = [&silence[..], &stereo].concat();
    assert_refused(&joined, ErrorKind::Unsupported, "from 1 channels at 44100 Hz to 2");
    let mean = values(&entry(&stereo)).chunks(2).map(|pair| (pair[0] + pair[1]) / 2.0).collect();
    assert_eq!(values(&sampled(&joined, mono)), [vec![0.0; 5 * 1152], mean].concat());
}
