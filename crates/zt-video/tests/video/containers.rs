//! Shapes, timestamps and attributes, which need no decoder.

use zt_core::codec::Confidence;
use zt_core::{Context, ErrorKind, Format, Source, Value};
use zt_video::Mp4;

use crate::clips::{self, box_body, numbers, open, open_bytes, set_word, timestamps, word};

fn twentieths(ticks: impl IntoIterator<Item = i32>) -> Vec<f64> {
    ticks.into_iter().map(|tick| f64::from(tick) / 20.0).collect()
}

#[test]
fn timestamps_follow_a_variable_rate() {
    let expected = twentieths((0..40).map(|frame| frame + 2 * (frame - 10).clamp(0, 10)));
    for name in ["variable_rate.mp4", "variable_rate.mkv", "dropped_frames.avi"] {
        assert_eq!(timestamps(&open(name)), expected, "{name}");
    }
}

#[test]
fn timestamps_keep_a_late_start_and_follow_an_edit() {
    assert_eq!(timestamps(&open("late_start.mp4")), twentieths(60..100));
    assert_eq!(timestamps(&open("late_start.mkv")), twentieths(60..100));
    assert_eq!(timestamps(&open("edit_list.mp4")), twentieths(0..23));
    assert_eq!(timestamps(&open("b_frames.avi")), twentieths(0..40));
}

#[test]
fn edits_may_swap_and_repeat_frames() {
    let mut file = clips::bytes("b_frames.mp4");
    let list = box_body(&file, b"elst");
    let (first, frame) = (word(&file, list + 12), word(&file, box_body(&file, b"stts") + 12));
    // Milliseconds, the time of the first frame, and a rate of 1.
    let edits =
        [(150, 30), (200, 2), (100, 31)].map(|(len, from)| [len, first + from * frame, 1 << 16]);
    let rows = edits.as_flattened().iter().flat_map(|&field| (field as u32).to_be_bytes());
    file.splice(list + 8..list + 20, rows);
    set_word(&mut file, list + 4, 3);
    for kind in [b"elst", b"edts", b"trak", b"moov"] {
        let len = box_body(&file, kind) - 8;
        let grown = word(&file, len) + 24;
        set_word(&mut file, len, grown);
    }
    let archive = open_bytes("edited.mp4", &file, false).unwrap();
    assert_eq!(
        numbers(&archive.primary().unwrap().read().unwrap()),
        [30, 31, 32, 2, 3, 4, 5, 31, 32]
    );
    assert_eq!(timestamps(&archive), twentieths(0..9));
}

#[test]
fn a_table_that_calls_every_frame_a_keyframe_is_not_believed() {
    let mut file = clips::bytes("b_frames.mp4");
    let table = box_body(&file, b"stss");
    file[table - 4..table].copy_from_slice(b"free");
    let archive = open_bytes("unmarked.mp4", &file, false).unwrap();
    let frames = archive.primary().unwrap().select("7::10").unwrap().read().unwrap();
    assert_eq!(numbers(&frames), [7, 17, 27, 37]);
}

#[test]
fn opening_an_mp4_reads_no_media_and_gives_its_length() {
    let file = clips::bytes("b_frames.mp4");
    let (source, bytes_read) = clips::metered("b_frames.mp4");
    let archive = clips::open_source(&source, false, 1).unwrap();
    assert_eq!(archive.primary().unwrap().shape().unwrap(), [40, 48, 64, 3].map(Some));
    let box_headers = 4 * 16;
    assert!(bytes_read() <= word(&file, box_body(&file, b"moov") - 8) + box_headers);
}

#[test]
fn mkv_and_avi_leave_their_length_unknown_until_counted() {
    for name in ["b_frames.mkv", "b_frames.avi"] {
        let video = open(name).primary().unwrap().clone();
        assert_eq!(video.shape().unwrap(), [None, Some(48), Some(64), Some(3)]);
        assert_eq!(video.exact_shape().unwrap(), [40, 48, 64, 3]);
    }
}

#[test]
fn attributes_describe_the_track() {
    for (name, per_second) in
        [("b_frames.mp4", 10240), ("b_frames.mkv", 1000), ("b_frames.avi", 20)]
    {
        let archive = open(name);
        let attribute = |key| archive.primary().unwrap().attributes().get(key).cloned().unwrap();
        assert_eq!(attribute("codec"), Value::from("h264"));
        assert_eq!(attribute("fps"), Value::from(20.0));
        assert_eq!(attribute("duration"), Value::from(2.0));
        assert_eq!(attribute("time_base"), Value::from(format!("1/{per_second}")));
        assert_eq!(attribute("rotation"), Value::from(0));
    }
}

