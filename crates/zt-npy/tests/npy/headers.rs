use zt_npy::zt_core::{DType, ErrorKind, Field, Tensor};

use crate::{decode, encode, fixture};

fn file(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn header(descr: &str, shape: &str) -> String {
    format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")
}

#[test]
fn little_endian_c_order_files_are_written_as_numpy_writes_them() {
    for name in [
        "bool",
        "int8",
        "uint64",
        "float16",
        "scalar",
        "empty",
        "bytes",
        "datetime",
        "unicode_fields",
    ] {
        let bytes = fixture(&format!("{name}.npy"));
        assert_eq!(encode(&decode(bytes.clone()).unwrap()).unwrap(), bytes, "{name}");
    }
}

#[test]
fn padding_is_not_a_field() {
    let descr = "[('a', '|u1'), ('', '|V1'), ('b', '>u2'), ('', '|V4')]";
    let tensor = decode(file(&header(descr, "()"), &[1, 0, 0, 2, 0, 0, 0, 0])).unwrap();
    let fields = vec![Field::new("a", DType::U8, 0), Field::new("b", DType::U16, 2)];
    assert_eq!(*tensor.dtype(), DType::record(fields, 8).unwrap());
    assert_eq!(tensor.bytes()[2..4], 2_u16.to_ne_bytes());
}

#[test]
fn object_arrays_are_refused_also_inside_records() {
    for descr in ["'|O'", "'|O8'", "[('a', '<i4'), ('b', '|O')]"] {
        let error = decode(file(&header(descr, "(1,)"), &[0; 64])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains("object arrays"));
    }
}

#[test]
fn malformed_headers_are_damage() {
    let headers = [
        header("'<i4'", "(-1,)"),
        header("'<i4'", "(99999999999999999999999,)"),
        header("'<i4'", "(4294967296, 4294967296)"),
        header("'<i4'", "(1000000000000,)"),
        header("[('a', '<i4'), ('a', '<i4')]", "()"),
        header("[('a', '<i4', (4611686018427387904,))]", "(0,)"),
        header("4", "()"),
        header("'<i4", "()"),
        header("'<i4'", "()") + "x",
        "{'descr': '<i4', 'shape': ()}".into(),
        "{'descr': '<i4', 'fortran_order': 0, 'shape': ()}".into(),
    ];
    for header in headers {
        assert_eq!(
            decode(file(&header, &[0; 64])).unwrap_err().kind(),
            ErrorKind::Damaged,
            "{header}"
        );
    }
}

#[test]
fn deep_nesting_meets_the_limit() {
    assert_eq!(
        decode(file(&"[".repeat(100_000), &[])).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
}

#[test]
fn a_dtype_that_numpy_lacks_names_a_format_that_has_it() {
    for dtype in [DType::BF16, DType::F8_E4M3FN] {
        let error =
            encode(&Tensor::from_bytes(dtype, &[0], Vec::<u8>::new()).unwrap()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains("safetensors"));
    }
}

#[test]
fn millions_of_literals_meet_the_limit() {
    assert_eq!(
        decode(file(&format!("({}", "1,".repeat(3_000_000)), &[])).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
}
