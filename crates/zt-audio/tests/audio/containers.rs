//! Edit lists, and tracks that other containers hand over.

use zt_audio::track::{Codec, Packets, Pcm, Time, Track};
use zt_core::ByteOrder;
use zt_core::codec::Confidence;

use super::*;

/// A silent mono AAC-LC element with no bands, as bits.
const SILENT_CHANNEL: &str = "000 0000 10001100 0 00 0 000000 0 0 0 0";

/// The entry of a track whose packets lie apart.
fn track_entry(track: Track, packets: &[&[u8]], finish: fn(&mut Packets)) -> Entry {
    let source = Source::from_bytes(packets.join(&b"gap"[..]));
    let lens: Vec<u32> = packets.iter().map(|packet| packet.len() as u32).collect();
    track.into_entry("audio", &source, Sampling::new(), move |_| {
        let (mut table, mut offset) = (Packets::new(), 0);
        for &len in &lens {
            table.push(offset, len);
            offset += u64::from(len) + 3;
        }
        finish(&mut table);
        Ok(table)
    })
}

fn pack(bits: &str) -> Vec<u8> {
    let bits: Vec<u8> = bits.bytes().filter(|&bit| bit != b' ').map(|bit| bit - b'0').collect();
    bits.chunks(8)
        .map(|byte| byte.iter().zip((0..8).rev()).map(|(bit, at)| bit << at).sum())
        .collect()
}

#[test]
fn an_edit_list_chooses_the_samples() {
    let file = fixture("alac.m4a");
    let edit = [100_u32.to_be_bytes(), 500_u32.to_be_bytes()];
    let edited = entry(&patched(&file, b"elst", 12, edit.as_flattened()));
    assert_eq!(values(&edited), values(&entry(&file))[500..][..4410]);
}

#[test]
fn only_files_with_no_video_are_claimed() {
    let sniff = |file: Vec<u8>| M4a::new().sniff(&file[..4096], &Source::from_bytes(file.clone()));
    let file = fixture("aac.m4a");
    assert_eq!(sniff(patched(&file, b"ftyp", 4, b"isom")), Confidence::Certain);
    assert_eq!(sniff(patched(&file, b"soun", 0, b"vide")), Confidence::No);
}

#[test]
fn opening_a_track_does_not_ask_for_its_packets() {
    let source = Source::from_bytes(Vec::<u8>::new());
    let entry = Track::new(Codec::Aac, 44_100, 2).into_entry(
        "audio",
        &source,
        Sampling::new(),
        |_| panic!(),
    );
    assert_eq!(entry.shape().unwrap(), [None, Some(2)]);
}

#[test]
fn a_track_is_trimmed_in_its_containers_units() {
    let track = Track::new(Codec::Pcm(Pcm::I8, ByteOrder::Big), 1000, 1)
        .skip(Time::new(2_000_000, 1_000_000_000));
    let entry =
        track_entry(track, &[&[1, 2, 64], &[32, 5]], |table| table.set_padding(Time::new(1, 1000)));
    assert_eq!(values(&entry), [0.5, 0.25]);
}

#[test]
fn mpeg_packets_need_not_be_frames() {
    let frames = bare_mp3();
    let chunks: Vec<&[u8]> = frames.chunks(1000).collect();
    let track = track_entry(Track::new(Codec::Mpeg, 44_100, 2), &chunks, |_| ());
    assert_eq!(values(&track), values(&entry(&frames)));
}

#[test]
fn aac_variants_that_would_decode_wrongly_need_libavcodec() {
    for (config, variant) in [
        ("00101 0111 0010 0100 00010 000", "HE-AAC"),
        ("11101 0111 0001 0100 00010 000", "HE-AAC"),
        ("00010 0111 0010 000 01010110111 00101 1 0100", "HE-AAC"),
        ("00001 0100 0010 000", "object type 1"),
        ("00010 0100 0010 100", "960"),
        ("00010 0100 0110 000", "more than two channels"),
    ] {
        let track = Track::new(Codec::Aac, 44_100, 2).config(&pack(config));
        let error = track_entry(track, &[], |_| ()).error();
        assert_eq!(error.is_none(), zt_avcodec::IS_ENABLED, "{variant}");
        if let Some(error) = error {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(
                [variant, "ffmpeg"].iter().all(|word| error.message().contains(word)),
                "{error}"
            );
        }
    }
}

#[test]
fn he_aac_is_recognised_by_its_packets_alone() {
    let read = |extension: &str| {
        let packet = pack(&format!("{SILENT_CHANNEL} 110 0010 {extension} 0000 10100101 111"));
        track_entry(Track::new(Codec::Aac, 22_050, 1), &[&packet[..]; 3], |_| ()).read()
    };
    assert_eq!(read("0001").unwrap().shape(), [3 * 1024, 1]);
    assert!(read("1101").unwrap_err().message().contains("HE-AAC"));
}

