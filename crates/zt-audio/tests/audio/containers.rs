//! Edit lists, and tracks that other containers hand over.

use zt_audio::codec::{Codec, Packets, Pcm, Time, Track};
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
fn aac_variants_that_would_decode_wrongly_are_refused() {
    for (config, variant) in [
        ("00101 0111 0010 0100 00010 000", "HE-AAC"),
        ("11101 0111 0001 0100 00010 000", "HE-AAC"),
        ("00010 0111 0010 000 01010110111 00101 1 0100", "HE-AAC"),
        ("00001 0100 0010 000", "object type 1"),
        ("00010 0100 0010 100", "960"),
        ("00010 0100 0110 000", "more than two channels"),
    ] {
        let track = Track::new(Codec::Aac, 44_100, 2).config(&pack(config));
        let error = track_entry(track, &[], |_| ()).read().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(variant),
            "{error}"
        );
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
