use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zt_npy::zt_core::{DType, Field, Tensor};

use crate::{decode, encode};

fn dtype() -> impl Strategy<Value = DType> {
    let numbers = vec![
        DType::I8,
        DType::U16,
        DType::I64,
        DType::F16,
        DType::F32,
        DType::F128,
        DType::C64,
        DType::C256,
    ];
    let leaf = prop_oneof![
        prop::sample::select(numbers),
        (0_usize..5).prop_map(DType::bytes),
        (0_usize..5).prop_map(DType::unicode),
        (0_usize..5).prop_map(DType::void),
        prop::sample::select(&["", "D", "25ns"])
            .prop_map(|unit| DType::datetime(unit).expect("a unit")),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        let field = (inner, prop::collection::vec(0_usize..3, 0..3), 0_usize..3);
        prop::collection::btree_map("(?s).{1,4}", field, 0..4).prop_map(|members| {
            let (mut fields, mut end) = (Vec::new(), 0);
            for (name, (dtype, shape, gap)) in members {
                let field = Field::new(name, dtype, end + gap).with_shape(&shape);
                end = field.range().end;
                fields.push(field);
            }
            DType::record(fields, end + 1).expect("fields in order")
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_array_survives(dtype in dtype(), shape in prop::collection::vec(0_usize..4, 0..4), seed: u8) {
        let bytes: Vec<u8> = (0..dtype.byte_len(&shape).unwrap()).map(|index| (index * 31) as u8 ^ seed).collect();
        let tensor = Tensor::from_bytes(dtype, &shape, bytes).unwrap();
        let file = encode(&tensor).unwrap();
        prop_assert_eq!((file.len() - tensor.bytes().len()) % 64, 0);
        prop_assert_eq!(decode(file).unwrap(), tensor);
    }
}