#[test]
fn he_aac_has_twice_the_rate_of_its_core() {
    let packet = pack(&format!("{SILENT_CHANNEL} 111"));
    let track = Track::new(Codec::Aac, 22_050, 1).config(&pack("00101 0111 0001 0100 00010 000"));
    let entry = track_entry(track.first_packet(&packet), &[&packet[..]; 3], |_| ());
    if zt_avcodec::IS_ENABLED {
        assert_eq!(entry.attributes().get("sample_rate"), Some(&44_100.into()));
        assert_eq!(entry.read().unwrap().shape()[0], 3 * 2048);
    } else {
        assert_eq!(entry.read().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn an_aac_configuration_may_announce_a_core_coder_and_end() {
    let file = fixture("aac.m4a");
    let flagged = patched(&file, b"\x12\x10\x56\xe5", 1, &[0x12]);
    assert_eq!(values(&entry(&flagged)), values(&entry(&file)));
}

/// One sample a packet at 200 Hz, with the packets' times in milliseconds.
fn timed(times: &'static [i64]) -> Vec<f32> {
    let source = Source::from_bytes(vec![64_u8; times.len()]);
    let track = Track::new(Codec::named("pcm_s8"), 200, 1);
    values(&track.into_entry("audio", &source, Sampling::new(), move |_| {
        let mut packets = Packets::timed(Time::new(1, 1000));
        (0..).zip(times).for_each(|(offset, &time)| packets.push_at(offset, 1, time));
        Ok(packets)
    }))
}

#[test]
fn a_gap_in_the_times_is_silence_but_jitter_is_not() {
    let expected = [&[0.5; 2][..], &[0.0; 8], &[0.5; 2]].concat();
    assert_eq!(timed(&[700, 705, 750, 755]), expected);
    assert_eq!(timed(&[0, 5, 60, 15, 20, 34]), [0.5; 6]);
}

#[test]
fn a_track_that_is_cut_gives_the_windows_before() {
    let source = Source::from_bytes(vec![64_u8; 10]);
    let read = |sampling| {
        let track = Track::new(Codec::named("pcm_s8"), 10, 1);
        let packets = |_: &Context| {
            let mut packets = Packets::new();
            packets.push(0, 10);
            packets.set_cut(zt_core::Error::damaged("a cluster is lost"));
            Ok(packets)
        };
        track.into_entry("audio", &source, sampling, packets).read()
    };
    assert_eq!(read(Sampling::new().seconds(0.5, Some(1.0))).unwrap().shape(), [5, 1]);
    let error = read(Sampling::new().seconds(0.5, Some(1.1))).unwrap_err();
    assert!(error.message().starts_with("a cluster is lost; salvage"), "{error}");
}

#[test]
fn a_pcm_table_may_list_many_instants_as_one_sample() {
    let file = fixture("pcm.m4a");
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    // The 1500 instants of three bytes lie in one chunk, and become ten samples.
    let packed = patched(&file, b"stts", 12, &words(&[10, 150]));
    let packed = patched(&packed, b"stsc", 16, &words(&[10]));
    let packed = patched(&packed, b"stsz", 8, &words(&[450, 10]));
    assert_eq!(values(&entry(&packed)), values(&entry(&file)));
}

#[test]
fn the_gapless_tag_trims_whatever_the_order_of_its_boxes() {
    let boxed =
        |kind: &[u8], body: &[u8]| [&(body.len() as u32 + 8).to_be_bytes(), kind, body].concat();
    let (mean, name) =
        (boxed(b"mean", b"\0\0\0\0com.apple.iTunes"), boxed(b"name", b"\0\0\0\0iTunSMPB"));
    let data = boxed(b"data", b"\0\0\0\x01\0\0\0\0 00000000 00000840 00000000 0000000000002710");
    let file = fixture("aac.m4a");
    // FFmpeg's edit drops 1024 samples, and the tag 2112.
    let expected = &values(&entry(&file))[(2112 - 1024) * 2..][..20_000];
    for parts in [[&mean[..], &name, &data], [&name, &mean, &data], [&data, &name, &mean]] {
        // The list ends the file, so the item goes there and its parents grow.
        let item = boxed(b"----", &parts.concat());
        let mut tagged = [&file[..], &item].concat();
        for parent in [b"moov", b"udta", b"meta", b"ilst"] {
            let at = find(&file, parent) - 4;
            let len = (tagged.len() - at) as u32;
            tagged[at..at + 4].copy_from_slice(&len.to_be_bytes());
        }
        assert_eq!(values(&entry(&tagged)), expected);
    }
}
