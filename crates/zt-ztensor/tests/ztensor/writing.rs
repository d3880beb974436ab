use zt_ztensor::zt_core::{Archive, Context, DType, Entry, ErrorKind, Format, Tensor, Value};
use zt_ztensor::{Version, Ztensor};

use crate::{open, rewrite};

fn ones(name: &str, dtype: DType) -> Entry {
    let (len, bytes) = (dtype.block_len(), vec![1_u8; dtype.size()]);
    Entry::from_tensor(name, Tensor::from_bytes(dtype, &[len], bytes).unwrap())
}

#[test]
fn logical_and_block_types_come_back_in_order() {
    let dtypes = [
        DType::BOOL,
        DType::C128,
        DType::F8_E8M0FNU,
        DType::block("q4_0", 32, 18),
        DType::block("float4_e2m1fn", 2, 1),
    ];
    let mut archive = Archive::new();
    dtypes.iter().for_each(|dtype| archive.push(ones(&dtype.to_string(), dtype.clone())).unwrap());
    let written = rewrite(&archive, &Ztensor::new()).unwrap();
    assert_eq!(written.entries().len(), dtypes.len());
    for (entry, dtype) in written.entries().iter().zip(dtypes) {
        assert_eq!(entry.read().unwrap().bytes().to_vec(), vec![1; dtype.size()]);
        assert_eq!(*entry.dtype().unwrap(), dtype);
        assert!(entry.attributes().is_empty());
    }
}

#[test]
fn attributes_of_every_kind_come_back() {
    let values: Vec<Value> = vec![
        Value::Null,
        true.into(),
        u64::MAX.into(),
        (-(1_i128 << 64)).into(),
        vec![-0.0, 1.5, 100_000.0, 0.1, f64::INFINITY].into(),
        Value::Bytes(vec![0, 255]),
        Value::Map([("bb", 1), ("c", 2)].into_iter().collect()),
    ];
    let entry = ones("w", DType::U8).with_attributes([("values", values)].into_iter().collect());
    let mut archive = Archive::from(&entry);
    *archive.attributes_mut() = entry.attributes().clone();
    for version in [Version::V1_2, Version::V2] {
        let written = rewrite(&archive, &Ztensor::new().version(version)).unwrap();
        assert_eq!(written.attributes(), entry.attributes());
        assert_eq!(written.entries()[0].attributes(), entry.attributes());
    }
}

#[test]
fn attributes_beyond_cbor_or_the_nesting_limit_become_text() {
    let mut archive = Archive::new();
    archive.attributes_mut().insert("seed", 1_i128 << 100);
    archive
        .attributes_mut()
        .insert("deep", (0..50).fold(Value::Null, |inner, _| vec![inner].into()));
    let written = rewrite(&archive, &Ztensor::new()).unwrap();
    assert_eq!(written.attributes().get("seed"), Some(&"1267650600228229401496703205376".into()));
    assert_eq!(written.attributes().get("deep").unwrap().to_string().matches('[').count(), 50);
}

#[test]
fn compressed_files_are_the_same_on_any_number_of_threads() {
    let values: Vec<u32> = (0..2_500_000).map(|index| index / 100).collect();
    let archive = Tensor::from_vec(&[values.len()], values.clone()).unwrap().into();
    let encode = |threads| {
        Ztensor::new()
            .compress(true)
            .encode(&archive, &Context::new().with_threads(threads))
            .unwrap()
    };
    let file = encode(1);
    assert!(file.len() < values.len() && file == encode(3));
    let written = open(file).unwrap();
    assert!(written.entries()[0].read().unwrap().as_slice::<u32>().unwrap() == values);
    let last = written.entries()[0].select(-1).unwrap().read().unwrap();
    assert_eq!(last.as_slice::<u32>().unwrap(), [24_999]);
}

#[test]
fn what_cannot_be_held_is_refused_with_a_format_that_can() {
    let cases = [
        (ones("w", DType::bytes(3)), Version::V2, "write .npz"),
        (ones("w", DType::block("q8_0", 32, 34)), Version::V1_2, "write version 2"),
        (ones("w", DType::F8_E8M0FNU), Version::V1_2, "write version 2"),
        (ones("", DType::U8), Version::V2, "write version 1.2"),
    ];
    for (entry, version, advice) in cases {
        let error = rewrite(&entry.into(), &Ztensor::new().version(version)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(advice), "{error}");
    }
}
