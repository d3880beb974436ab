//! Encodes CBOR deterministically (RFC 8949 §4.2.1).

use half::f16;
use zt_core::Value;

use super::code::{
    ARRAY, BYTES, FALSE, FLOAT_16, FLOAT_32, FLOAT_64, MAP, NEGATIVE, NULL, TEXT, TRUE, UNSIGNED,
};

/// Within the 32 levels of v2 §3.1, whether or not a reader counts the root and the leaves.
const MAX_DEPTH: usize = 30;

const QUIET_NAN: [u8; 2] = [0x7e, 0x00];

/// Encodes `value`. What a manifest cannot hold, being too deep or too large, becomes JSON text.
pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut output = Vec::new();
    write_value(&mut output, value, 0);
    output
}

fn is_integer(value: i128) -> bool {
    (-(1 << 64)..1 << 64).contains(&value)
}

fn write_value(output: &mut Vec<u8>, value: &Value, depth: usize) {
    match value {
        Value::Null => output.push(NULL),
        Value::Bool(value) => output.push(if *value { TRUE } else { FALSE }),
        &Value::Int(value) if is_integer(value) => match u64::try_from(value) {
            Ok(value) => write_head(output, UNSIGNED, value),
            Err(_) => write_head(output, NEGATIVE, (-1 - value) as u64),
        },
        Value::Float(value) => write_float(output, *value),
        Value::Text(text) => write_string(output, TEXT, text.as_bytes()),
        Value::Bytes(bytes) => write_string(output, BYTES, bytes),
        Value::List(items) if depth <= MAX_DEPTH => {
            write_head(output, ARRAY, items.len() as u64);
            items.iter().for_each(|item| write_value(output, item, depth + 1));
        }
        Value::Map(map) if depth <= MAX_DEPTH => {
            // Encoded keys begin with their length, so that is what orders them first.
            let mut members: Vec<_> = map.iter().collect();
            members.sort_unstable_by_key(|&(key, _)| (key.len(), key));
            write_head(output, MAP, members.len() as u64);
            for (key, value) in members {
                write_string(output, TEXT, key.as_bytes());
                write_value(output, value, depth + 1);
            }
        }
        _ => write_string(output, TEXT, value.to_string().as_bytes()),
    }
}

fn write_string(output: &mut Vec<u8>, major: u8, bytes: &[u8]) {
    write_head(output, major, bytes.len() as u64);
    output.extend_from_slice(bytes);
}

pub(super) fn write_head(output: &mut Vec<u8>, major: u8, argument: u64) {
    let (extra, width) = match argument {
        0..24 => (argument as u8, 0),
        24..=0xff => (24, 1),
        0x100..=0xffff => (25, 2),
        0x1_0000..=0xffff_ffff => (26, 4),
        _ => (27, 8),
    };
    output.push(major << 5 | extra);
    output.extend_from_slice(&argument.to_be_bytes()[8 - width..]);
}

pub(super) fn write_float(output: &mut Vec<u8>, value: f64) {
    let (half, single) = (f16::from_f64(value), value as f32);
    let (initial, bytes): (u8, &[u8]) = match value {
        _ if value.is_nan() => (FLOAT_16, &QUIET_NAN),
        _ if f64::from(half) == value => (FLOAT_16, &half.to_be_bytes()),
        _ if f64::from(single) == value => (FLOAT_32, &single.to_be_bytes()),
        _ => (FLOAT_64, &value.to_be_bytes()),
    };
    output.push(initial);
    output.extend_from_slice(bytes);
}
