//! Damage is reported, with how much is there, and never padded or dropped.

use zt_core::ErrorKind::{Damaged, Unsupported};

use super::*;

#[test]
fn a_short_wav_says_how_much_is_there_and_still_gives_that() {
    let file = fixture("s16.wav");
    let cut = &file[..file.len() - 4 * 500];
    assert_refused(cut, Damaged, "2000 samples, but 1500 are there");
    assert_eq!(values(&entry(cut).select(0..1500).unwrap()), values(&entry(&file))[..3000]);

    let floats = fixture("f32.wav");
    assert_refused(&floats[..floats.len() - 1], Damaged, "500 samples, but 499 are there");
}

#[test]
fn a_wav_written_to_a_pipe_is_read_to_its_end() {
    let file = fixture("s16.wav");
    for size in [0, u32::MAX, 0x7fff_ffff, 0x7fff_f000] {
        assert_eq!(
            values(&entry(&patched(&file, b"data", 4, &size.to_le_bytes()))),
            values(&entry(&file))
        );
    }
}

#[test]
fn a_wav_of_another_codec_is_refused_by_name() {
    assert_refused(&patched(&fixture("s16.wav"), b"fmt ", 8, &[0x22]), Unsupported, "0x0022");
}

#[test]
fn a_short_flac_says_how_much_is_there() {
    let file = fixture("s16.flac");
    assert_refused(&file[..file.len() - 1], Damaged, "20000 samples, but 19584 are there");
    let streamed = patched(&file, b"fLaC", 22, &[0; 4]);
    let read = read_with_warning(&streamed[..file.len() - 1], "after 19584 samples");
    assert_eq!(read, values(&entry(&file))[..19_584 * 2]);
}

#[test]
fn a_flac_longer_than_its_header_says_is_not_shortened() {
    for len in [576_u32, 1000] {
        assert_refused(
            &patched(&fixture("s16.flac"), b"fLaC", 22, &len.to_be_bytes()),
            Damaged,
            "there are more",
        );
    }
}

#[test]
fn flac_checksums_are_checked() {
    for name in ["s16.flac", "s32.flac"] {
        let mut file = fixture(name);
        let wrong_md5 = patched(&file, b"fLaC", 26, &[1; 16]);
        assert!(open(&wrong_md5).unwrap().verify().unwrap_err().message().contains("MD5"));
        *file.last_mut().unwrap() ^= 1;
        assert_refused(&file, Damaged, "fails its checksum");
    }
}

#[test]
fn a_seek_in_a_damaged_flac_gives_the_right_samples_or_fails() {
    let mut file = fixture("s16.flac");
    let whole = values(&entry(&file));
    file[20_000..30_000].fill(0xff);
    let damaged = entry(&file);
    let mut intact = 0;
    for start in (0..20_000).step_by(500) {
        match damaged.select(start..start + 100).unwrap().read() {
            Ok(window) => {
                assert_eq!(window.as_slice::<f32>().unwrap(), &whole[start as usize * 2..][..200]);
                intact += 1;
            }
            Err(error) => assert_eq!(error.kind(), Damaged),
        }
    }
    assert!((10..40).contains(&intact), "{intact}");
}

#[test]
fn a_short_mp3_says_how_much_is_there() {
    let file = fixture("vbr.mp3");
    assert_refused(&file[..file.len() / 2], Damaged, "the header says 30000 samples, but");
    let bare = bare_mp3();
    let read = read_with_warning(&bare[..mp3_frames(&bare)[14] + 50], "cut short in a frame");
    assert_eq!(read, values(&entry(&bare))[..14 * 1152 * 2]);
}

#[test]
fn frames_lost_within_an_mp3_do_not_shift_the_rest() {
    let mut file = bare_mp3();
    file[4000..5500].fill(0);
    assert_refused(&file, Damaged, "are not frames");
}

#[test]
fn an_mp3_that_changes_its_rate_is_refused() {
    assert_refused(&[bare_mp3(), fixture("mpeg2.mp3")].concat(), Unsupported, "at 16000 Hz");
}

#[test]
fn lost_and_changed_ogg_pages_are_noticed() {
    let mut file = fixture("vorbis.ogg");
    let pages = pages(&file);
    let granule = u64::from_le_bytes(*file[pages[4] + 6..].first_chunk().unwrap()) as usize;
    for end in [pages[5], pages[5] + 3, pages[5] + 100] {
        let read = read_with_warning(&file[..end], "last page is missing");
        assert_eq!(read, values(&entry(&file))[..granule * 2]);
    }
    assert_refused(&[&file[..pages[4]], &file[pages[5]..]].concat(), Damaged, "pages are missing");
    file[pages[5] - 1] ^= 1;
    assert_refused(&file, Damaged, "checksum");
}

#[test]
fn a_file_that_is_joined_on_is_never_passed_over_in_silence() {
    for name in ["s16.wav", "s16.w64", "s24.aiff", "f32.caf", "alac.m4a"] {
        let file = fixture(name);
        assert_eq!(
            read_with_warning(&file.repeat(2), "is not read"),
            values(&entry(&file)),
            "{name}"
        );
    }
}

#[test]
fn a_seek_never_lands_in_a_flac_that_is_joined_on() {
    let first = recording(200_000);
    let file = flac(Tensor::from_vec(&[200_000], first.clone()).unwrap(), 8000).unwrap();
    for len in [150_000, 200_000, 700_000] {
        let other = recording(len).iter().map(|sample| -sample).collect();
        let joined =
            [&file[..], &flac(Tensor::from_vec(&[len], other).unwrap(), 8000).unwrap()].concat();
        for start in (0..200_000).step_by(39_000) {
            let window = values(&entry(&joined).select(start..start + 1).unwrap());
            assert_eq!(window, [f32::from(first[start as usize]) / 32_768.0], "{len}");
        }
        read_with_warning(&joined, "joined on");
    }
}

#[test]
fn samples_after_the_stated_end_of_a_wav_are_not_left_out_in_silence() {
    let file = fixture("s16.wav");
    let read = read_with_warning(&patched(&file, b"data", 4, &400_u32.to_le_bytes()), "7600 bytes");
    assert_eq!(read, values(&entry(&file))[..200]);
}

#[test]
fn an_mp3_frame_that_has_lost_bytes_is_not_taken_for_junk() {
    let file = bare_mp3();
    let frames = mp3_frames(&file);
    // The torn frame swallows all but 20 bytes of the next, fewer than any frame has.
    let [start, next, end] =
        *frames.array_windows().find(|[a, b, c]| *a > 0 && b - a >= c - b).unwrap();
    let torn = [&file[..start + 4], &file[start + 4 + (end - next - 20)..]].concat();
    assert_refused(&torn, Damaged, "are not frames");
}

#[test]
fn a_fragmented_m4a_cut_inside_the_header_of_a_fragment_is_damage() {
    let file = fixture("aac-fragmented.m4a");
    let last_fragment = file.windows(4).rposition(|kind| kind == b"moof").unwrap();
    let read = read_with_warning(&file[..last_fragment + 1], "cut short");
    assert!(!read.is_empty() && values(&entry(&file)).starts_with(&read));
}

#[test]
fn ac3_checksums_are_checked() {
    for name in ["ac3.ac3", "eac3.m4a"] {
        let mut file = fixture(name);
        file[700] ^= 1;
        let (kind, words) =
            if zt_avcodec::IS_ENABLED { (Damaged, "checksum") } else { (Unsupported, "AC-3") };
        assert_refused(&file, kind, words);
    }
}