#[test]
fn further_tracks_are_numbered() {
    let archive = open("two_tracks.mp4");
    let names: Vec<_> = archive.entries().iter().map(|entry| entry.name()).collect();
    assert_eq!(names, ["video", "timestamps", "video.1", "timestamps.1"]);
    assert_eq!(numbers(&archive.entry("video.1").unwrap().read().unwrap()), Vec::from_iter(17..40));
}

#[test]
fn a_file_with_no_video_gives_its_sound() {
    let archive = open("sound_only.mkv");
    assert_eq!(archive.primary().unwrap().name(), "audio");
    let error = archive.entry("video").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoSuchEntry);
    assert_eq!(error.message(), r#"there is no entry "video"; the entries are "audio""#);
}

#[test]
fn still_images_are_claimed_and_refused_by_name() {
    let file = b"\0\0\0\x10ftypavif\0\0\0\0\0\0\0\x0cmeta\0\0\0\0\0\0\0\x08mdat";
    let source = Source::from_bytes(file.to_vec());
    assert_eq!(Mp4::new().sniff(file, &source), Confidence::Likely);
    let error = Mp4::new().open(&source, &Context::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("AVIF"), "{error}");
}

/// An EBML element, with a length of eight bytes or an unknown one.
pub(crate) fn element(id: &[u8], body: &[u8], is_sized: bool) -> Vec<u8> {
    let len = if is_sized { body.len() as u64 | 1 << 56 } else { (1 << 57) - 1 };
    [id, &len.to_be_bytes(), body].concat()
}

#[test]
fn laced_blocks_in_clusters_of_unknown_length_are_read() {
    let (file, mp4) = (clips::bytes("streamed.mkv"), clips::bytes("b_frames.mp4"));
    let cluster = [0x1f, 0x43, 0xb6, 0x75];
    let mut laced = file[..file.windows(4).position(|id| id == cluster).unwrap()].to_vec();
    for (pair, samples) in clips::samples(&mp4).chunks(2).enumerate() {
        let len = samples[0].len();
        let (flags, lengths) = match pair % 2 {
            0 => (0x82, [vec![255; len / 255], vec![(len % 255) as u8]].concat()),
            _ => (0x86, (0x4000 | len as u16).to_be_bytes().to_vec()),
        };
        let frames = &mp4[samples[0].start..samples[1].end];
        let block = [&[0x81, 0, 0, flags, 1], &lengths[..], frames].concat();
        let time = element(&[0xe7], &(100 * pair).to_be_bytes(), true);
        laced.extend(element(&cluster, &[time, element(&[0xa3], &block, true)].concat(), false));
    }
    let archive = open_bytes("laced.mkv", &laced, false).unwrap();
    assert_eq!(numbers(&archive.primary().unwrap().read().unwrap()), Vec::from_iter(0..40));
    assert_eq!(timestamps(&archive), twentieths(0..40));
}

fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

#[test]
fn an_open_dml_file_is_read_through_its_indexes() {
    let mut file = clips::bytes("b_frames.avi");
    let find = |id: &[u8]| file.windows(4).position(|window| window == id).unwrap();
    // FFmpeg reserves the room for a super index as junk.
    let (reserved, list, index) = (find(b"JUNK"), find(b"movi"), find(b"idx1"));
    let little = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().unwrap());
    let mut table =
        [&[2, 0, 0, 1, 40, 0, 0, 0], &b"00dc"[..], &(list as u64).to_le_bytes(), &[0; 4]].concat();
    for row in file[index + 8..].chunks(16) {
        let not_key = u32::from(row[4] & 0x10 == 0) << 31;
        table.extend(
            [little(&row[8..]) + 8, little(&row[12..]) | not_key].map(u32::to_le_bytes).concat(),
        );
    }
    let (table, table_offset) = (chunk(b"ix00", &table), file.len() as u64 + 24);
    // A chunk that no index lists shows whether the lists are walked instead.
    let movi = chunk(b"LIST", &[b"movi", &table[..], &chunk(b"00dc", b"unlisted")].concat());
    file.extend(chunk(b"RIFF", &[b"AVIX", &movi[..]].concat()));
    file[reserved..][..4].copy_from_slice(b"indx");
    file[reserved + 12] = 1;
    file[reserved + 32..][..8].copy_from_slice(&table_offset.to_le_bytes());
    let archive = open_bytes("long.avi", &file, false).unwrap();
    assert_eq!(numbers(&archive.primary().unwrap().read().unwrap()), Vec::from_iter(0..40));
}
