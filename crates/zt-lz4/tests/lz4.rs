//! Both layouts and their damage. The fixtures' values are checked by the cross-format tests.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zt_lz4::zt_core::{Context, ErrorKind, Format, Result, Source};
use zt_lz4::{Framing, Lz4, compress};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/lz4/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn decompress(buffer: &[u8]) -> Result<Vec<u8>> {
    Ok(zt_lz4::decompress(buffer, &Context::new())?.to_vec())
}

#[test]
fn empty_input_is_no_bytes_and_five_zeros_read_as_empty_too() {
    assert_eq!(compress(&[], Framing::Block).unwrap(), [0_u8; 0]);
    assert_eq!([decompress(&[]).unwrap(), decompress(&[0; 5]).unwrap()], [[0_u8; 0]; 2]);
}

#[test]
fn concatenated_and_skippable_frames_read_as_one() {
    let skippable = b"\x5a\x2a\x4d\x18\x03\0\0\0abc".to_vec();
    let empty = compress(&[], Framing::Frame).unwrap();
    let buffer =
        [skippable.clone(), fixture("frame.lz4"), skippable, empty, fixture("unsized_frame.lz4")]
            .concat();
    assert!(decompress(&buffer).unwrap() == decompress(&fixture("block.lz4")).unwrap().repeat(2));
}

#[test]
fn a_frame_with_no_size_has_no_length_until_it_is_counted() {
    let archive = Lz4::new()
        .open(&Source::from_bytes(fixture("unsized_frame.lz4")), &Context::new())
        .unwrap();
    assert_eq!(archive.primary().unwrap().shape().unwrap(), [None]);
    assert_eq!(archive.primary().unwrap().exact_shape().unwrap(), [150_000]);
}

#[test]
fn a_block_whose_size_spells_the_frame_magic_is_a_block() {
    let size: usize = 407_708_164;
    // One literal, one long match at offset 1, then the five literals that must end a block.
    let extra = size - 1 - 5 - 4 - 15;
    let lengths = [vec![255; extra / 255], vec![(extra % 255) as u8]].concat();
    let buffer = [&b"\x04\x22\x4d\x18\x1fx\x01\0"[..], &lengths, b"\x50xxxxx"].concat();
    let bytes = zt_lz4::decompress(&buffer, &Context::new()).unwrap();
    assert!(bytes.len() == size && bytes.iter().all(|&byte| byte == b'x'));
}

#[test]
fn a_wrong_size_or_checksum_is_damage() {
    let changed = |name: &str, position: fn(usize) -> usize| {
        let mut bytes = fixture(name);
        let at = position(bytes.len());
        bytes[at] ^= 0x40;
        bytes
    };
    let buffers = [
        changed("block.lz4", |_| 0),
        changed("block.lz4", |_| 3),
        changed("frame.lz4", |len| len - 1),
    ];
    for buffer in buffers {
        assert_eq!(decompress(&buffer).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_survive_both_layouts(part in prop::collection::vec(any::<u8>(), 0..300), times in 0_usize..600) {
        let bytes = part.repeat(times);
        for framing in [Framing::Block, Framing::Frame] {
            prop_assert!(decompress(&compress(&bytes, framing).unwrap()).unwrap() == bytes);
        }
    }
}

#[test]
fn a_changed_header_is_damage_but_trailing_bytes_are_not() {
    let frame = compress(&[7; 4096], Framing::Frame).unwrap();
    assert_eq!(decompress(&[&frame[..], b"\n\0\0"].concat()).unwrap(), [7; 4096]);
    for at in [7, frame.len(), frame.len() + 7] {
        let mut two = frame.repeat(2);
        two[at] ^= 0x10;
        assert_eq!(decompress(&two).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_legacy_frame_after_the_first_is_not_passed_over() {
    let frame = zt_lz4::compress(b"abc", zt_lz4::Framing::Frame).unwrap();
    let file = [&frame[..], b"\x02\x21\x4c\x18\x02\0\0\0\x10a"].concat();
    assert_eq!(
        zt_lz4::decompress(&file, &Context::new()).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}
