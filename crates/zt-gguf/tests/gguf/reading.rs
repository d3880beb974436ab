use zt_gguf::zt_core::{ErrorKind, Value};

use crate::{file, fixture, open, tensor};

#[test]
fn metadata_of_every_type_is_read_in_both_byte_orders() {
    let expected: [(&str, Value); 14] = [
        ("u8", 200.into()),
        ("i8", (-100).into()),
        ("u16", 60000.into()),
        ("i16", (-30000).into()),
        ("u32", 4_000_000_000_u32.into()),
        ("i32", (-2_000_000_000).into()),
        ("u64", (u64::MAX - 1).into()),
        ("i64", i64::MIN.into()),
        ("f32", 1.5.into()),
        ("f64", 0.1.into()),
        ("bool", true.into()),
        ("text", "naïve".into()),
        ("tokens", vec!["a".into(), Value::Bytes(vec![0xe2, 0x96])].into()),
        ("nested", vec![vec![1, 2], vec![3]].into()),
    ];
    for name in ["little.gguf", "big.gguf"] {
        let model = open(fixture(name)).unwrap();
        for (key, value) in &expected {
            assert_eq!(model.attributes().get(key), Some(value), "{name}: {key}");
        }
    }
}

#[test]
fn version_2_reads_as_version_3_does() {
    let mut bytes = fixture("little.gguf");
    bytes[4] = 2;
    let values = open(bytes).unwrap().entry("i32").unwrap().read().unwrap();
    assert_eq!(values.as_slice::<i32>().unwrap(), Vec::from_iter(-12..12));
}

#[test]
fn a_quantized_row_is_its_stored_blocks() {
    let model = open(fixture("quantized.gguf")).unwrap();
    for (name, elements, size) in [("q4_0", 32, 18), ("q8_0", 32, 34), ("q6_k", 256, 210)] {
        let row = model.entry(name).unwrap().select(1).unwrap().read().unwrap();
        assert_eq!(row.dtype().to_string(), name);
        assert_eq!(row.shape(), [2 * elements]);
        assert_eq!(**row.bytes(), Vec::from_iter((2 * size..4 * size).map(|i| (i % 251) as u8)));
    }
}

#[test]
fn the_room_of_a_q8_1_tensor_decides_its_block_size() {
    for size in [36, 40] {
        let model = open(file(&[], &[tensor("w", 32 * 16, 9, 0)], 16 * size)).unwrap();
        assert_eq!(model.entry("w").unwrap().dtype().unwrap().size(), size);
    }
}

#[test]
fn a_tensor_of_an_unknown_type_stays_listed() {
    let model = open(file(&[], &[tensor("new", 8, 999, 0), tensor("old", 8, 0, 32)], 64)).unwrap();
    assert_eq!(model.entry("new").unwrap().read().unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(model.entry("old").unwrap().read().unwrap().shape(), [8]);
}

#[test]
fn an_empty_tensor_may_have_the_offset_of_the_next() {
    let model = open(file(&[], &[tensor("empty", 0, 0, 0), tensor("full", 8, 0, 0)], 32)).unwrap();
    assert_eq!(model.entry("empty").unwrap().read().unwrap().shape(), [0]);
}

#[test]
fn where_both_sizes_of_q8_1_fill_the_room_its_bytes_decide() {
    let size_of = |data: Vec<u8>| {
        let mut bytes = [file(&[], &[tensor("w", 32 * 4, 9, 0)], 0), data].concat();
        bytes.resize(bytes.len().next_multiple_of(32), 0);
        open(bytes).unwrap().entry("w").unwrap().dtype().unwrap().size()
    };
    // A scale of 1, and the sum of 32 codes of 1.
    let narrow = [&[0, 0x3c, 0, 0x50][..], &[1; 32]].concat();
    let wide = [[1_f32, 32.0].map(f32::to_le_bytes).as_flattened(), &[1; 32]].concat();
    assert_eq!(size_of(narrow.repeat(4)), 36);
    assert_eq!(size_of(wide.repeat(4)), 40);
    assert_eq!(size_of([wide.repeat(3), vec![0; 40]].concat()), 40);
}

#[test]
fn bytes_that_no_tensor_claims_get_a_remark_and_a_second_file_is_refused() {
    let model = open(file(&[], &[tensor("a", 8, 0, 0), tensor("b", 1, 0, 64)], 100)).unwrap();
    let wanted = [
        "32 bytes of the data belong to no tensor",
        "4 bytes follow the last tensor and are not read",
    ];
    assert_eq!(model.remarks(), wanted);
    assert!(open(fixture("little.gguf")).unwrap().remarks().is_empty());
    assert_eq!(open(fixture("little.gguf").repeat(2)).unwrap_err().kind(), ErrorKind::Unsupported);
}
