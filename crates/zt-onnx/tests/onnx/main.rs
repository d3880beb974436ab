//! Reading ONNX models: those that the `onnx` package wrote, and those built from onnx.proto.

#![cfg(test)]

mod damage;
mod external;
mod reading;

use zt_onnx::Onnx;
use zt_onnx::zt_core::{Archive, Context, Format, Result, Source};

const FLOAT: u64 = 1;
const INT8: u64 = 3;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/onnx/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn open(bytes: Vec<u8>) -> Result<Archive> {
    Onnx::new().open(&Source::from_bytes(bytes), &Context::new())
}

fn varint(value: u64) -> Vec<u8> {
    match value {
        ..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn delimited(field: u64, bytes: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.len() as u64), bytes].concat()
}

/// A graph's field for a tensor of one axis, with the fields in `data`.
fn initializer(name: &str, data_type: u64, len: u64, data: &[u8]) -> Vec<u8> {
    let head = [number(1, len), number(2, data_type), delimited(8, name.as_bytes())].concat();
    delimited(5, &[&head, data].concat())
}

fn model(graph: &[u8]) -> Vec<u8> {
    [number(1, 10), delimited(7, graph)].concat()
}
