//! Files that bend the rules and lose nothing, and data that lies outside the movie.

use zt_core::{Archive, ErrorKind, Value};

use crate::clips::{
    self, DECODERS, box_body, find_all, numbers, open_bytes, samples, set_word, timestamps, word,
};
use crate::containers::element;

fn assert_whole(archive: &Archive) {
    let frames = archive.primary().unwrap().read().unwrap();
    assert_eq!(numbers(&frames), Vec::from_iter(0..40));
    assert!(frames.warnings().is_empty());
}

fn assert_whole_with_remark(name: &str, file: &[u8], remark: &str) {
    let archive = open_bytes(name, file, false).unwrap();
    assert_whole(&archive);
    let report = archive.verify().unwrap();
    assert!(
        report.remarks().iter().any(|own| own.contains(remark)),
        "{name}: {:?}",
        report.remarks()
    );
}

fn attribute(name: &str, file: &[u8], key: &str) -> Option<Value> {
    open_bytes(name, file, false).unwrap().primary().unwrap().attributes().get(key).cloned()
}

#[test]
fn bytes_after_the_movie_get_a_remark_and_a_second_movie_a_warning() {
    for name in ["b_frames.mp4", "b_frames.mkv", "b_frames.avi"] {
        let file = clips::bytes(name);
        assert_whole_with_remark(
            name,
            &[&file[..], b"some trailing words"].concat(),
            "19 bytes after",
        );
        let joined = open_bytes(name, &file.repeat(2), false).unwrap();
        let frames = joined.primary().unwrap().read().unwrap();
        assert_eq!(frames.shape()[0], 40);
        assert!(frames.warnings()[0].message().contains(&format!("byte {}", file.len())), "{name}");
        assert_eq!(joined.verify().unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_cut_inside_the_closing_index_loses_nothing() {
    for (name, remark) in
        [("recording.mp4", "mfra"), ("clusters.mkv", "index"), ("b_frames.avi", "index")]
    {
        let file = clips::bytes(name);
        assert_whole_with_remark(name, &file[..file.len() - 20], remark);
    }
}

#[test]
fn an_avi_index_that_stops_early_hides_no_frame() {
    let mut file = clips::bytes("b_frames.avi");
    let rows = find_all(&file, b"idx1")[0] + 8;
    file[rows + 16 * 30..].fill(0);
    assert_whole(&open_bytes("a.avi", &file, false).unwrap());
}

#[test]
fn fragments_that_overlap_show_each_frame_once() {
    let file = clips::bytes("recording.mp4");
    let starts: Vec<_> = find_all(&file, b"moof").iter().map(|kind| kind - 4).collect();
    let repeated = [&file[..starts[2]], &file[starts[1]..]].concat();
    assert_whole_with_remark("a.mp4", &repeated, "overlap by 12 frames");
    assert_eq!(
        timestamps(&open_bytes("a.mp4", &repeated, false).unwrap()),
        timestamps(&clips::open("recording.mp4"))
    );
    let twice = open_bytes("a.mp4", &file.repeat(2), false).unwrap();
    assert!(
        twice.primary().unwrap().read().unwrap().warnings()[0].message().contains("start again")
    );
}

#[test]
fn a_rotation_in_the_movie_header_adds_to_the_tracks() {
    for (name, expected) in [("b_frames.mp4", 90), ("rotated.mp4", 0)] {
        let mut file = clips::bytes(name);
        let matrix = box_body(&file, b"mvhd") + 36;
        for (place, value) in [(0, 0), (1, 0x1_0000), (3, 0xffff_0000), (4, 0)] {
            set_word(&mut file, matrix + 4 * place, value);
        }
        assert_eq!(attribute(name, &file, "rotation"), Some(Value::from(expected)), "{name}");
    }
}

#[test]
fn a_clean_aperture_is_an_attribute() {
    let mut file = clips::bytes("b_frames.mp4");
    // 50 by 40 pixels, centred 3 to the left and 2 below the middle.
    let fields = [40, i32::from_be_bytes(*b"clap"), 50, 1, 80, 2, -3, 1, 2, 1];
    let place = box_body(&file, b"avcC") - 8;
    for kind in [b"avc1", b"stsd", b"stbl", b"minf", b"mdia", b"trak", b"moov"] {
        let len = box_body(&file, kind) - 8;
        let grown = word(&file, len) + 40;
        set_word(&mut file, len, grown);
    }
    file.splice(place..place, fields.into_iter().flat_map(i32::to_be_bytes));
    assert_eq!(attribute("a.mp4", &file, "crop"), Some(Value::from(vec![6, 4, 40, 50])));
    assert_whole(&open_bytes("a.mp4", &file, false).unwrap());
    assert_eq!(attribute("a.mp4", &clips::bytes("b_frames.mp4"), "crop"), None);
}

/// The frames of `slices.mp4` in Matroska, each unit with `prefix` in place of its length.
fn matroska(video: &[u8], prefix: Option<&[u8]>, join: bool) -> Vec<u8> {
    let mp4 = clips::bytes("slices.mp4");
    let config = box_body(&mp4, b"avcC");
    let sized = |id: &[u8], body: &[u8]| element(id, body, true);
    let track = [
        sized(&[0xd7], &[1]),
        sized(&[0x83], &[1]),
        sized(&[0x86], b"V_MPEG4/ISO/AVC"),
        sized(&[0x63, 0xa2], &mp4[config..][..word(&mp4, config - 8) - 8]),
        sized(&[0xe0], &[&sized(&[0xb0], &[64]), &sized(&[0xba], &[48]), video].concat()),
    ];
    let mut segment = sized(b"\x16\x54\xae\x6b", &sized(&[0xae], &track.concat()));
    for (number, sample) in samples(&mp4).into_iter().enumerate() {
        let (mut frame, mut unit) = (Vec::new(), sample.start);
        while unit < sample.end {
            let end = unit + 4 + word(&mp4, unit);
            frame.extend([prefix.unwrap_or(&mp4[unit..][..4]), &mp4[unit + 4..end]].concat());
            unit = end;
        }
        if join {
            let len = frame.len() - 4;
            set_word(&mut frame, 0, len);
        }
        let block = [&[0x81, 0, 0, if number % 12 == 0 { 0x80 } else { 0 }], &frame[..]].concat();
        let cluster = [sized(&[0xe7], &(50 * number).to_be_bytes()), sized(&[0xa3], &block)];
        segment.extend(sized(b"\x1f\x43\xb6\x75", &cluster.concat()));
    }
    [sized(b"\x1a\x45\xdf\xa3", &[]), sized(b"\x18\x53\x80\x67", &segment)].concat()
}

#[test]
fn start_codes_are_found_where_lengths_were_promised() {
    for (prefix, join) in [(&[0, 0, 1][..], false), (&[0, 0, 0, 1], false), (&[0, 0, 0, 1], true)] {
        for &builtin_only in DECODERS {
            assert_whole(
                &open_bytes("a.mkv", &matroska(&[], Some(prefix), join), builtin_only).unwrap(),
            );
        }
    }
}

#[test]
fn matroskas_pixel_crop_is_an_attribute() {
    let sides = [(0xbb, 2), (0xaa, 6), (0xcc, 4), (0xdd, 10)];
    let crop = sides.map(|(id, pixels)| element(&[0x54, id], &[pixels], true)).concat();
    let file = matroska(&crop, None, false);
    assert_eq!(attribute("a.mkv", &file, "crop"), Some(Value::from(vec![2, 4, 40, 50])));
}

#[cfg(any(feature = "ffmpeg", feature = "ffmpeg-bundled"))]
#[test]
fn older_codecs_are_not_started_at_a_false_keyframe() {
    let mut avi = clips::bytes("needs_ffmpeg_msmpeg4.avi");
    let rows = find_all(&avi, b"idx1")[0] + 8;
    avi[rows..].chunks_mut(16).for_each(|row| row[4] |= 0x10);
    let mut mov = clips::bytes("needs_ffmpeg_h263.mov");
    let table = box_body(&mov, b"stss");
    mov[table - 4..table].copy_from_slice(b"free");
    for (name, file) in [("needs_ffmpeg_msmpeg4.avi", avi), ("needs_ffmpeg_h263.mov", mov)] {
        let spaced =
            |archive: Archive| archive.primary().unwrap().select("7::10").unwrap().read().unwrap();
        let frames = spaced(open_bytes(name, &file, false).unwrap());
        assert_eq!(numbers(&frames), [7, 17, 27, 37], "{name}");
        assert!(frames == spaced(clips::open(name)), "{name}");
    }
}
