use zt_onnx::zt_core::ErrorKind::{self, Damaged, LimitExceeded, Unsupported};

use crate::{FLOAT, INT8, delimited, initializer, model, number, open};

#[track_caller]
fn assert_unreadable(data_type: u64, len: u64, data: &[u8], kind: ErrorKind, words: &str) {
    let good = initializer("good", INT8, 1, &number(5, 7));
    let model = open(model(&[initializer("bad", data_type, len, data), good].concat())).unwrap();
    let error = model.entry("bad").unwrap().read().unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{error}");
    assert_eq!(model.entry("good").unwrap().read().unwrap().as_slice::<i8>().unwrap(), [7]);
}

#[test]
fn data_of_another_length_than_the_shape_is_refused() {
    for len in [0, 1, 3, 1 << 40] {
        assert_unreadable(FLOAT, len, &delimited(9, &[0; 8]), Damaged, "8 are stored");
        assert_unreadable(FLOAT, len, &delimited(4, &[0; 8]), Damaged, "number of values");
        assert_unreadable(INT8, len, &delimited(5, &[0; 2]), Damaged, "number of values");
    }
}

#[test]
fn a_negative_length_is_refused() {
    assert_unreadable(FLOAT, u64::MAX, &[], Damaged, "negative");
}

#[test]
fn a_value_too_large_for_its_type_is_refused() {
    assert_unreadable(INT8, 1, &number(5, 256), Damaged, "does not fit int8");
}

#[test]
fn what_no_array_can_hold_is_unsupported() {
    assert_unreadable(99, 1, &[], Unsupported, "type 99");
    assert_unreadable(22, 3, &delimited(9, &[0; 2]), Unsupported, "inside a byte");
    assert_unreadable(8, 1, &delimited(6, b"a\0"), Unsupported, "zero byte");
    assert_unreadable(FLOAT, 1, &delimited(3, &[]), Unsupported, "segments");
}

#[test]
fn a_field_that_leaves_its_message_is_refused() {
    let mut graph = initializer("w", INT8, 1, &number(5, 7));
    graph[1] += 1;
    let bytes = [model(&graph), number(5, 1)].concat();
    assert_eq!(open(bytes).unwrap_err().kind(), Damaged);
}

#[test]
fn a_model_without_a_graph_is_refused() {
    assert!(open(number(1, 10)).unwrap_err().message().contains("no graph"));
}

#[test]
fn a_model_that_ends_with_its_graph_reads_but_fails_verify() {
    let cut = model(&initializer("w", INT8, 1, &number(5, 7)));
    let whole = [cut.clone(), delimited(8, &number(2, 21))].concat();
    open(whole).unwrap().verify().unwrap();
    let cut = open(cut).unwrap();
    assert_eq!(cut.entry("w").unwrap().read().unwrap().as_slice::<i8>().unwrap(), [7]);
    assert!(cut.verify().unwrap_err().message().contains("operator set"));
}

#[test]
fn initializers_of_one_name_are_refused() {
    let graph = initializer("w", INT8, 1, &number(5, 7)).repeat(2);
    assert_eq!(open(model(&graph)).unwrap_err().kind(), Damaged);
}

#[test]
fn deeply_nested_subgraphs_are_refused() {
    let wrap = |graph: Vec<u8>, _| delimited(1, &delimited(5, &delimited(6, &graph)));
    let graph = (0..2000).fold(Vec::new(), wrap);
    assert_eq!(open(model(&graph)).unwrap_err().kind(), LimitExceeded);
}
