//! The value of elements whose chunk is not stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use zt_chunks::TextWidth;
use zt_core::{ByteOrder, Context, DType, Entry, Error, Kind, Result, Tensor, Value};

use super::element::Element;
use crate::chain::Swap;
use crate::json::member;

/// As [`Metadata::fill`](super::Metadata::fill). `swap` makes a record's stored bytes native.
pub(super) fn parse(
    value: &Value,
    element: &Element,
    swap: &Swap,
    context: &Context,
) -> Result<Vec<u8>> {
    let dtype = &element.dtype;
    context.limits().check_header_bytes(dtype.size() as u64)?;
    let bytes = match value {
        _ if !element.is_variable => fixed(value, dtype, swap),
        Value::Text(text) if dtype.kind() == Kind::Unicode => Some(text.clone().into_bytes()),
        // Version 2's default for objects is 0, which is no string.
        Value::Null | Value::Int(0) => Some(Vec::new()),
        _ => raw(value),
    };
    bytes.ok_or_else(|| Error::damaged(format!("the fill value {value} is not one of {dtype}")))
}

fn fixed(value: &Value, dtype: &DType, swap: &Swap) -> Option<Vec<u8>> {
    let size = dtype.size();
    let mut bytes = vec![0; size];
    match (dtype.kind(), value) {
        // With no fill value the elements are undefined, and zarr-python gives its defaults.
        (Kind::DateTime | Kind::TimeDelta, Value::Null) => {
            return Some(i64::MIN.to_ne_bytes().into());
        }
        (_, Value::Null | Value::Int(0) | Value::Bool(false)) => {}
        (Kind::Bool, Value::Bool(true) | Value::Int(1)) => bytes[0] = 1,
        (Kind::DateTime | Kind::TimeDelta, Value::Text(text)) if text == "NaT" => {
            return Some(i64::MIN.to_ne_bytes().into());
        }
        (Kind::Int | Kind::Uint | Kind::DateTime | Kind::TimeDelta, _) => {
            let number = match value {
                Value::Int(number) => *number,
                Value::Float(number) if number.fract() == 0.0 => *number as i128,
                Value::Text(text) => text.parse().ok()?,
                _ => return None,
            };
            let least = if dtype.kind() == Kind::Uint { 0 } else { -1 << (8 * size - 1) };
            let fits = (least..least + (1 << (8 * size))).contains(&number);
            return fits.then(|| native(number as u64, size));
        }
        (Kind::Float, _) => return float(value, dtype),
        (Kind::Complex, _) => {
            let part = DType::number(Kind::Float, size / 2)?;
            let (real, imaginary) = match value.as_list() {
                Some([real, imaginary]) => (real, imaginary),
                _ => (value, &Value::Int(0)),
            };
            return Some([float(real, &part)?, float(imaginary, &part)?].concat());
        }
        (Kind::Unicode, Value::Text(text)) => {
            TextWidth::default().write(text.as_bytes(), &mut bytes)?
        }
        (Kind::Record, Value::Map(_)) => {
            for field in dtype.fields() {
                let part = fixed(member(value, field.name()), field.dtype(), &Swap::Words(1))?;
                bytes
                    .get_mut(field.range())
                    .filter(|it| it.len() == part.len())?
                    .copy_from_slice(&part);
            }
        }
        (Kind::Bytes | Kind::Void | Kind::Record, _) => {
            TextWidth::BINARY.write(&raw(value)?, &mut bytes)?;
            swap.apply(&mut bytes);
        }
        _ => return None,
    }
    Some(bytes)
}

/// Bytes in Base64, or as a list of numbers.
fn raw(value: &Value) -> Option<Vec<u8>> {
    match value.as_list() {
        Some(bytes) => bytes.iter().map(Value::as_int).collect(),
        None => BASE64_STANDARD.decode(value.as_str()?).ok(),
    }
}

/// A number, `"NaN"`, `"Infinity"`, `"-Infinity"`, or the bits in hexadecimal.
fn float(value: &Value, dtype: &DType) -> Option<Vec<u8>> {
    let number: f64 = match value {
        Value::Text(text) => match text.strip_prefix("0x") {
            Some(digits) if digits.len() > 2 * dtype.size() => return None,
            Some(digits) => {
                return Some(native(u64::from_str_radix(digits, 16).ok()?, dtype.size()));
            }
            None => text.parse().ok()?,
        },
        Value::Int(number) => *number as f64,
        _ => value.as_float()?,
    };
    let exact = Entry::from_tensor("", Tensor::from_vec(&[1], vec![number]).ok()?);
    Some(exact.cast(dtype.clone()).ok()?.read().ok()?.bytes().to_vec())
}

fn native(bits: u64, size: usize) -> Vec<u8> {
    let mut bytes = bits.to_le_bytes()[..size].to_vec();
    if ByteOrder::NATIVE == ByteOrder::Big {
        bytes.reverse();
    }
    bytes
}
