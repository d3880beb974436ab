use zt_core::{Archive, Attributes, Bytes, DType, Entry, Error, ErrorKind, Result, Tensor, Value};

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
        tensor.clone().into_vec::<f64>().unwrap_err(),
        tensor.reshape(&[3]).unwrap_err(),
        entry.read_into(&mut [0_f32; 3]).unwrap_err(),
        entry.read_into(&mut [0_i32; 2]).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::InvalidArgument; 5]);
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

#[test]
fn rusts_ranges_arrays_and_tuples_select_as_numpys_indices_do() {
    let grid = Entry::from_tensor("grid", Tensor::from_vec(&[6, 2], (0..12_u8).collect()).unwrap());
    let values = |part: Result<Entry>| part.unwrap().read().unwrap().into_vec::<u8>().unwrap();
    assert_eq!(values(grid.select(0..=2)), [0, 1, 2, 3, 4, 5]);
    assert_eq!(values(grid.select(..=0)), [0, 1]);
    assert_eq!(values(grid.select(-2..=-1)), [8, 9, 10, 11]);
    assert_eq!(values(grid.select(-2..=-2)), [8, 9]);
    assert_eq!(values(grid.select(5..=usize::MAX)), [10, 11]);
    assert_eq!(values(grid.select([3, 5])), [6, 7, 10, 11]);
    assert_eq!(values(grid.select((.., 1..4))), [1, 3, 5, 7, 9, 11]);
    assert_eq!(values(grid.select(([5, 0], -1))), [11, 1]);
    assert_eq!(grid.select((0, 0, 0)).unwrap_err().kind(), ErrorKind::OutOfRange);

    let mut used_up = 1..=1;
    used_up.next();
    assert_eq!(grid.select(used_up).unwrap().exact_shape().unwrap(), [0, 2]);
}

#[test]
fn an_archive_iterates_over_its_entries_in_order() {
    let mut archive = Archive::new();
    for name in ["b", "a"] {
        archive.push(Entry::unreadable(name, Error::unsupported("no codec"))).unwrap();
    }
    let mut names = String::new();
    for entry in &archive {
        names += entry.name();
    }
    assert_eq!(names, "ba");
}

#[test]
fn an_error_that_ends_main_prints_its_message() {
    let error = Error::damaged("it is cut short").with_path("a.npy");
    assert_eq!(format!("{error:?}"), "a.npy: it is cut short");
    assert!(format!("{error:#?}").contains("kind: Damaged"));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_views_have_a_fixed_rank_or_an_inferred_one() {
    let tensor = Tensor::from_vec(&[2, 3], vec![1_i16, 2, 3, 4, 5, 6]).unwrap();
    let view: ndarray::ArrayView2<i16> = tensor.as_ndarray().unwrap();
    assert_eq!(view, ndarray::array![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(view.as_ptr(), tensor.as_slice::<i16>().unwrap().as_ptr());
    let error = tensor.as_ndarray::<i16, ndarray::Ix3>().unwrap_err();
    assert_eq!(error.message(), "shape [2, 3] is not of rank 3");
    assert_eq!(ndarray::ArrayView::<i16, _>::try_from(&tensor).unwrap().shape(), [2, 3]);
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
