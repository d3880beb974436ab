use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zt_onnx::Onnx;
use zt_onnx::zt_core::codec::Confidence;
use zt_onnx::zt_core::{Attributes, Context, Format, ReadAt, Result, Source, Value};

use crate::{FLOAT, INT8, delimited, fixture, initializer, model, number, open, varint};

#[test]
fn what_the_model_says_becomes_attributes() {
    let expected = Attributes::from_iter([
        ("ir_version", Value::from(10)),
        ("opset_import", Attributes::from_iter([("ai.onnx", 21), ("own", 1)]).into()),
        ("producer_name", "make_onnx".into()),
        ("author", "zt".into()),
        ("metadata_props.producer_name", "other".into()),
    ]);
    assert_eq!(*open(fixture("graphs.onnx")).unwrap().attributes(), expected);
}

#[test]
fn entries_tell_their_graph_and_sparse_shape() {
    let model = open(fixture("graphs.onnx")).unwrap();
    let attribute = |entry, name| model.entry(entry).unwrap().attributes().get(name).cloned();
    assert_eq!(attribute("bias", "graph"), None);
    assert_eq!(attribute("branch", "graph"), Some("If_7.else_branch".into()));
    assert_eq!(attribute("sparse.values", "logical_shape"), Some(vec![2, 4].into()));
}

#[test]
fn values_may_be_unpacked_or_in_several_runs() {
    let data = [number(5, 1), delimited(5, &[varint(-2_i64 as u64), varint(3)].concat())].concat();
    let integers = initializer("integers", INT8, 3, &data);
    let unpacked = [&[4 << 3 | 5], &0.5_f32.to_le_bytes()[..]].concat();
    let data = [delimited(4, &2_f32.to_le_bytes()), unpacked].concat();
    let model = open(model(&[integers, initializer("floats", FLOAT, 2, &data)].concat())).unwrap();
    let read = |name| model.entry(name).unwrap().read().unwrap();
    assert_eq!(read("integers").as_slice::<i8>().unwrap(), [1, -2, 3]);
    assert_eq!(read("floats").as_slice::<f32>().unwrap(), [2.0, 0.5]);
}

#[test]
fn raw_data_and_packed_floats_are_lent() {
    for name in ["raw.onnx", "typed.onnx"] {
        let stored = open(fixture(name)).unwrap().entry("float").unwrap().stored().unwrap();
        assert_eq!(stored.bytes()[4..8], 1_f32.to_le_bytes());
    }
}

struct Counted(Source, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(buffer.len(), Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }
}

#[test]
fn opening_skips_the_data() {
    let data = vec![1; 1 << 20];
    let graph = [
        initializer("raw", INT8, 1 << 20, &delimited(9, &data)),
        initializer("typed", INT8, 1 << 20, &delimited(5, &data)),
    ];
    let count = Arc::new(AtomicUsize::new(0));
    let reader = Counted(Source::from_bytes(model(&graph.concat())), count.clone());
    let model = Onnx::new().open(&Source::from_reader(reader), &Context::new()).unwrap();
    assert!(count.load(Ordering::Relaxed) < 32 << 10);
    assert_eq!(**model.entry("typed").unwrap().read().unwrap().bytes(), data);
}

#[test]
fn only_a_model_is_recognised_without_its_name() {
    let sniff = |bytes: Vec<u8>| Onnx::new().sniff(&bytes.clone(), &Source::from_bytes(bytes));
    assert_eq!(sniff(fixture("graphs.onnx")), Confidence::Likely);
    assert_eq!(sniff([number(1, 3), number(2, 1)].concat()), Confidence::IfNamed);
    assert_eq!(sniff(b"<html>".to_vec()), Confidence::No);
}
