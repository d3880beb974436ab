//! Every way of selecting gives the frames of a full decode.

use std::ops::Range;

use zt_core::{Entry, ErrorKind};

use crate::clips::{self, BUILT_IN, DECODERS, NEED_FFMPEG, numbers, video};

pub(crate) fn assert_selections(name: &str, video: &Entry, shown: &[usize]) {
    let whole = video.read().unwrap();
    assert_eq!(whole.shape(), [shown.len(), 48, 64, 3], "{name}");
    assert_eq!(numbers(&whole), shown, "{name}");
    let frames: Vec<&[u8]> = whole.bytes().chunks(48 * 64 * 3).collect();
    let count = frames.len();
    let mut selections: Vec<Vec<usize>> = (0..count).map(|frame| vec![frame]).collect();
    selections.extend([2, 5, 11].map(|step| (1..count).step_by(step).collect()));
    selections.extend([(0..count).rev().collect(), vec![count - 1, 3, 11, 3, 12, 0]]);
    for rows in selections {
        let expected: Vec<u8> = rows.iter().flat_map(|&row| frames[row]).copied().collect();
        let selected =
            video.select(rows.iter().map(|&row| row as i64).collect::<Vec<_>>()).unwrap();
        assert!(selected.read().unwrap().bytes()[..] == expected, "{name} {rows:?}");
        let batches =
            selected.batches(3).unwrap().flat_map(|batch| batch.unwrap().bytes().to_vec());
        assert!(batches.eq(expected), "{name} {rows:?} in batches");
    }
}

#[test]
fn selections_are_exact_on_each_decoder_and_on_several_threads() {
    for (name, shown) in BUILT_IN {
        for &builtin_only in DECODERS {
            for threads in [1, 3] {
                assert_selections(
                    name,
                    &video(name, builtin_only, threads),
                    &Vec::from_iter(shown.clone()),
                );
            }
        }
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn selections_are_exact_in_the_codecs_of_libavcodec() {
    for &(name, count, _) in NEED_FFMPEG {
        // FFmpeg does not flush Xvid, so that clip lacks the B-frames before its last frame.
        let shown = Vec::from_iter((0..count - 1).chain([39]));
        for threads in [1, 3] {
            assert_selections(name, &video(name, false, threads), &shown);
        }
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn av1_frames_that_no_other_depends_on_are_not_decoded() {
    let name = "needs_ffmpeg_av1_pyramid.mp4";
    let clip = |file: &[u8]| {
        let archive = clips::open_bytes(name, file, false).unwrap();
        archive.entry("video").unwrap().select(":, :48").unwrap()
    };
    let file = clips::bytes(name);
    assert_selections(name, &clip(&file), &Vec::from_iter(0..40));
    // FFmpeg's trace_headers shows that these end with a frame that refreshes no slot: the first
    // alone, the second after a hidden one. Only a decoder that is given them finds them spoiled.
    for (frame, len) in [(3, 20), (5, 34)] {
        let (mut spoiled, end) = (file.clone(), clips::samples(&file)[frame].end);
        spoiled[end - len..end].fill(0xff);
        let read = |file, frame| clip(file).select(frame..frame + 1).unwrap().read();
        assert_eq!(read(&spoiled, frame).unwrap_err().kind(), ErrorKind::Damaged);
        assert!(read(&spoiled, 6).unwrap().bytes()[..] == read(&file, 6).unwrap().bytes()[..]);
    }
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn both_decoders_give_the_same_bytes() {
    for (name, _) in BUILT_IN {
        let [builtin, libavcodec] = [true, false].map(|only| video(name, only, 1).read().unwrap());
        assert!(builtin.bytes()[..] == libavcodec.bytes()[..], "{name}");
    }
}

#[test]
fn other_codecs_are_counted_but_name_the_feature_when_read() {
    for &(name, count, codec) in NEED_FFMPEG {
        let video = video(name, true, 1);
        assert_eq!(video.exact_shape().unwrap(), [count, 48, 64, 3], "{name}");
        let error = video.read().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.message().contains(codec), "{error}");
        assert!(error.message().contains("needs the \"ffmpeg\" feature"), "{error}");
        assert_eq!(video.error().unwrap().message(), error.message());
        let archive = clips::open_source(&clips::source(name), true, 1).unwrap();
        assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
    }
}

#[test]
fn a_first_read_may_be_of_any_frame() {
    for name in ["open_gop.avi", "no_offsets.mp4"] {
        for frame in 0..40 {
            let selected = video(name, false, 1).select(frame..frame + 1).unwrap();
            assert_eq!(numbers(&selected.read().unwrap()), [frame as usize], "{name}");
        }
    }
}

#[test]
fn streaming_reads_each_packet_once() {
    for name in ["b_frames.mp4", "open_gop.mp4"] {
        let samples = clips::samples(&clips::bytes(name));
        let stored: usize = samples.iter().map(Range::len).sum();
        for &builtin_only in DECODERS {
            let (source, bytes_read) = clips::metered(name);
            let archive = clips::open_source(&source, builtin_only, 1).unwrap();
            archive.primary().unwrap().read().unwrap();
            bytes_read();
            assert_eq!(
                archive.primary().unwrap().batches(1).unwrap().map(Result::unwrap).count(),
                40
            );
            // A keyframe is also read to find that the group before it has ended.
            let keyframes = samples[12].len() + samples[24].len() + samples[36].len();
            assert!((stored..=stored + keyframes).contains(&bytes_read()), "{name}");
        }
    }
}

#[test]
fn frames_that_are_read_one_by_one_are_decoded_once() {
    let stored: usize = clips::samples(&clips::bytes("b_frames.mp4")).iter().map(Range::len).sum();
    for &builtin_only in DECODERS {
        let (source, bytes_read) = clips::metered("b_frames.mp4");
        let archive = clips::open_source(&source, builtin_only, 1).unwrap();
        let video = archive.primary().unwrap();
        video.read().unwrap();
        // Other tests share the few places for a decoder, and may take this one's now and then.
        let pass = |_| {
            bytes_read();
            for frame in 0..40 {
                assert_eq!(
                    numbers(&video.select(frame..frame + 1).unwrap().read().unwrap()),
                    [frame as usize]
                );
            }
            bytes_read()
        };
        assert!((0..20).map(pass).any(|read| read < 2 * stored));
    }
}

#[test]
fn one_frame_takes_only_its_own_group() {
    let samples = clips::samples(&clips::bytes("b_frames.mp4"));
    let (source, bytes_read) = clips::metered("b_frames.mp4");
    let archive = clips::open_source(&source, true, 1).unwrap();
    let frame = archive.primary().unwrap().select(24..25).unwrap();
    frame.read().unwrap();
    bytes_read();
    frame.read().unwrap();
    assert_eq!(bytes_read(), samples[24].len());
}
