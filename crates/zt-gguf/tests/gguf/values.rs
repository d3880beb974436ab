//! Dequantizing.

use zt_gguf::zt_core::{DType, ErrorKind};

use crate::{file, fixture, open, tensor};

fn values(ggml_type: u32, len: u64, block: &[u8]) -> Vec<f32> {
    let model = open([&file(&[], &[tensor("w", len, ggml_type, 0)], 0), block].concat()).unwrap();
    model.primary().unwrap().cast(DType::F32).unwrap().read().unwrap().as_slice().unwrap().to_vec()
}

#[test]
fn blocks_give_the_values_that_the_gguf_package_does() {
    let model = open(fixture("dequantized.gguf")).unwrap();
    assert_eq!(model.entries().len(), 2 * 23);
    for [blocks, want] in model.entries().as_chunks().0 {
        let got = blocks.cast(DType::F32).unwrap().read().unwrap();
        assert_eq!(got, want.read().unwrap(), "{}", blocks.name());
    }
}

/// The layouts are those of ggml-common.h. Each scale is one half.
#[test]
fn blocks_that_the_package_cannot_decode_give_what_ggml_defines() {
    let (half, single) = ([0, 0x38], 0.5_f32.to_le_bytes());
    assert_eq!(values(41, 128, &[&half[..], &[0b101; 16]].concat())[8..12], [0.5, -0.5, 0.5, -0.5]);
    assert_eq!(
        values(42, 64, &[&half[..], &[0b1110_0100; 16]].concat())[4..8],
        [-0.5, 0.0, 0.5, 1.0]
    );
    let codes: Vec<u8> = (0..=255).rev().collect();
    let want: Vec<f32> = codes.iter().map(|code| f32::from(code.cast_signed()) / 2.0).collect();
    assert_eq!(values(9, 32, &[&half[..], &[9; 2], &codes[..32]].concat()), want[..32]);
    assert_eq!(values(9, 32, &[&single[..], &[9; 4], &codes[..32]].concat()), want[..32]);
    assert_eq!(values(15, 256, &[&single[..], &codes, &[9; 32]].concat()), want);
}

#[test]
fn blocks_of_a_big_endian_file_are_not_guessed_at() {
    let numbers = [1_u64, 0, 1].map(u64::to_be_bytes).concat();
    let info =
        [&1_u32.to_be_bytes()[..], &32_u64.to_be_bytes(), &8_u32.to_be_bytes(), &[0; 8]].concat();
    let mut bytes = [&b"GGUF\0\0\0\x03"[..], &numbers, b"w", &info].concat();
    bytes.resize(64 + 34, 0);
    let error = open(bytes).unwrap().primary().unwrap().cast(DType::F32).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}
