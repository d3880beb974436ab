use zt_core::{Attributes, Bytes, DType, Entry, ErrorKind, Tensor, Value};

#[test]
fn misaligned_bytes_are_copied() {
    let bytes =
        Bytes::from(vec![u32::from_ne_bytes([9, 1, 1, 1]), u32::from_ne_bytes([1, 9, 9, 9])]);
    let tensor = Tensor::from_bytes(DType::U32, &[], bytes.slice(1..5).unwrap()).unwrap();
    assert_eq!(tensor.as_slice::<u32>().unwrap(), [0x0101_0101]);
}

#[test]
fn the_wrong_type_or_length_is_refused() {
    let tensor = Tensor::from_vec(&[2], vec![1.0_f32, 2.0]).unwrap();
    let entry = Entry::from_tensor("x", tensor.clone());
    let errors = [
        tensor.as_slice::<u32>().unwrap_err(),
        tensor.reshape(&[3]).unwrap_err(),
        entry.read_into(&mut [0_f32; 3]).unwrap_err(),
        entry.read_into(&mut [0_i32; 2]).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::InvalidArgument; 4]);
}

#[test]
fn any_nonzero_bool_reads_as_true_but_is_never_seen_as_a_rust_bool() {
    let tensor = Tensor::from_bytes(DType::BOOL, &[2], vec![0_u8, 255]).unwrap();
    assert!(tensor.as_slice::<bool>().is_err());
    let mut values = [true, false];
    Entry::from_tensor("x", tensor).read_into(&mut values).unwrap();
    assert_eq!(values, [false, true]);
}

#[test]
fn only_unshared_bytes_can_be_changed() {
    let mut bytes = Tensor::from_vec(&[1], vec![1_u8]).unwrap().into_bytes();
    let shared = bytes.clone();
    assert!(bytes.get_mut().is_none());
    drop(shared);
    assert_eq!(bytes.get_mut(), Some(&mut [1][..]));
}

#[test]
fn attributes_print_as_json_that_is_safe_for_a_terminal() {
    let values = vec![Value::from(f64::NAN), 1e30.into(), Value::Bytes(vec![1, 171]), Value::Null];
    let attributes =
        Attributes::from_iter([("b\"\x1b\u{9b}", Value::from(values)), ("a", u64::MAX.into())]);
    assert_eq!(
        attributes.to_string(),
        r#"{"a": 18446744073709551615, "b\"\u001b\u009b": ["NaN", 1e30, "01ab", null]}"#
    );
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_converts_both_ways_in_any_order() {
    let array = ndarray::array![[1_i16, 2, 3], [4, 5, 6]];
    for array in
        [array.clone(), array.clone().reversed_axes(), array.slice_move(ndarray::s![1.., ..])]
    {
        let tensor = Tensor::try_from(array.clone()).unwrap();
        assert_eq!(ndarray::ArrayViewD::<i16>::try_from(&tensor).unwrap(), array.into_dyn());
    }
}
