//! Elements of any real type, as `f64`.

use zt::{DType, Entry, Error, ErrorKind, Kind, Result};

/// Reads one element from its bytes; `None` for types that are not real numbers.
pub(crate) fn reader(dtype: &DType) -> Option<fn(&[u8]) -> f64> {
    macro_rules! native {
        ($type:ty) => {
            |bytes| <$type>::from_ne_bytes(array(bytes)) as f64
        };
    }
    Some(match *dtype {
        DType::BOOL | DType::U8 => native!(u8),
        DType::U16 => native!(u16),
        DType::U32 => native!(u32),
        DType::U64 => native!(u64),
        DType::I8 => native!(i8),
        DType::I16 => native!(i16),
        DType::I32 => native!(i32),
        DType::I64 => native!(i64),
        DType::F16 => |bytes| half::f16::from_ne_bytes(array(bytes)).to_f64(),
        DType::BF16 => |bytes| half::bf16::from_ne_bytes(array(bytes)).to_f64(),
        DType::F32 => native!(f32),
        DType::F64 => |bytes| f64::from_ne_bytes(array(bytes)),
        _ => return None,
    })
}

/// The entry as `float64`, dequantized; `None` unless it holds real numbers.
pub(crate) fn as_floats(entry: &Entry) -> Result<Option<Entry>> {
    if entry.dtype()?.kind() == Kind::Complex {
        return Ok(None);
    }
    match entry.cast(DType::F64).and_then(|floats| floats.dtype().map(drop).map(|()| floats)) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        floats => floats.map(Some),
    }
}

pub(crate) fn require_reader(dtype: &DType) -> Result<fn(&[u8]) -> f64> {
    reader(dtype).ok_or_else(|| Error::unsupported(format!("{dtype} cannot be drawn")))
}

/// The least and greatest finite values, or zeros if there are none.
pub(crate) fn finite_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let ranges = values.filter(|value| value.is_finite()).map(|value| (value, value));
    ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}
