//! The header's `descr`: NumPy's description of a dtype.

use zt_core::{ByteOrder, DType, Error, Field, Kind, Result};

use crate::literal::{Literal, quote, tuple};

const KINDS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('i', Kind::Int),
    ('u', Kind::Uint),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

/// Parses a dtype, adding the byte order of each of its leaves to `orders`.
pub(crate) fn parse(descr: &Literal, orders: &mut Vec<ByteOrder>) -> Result<DType> {
    match descr {
        Literal::Text(text) => {
            let (order, dtype) = parse_typestr(text)?;
            orders.push(order);
            Ok(dtype)
        }
        Literal::List(fields) => parse_record(fields, orders),
        _ => Err(malformed()),
    }
}

pub(crate) fn is_object(descr: &Literal) -> bool {
    matches!(descr, Literal::Text(text) if text.trim_start_matches(['<', '>', '|', '=']).starts_with('O'))
}

pub(crate) fn parse_shape(shape: &Literal) -> Result<Vec<usize>> {
    let length = |literal: &Literal| match *literal {
        Literal::Int(len) => usize::try_from(len).map_err(Error::damaged),
        _ => Err(Error::damaged("a shape holds something other than lengths")),
    };
    match shape {
        Literal::Tuple(lengths) => lengths.iter().map(length).collect(),
        other => Ok(vec![length(other)?]),
    }
}

fn malformed() -> Error {
    Error::damaged("the header's descr does not describe a dtype")
}

pub(crate) fn parse_typestr(text: &str) -> Result<(ByteOrder, DType)> {
    let order = match text.chars().next() {
        Some('<') => ByteOrder::Little,
        Some('>') => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    };
    let mut characters = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text).chars();
    let (code, rest) = (characters.next().ok_or_else(malformed)?, characters.as_str());
    let unit = || {
        rest.strip_prefix("8[")
            .and_then(|rest| rest.strip_suffix(']'))
            .or((rest == "8").then_some(""))
    };
    let size = rest.parse::<u32>().ok().map(|size| size as usize);
    let dtype = match code {
        'O' => {
            return Err(Error::unsupported(
                "object arrays inside records are not read; save the data with a numeric or string dtype",
            ));
        }
        '?' if rest.is_empty() => Some(DType::BOOL),
        // Of ml_dtypes' floats of one byte only this one has NumPy's kind `f`; the rest are void.
        'f' if size == Some(1) => Some(DType::F8_E5M2),
        'S' | 'a' => size.map(DType::bytes),
        'U' => size.map(DType::unicode),
        'V' => size.map(DType::void),
        'M' => unit().and_then(|unit| DType::datetime(unit).ok()),
        'm' => unit().and_then(|unit| DType::timedelta(unit).ok()),
        _ => KINDS
            .iter()
            .find(|(known, _)| *known == code)
            .and_then(|(_, kind)| DType::number(*kind, size?)),
    };
    let dtype = dtype.filter(|dtype| *dtype != DType::C32);
    Ok((
        order,
        dtype.ok_or_else(|| {
            Error::unsupported(format!("dtype {text:?} is not one that NumPy writes"))
        })?,
    ))
}

fn parse_record(items: &[Literal], orders: &mut Vec<ByteOrder>) -> Result<DType> {
    let mut fields = Vec::new();
    let mut offset = 0_usize;
    for item in items {
        let Literal::Tuple(parts) = item else { return Err(malformed()) };
        let (label, mut descr, mut shape) = match &parts[..] {
            [label, descr] => (label, descr, Vec::new()),
            [label, descr, shape] => (label, descr, parse_shape(shape)?),
            _ => return Err(malformed()),
        };
        // A subarray of subarrays is written as nested pairs.
        while let Literal::Tuple(pair) = descr {
            let [inner, inner_shape] = &pair[..] else { return Err(malformed()) };
            shape.extend(parse_shape(inner_shape)?);
            descr = inner;
        }
        let dtype = parse(descr, orders)?;
        let end = offset.checked_add(dtype.byte_len(&shape)?).ok_or_else(malformed)?;
        match label {
            Literal::Text(name) if name.is_empty() && dtype.kind() == Kind::Void => {
                orders.pop();
            }
            Literal::Text(name) => fields.push(Field::new(name, dtype, offset).with_shape(&shape)),
            Literal::Tuple(names) => {
                let [Literal::Text(title), Literal::Text(name)] = &names[..] else {
                    return Err(malformed());
                };
                fields.push(Field::new(name, dtype, offset).with_shape(&shape).with_title(title));
            }
            _ => return Err(malformed()),
        }
        offset = end;
    }
    DType::record(fields, offset).map_err(|error| Error::damaged(error.message()))
}

/// The little-endian `descr` of a dtype.
pub(crate) fn describe(dtype: &DType) -> Result<String> {
    let size = dtype.size();
    let time = |code: char| match dtype.time_unit().unwrap_or_default() {
        "" => format!("'<{code}8'"),
        unit => format!("'<{code}8[{unit}]'"),
    };
    let is_numpy_number = DType::number(dtype.kind(), size)
        .is_some_and(|usual| usual == *dtype && usual != DType::C32);
    match (dtype.kind(), KINDS.iter().find(|(_, kind)| *kind == dtype.kind())) {
        (_, Some((code, _))) if is_numpy_number => {
            Ok(format!("'{}{code}{size}'", if size == 1 { '|' } else { '<' }))
        }
        (Kind::Bytes, _) => Ok(format!("'|S{size}'")),
        (Kind::Unicode, _) => Ok(format!("'<U{}'", size / 4)),
        (Kind::Void, _) => Ok(format!("'|V{size}'")),
        (Kind::DateTime, _) => Ok(time('M')),
        (Kind::TimeDelta, _) => Ok(time('m')),
        (Kind::Record, _) => describe_record(dtype),
        (Kind::Float, _) => {
            Err(Error::unsupported(format!("NumPy has no {dtype}; save it as safetensors or zt")))
        }
        _ => Err(Error::unsupported(format!("NumPy has no {dtype}"))),
    }
}

fn describe_record(dtype: &DType) -> Result<String> {
    let mut fields: Vec<&Field> = dtype.fields().iter().collect();
    fields.sort_by_key(|field| (field.range().start, field.range().end));
    let padding = |from: usize, to: usize| (to > from).then(|| format!("('', '|V{}')", to - from));
    let mut items = Vec::new();
    let mut end = 0;
    for field in fields {
        items.extend(padding(end, field.range().start));
        let label = match field.title() {
            Some(title) => format!("({}, {})", quote(title), quote(field.name())),
            None => quote(field.name()),
        };
        let shape = if field.shape().is_empty() {
            String::new()
        } else {
            format!(", {}", tuple(field.shape()))
        };
        items.push(format!("({label}, {}{shape})", describe(field.dtype())?));
        end = field.range().end;
    }
    items.extend(padding(end, dtype.size()));
    Ok(format!("[{}]", items.join(", ")))
}
