//! Data types: NumPy's strings in version 2, and names in version 3.

use zt_core::{ByteOrder, DType, Error, Field, Kind, Result, Value};

use crate::chain::Swap;
use crate::json::{self, member};

pub(crate) struct Element {
    /// For strings of any length, the type of a string of one.
    pub(crate) dtype: DType,
    pub(super) is_variable: bool,
}

impl Element {
    pub(super) fn fixed(dtype: DType) -> Self {
        Self { dtype, is_variable: false }
    }

    pub(super) fn variable(is_text: bool) -> Self {
        Self { dtype: if is_text { DType::unicode(1) } else { DType::bytes(1) }, is_variable: true }
    }

    pub(super) fn from_v3(data_type: &Value) -> Result<Self> {
        let (name, settings) = json::extension(data_type)?;
        let len = || json::size(settings, "length_bytes");
        let unit = || match (json::size(settings, "scale_factor")?, json::text(settings, "unit")?) {
            (_, "generic") => Ok::<_, Error>(String::new()),
            (1, unit) => Ok(unit.replace('μ', "u")),
            (scale, unit) => Ok(format!("{scale}{}", unit.replace('μ', "u"))),
        };
        let bits = name.strip_prefix('r').and_then(|bits| bits.parse::<usize>().ok());
        Ok(Self::fixed(match name {
            "string" => return Ok(Self::variable(true)),
            "bytes" | "variable_length_bytes" => return Ok(Self::variable(false)),
            "fixed_length_utf32" if len()?.is_multiple_of(4) => DType::unicode(len()? / 4),
            "null_terminated_bytes" => DType::bytes(len()?),
            "raw_bytes" => DType::void(len()?),
            "numpy.datetime64" => DType::datetime(&unit()?).map_err(|_| json::invalid("unit"))?,
            "numpy.timedelta64" => DType::timedelta(&unit()?).map_err(|_| json::invalid("unit"))?,
            "struct" | "structured" => {
                let fields = member(settings, "fields").as_list();
                let fields = fields.ok_or_else(|| json::invalid("fields"))?.iter().map(|field| {
                    let (name, data_type) = match field.as_list() {
                        Some([name, data_type]) => (name, data_type),
                        _ => (member(field, "name"), member(field, "data_type")),
                    };
                    let element = Self::from_v3(data_type)?;
                    if element.is_variable {
                        return Err(unsupported(data_type));
                    }
                    Ok((
                        name.as_str().ok_or_else(|| json::invalid("fields"))?,
                        element.dtype,
                        vec![],
                    ))
                });
                record(fields.collect::<Result<_>>()?)?
            }
            _ => match bits {
                Some(bits) if bits.is_multiple_of(8) => DType::void(bits / 8),
                _ => named(name).ok_or_else(|| unsupported(data_type))?,
            },
        }))
    }
}

/// A long double means different things on different machines, and the store does not say which.
fn named(name: &str) -> Option<DType> {
    DType::from_name(name).filter(|dtype| ![DType::F128, DType::C256].contains(dtype))
}

fn unsupported(data_type: &Value) -> Error {
    Error::unsupported(format!("the data type {data_type} is not supported"))
}

/// Packed fields, each with its name, type and shape. One with no name is padding.
fn record(members: Vec<(&str, DType, Vec<usize>)>) -> Result<DType> {
    let (mut fields, mut size) = (Vec::new(), 0_usize);
    for (name, dtype, shape) in members {
        let end =
            size.checked_add(dtype.byte_len(&shape)?).ok_or_else(|| json::invalid("dtype"))?;
        if !name.is_empty() {
            fields.push(Field::new(name, dtype, size).with_shape(&shape));
        }
        size = end;
    }
    DType::record(fields, size).map_err(|error| Error::damaged(error.message()))
}

/// What makes elements native that are stored in one `order` throughout.
pub(super) fn swap(dtype: &DType, order: ByteOrder) -> Swap {
    Swap::Words(match dtype.kind() {
        _ if order == ByteOrder::NATIVE || dtype.size() == 0 => 1,
        Kind::Record => {
            let fields = dtype.fields().iter().map(|it| (it.range(), swap(it.dtype(), order)));
            return Swap::Fields(fields.collect(), dtype.size());
        }
        Kind::Complex => dtype.size() / 2,
        Kind::Unicode => 4,
        Kind::Bytes | Kind::Void => 1,
        _ => dtype.size(),
    })
}

/// A type such as `"<f4"`, or a list of fields, each of which has its own byte order.
pub(super) fn from_v2(descr: &Value) -> Result<(DType, Swap)> {
    let Some(fields) = descr.as_list() else {
        let (dtype, order) = descr.as_str().and_then(scalar).ok_or_else(|| unsupported(descr))?;
        return Ok((dtype.clone(), swap(&dtype, order)));
    };
    let (mut members, mut swaps) = (Vec::new(), Vec::new());
    for field in fields {
        let (name, descr, shape) = match field.as_list() {
            Some([Value::Text(name), descr]) => (name, descr, Some(Vec::new())),
            Some([Value::Text(name), descr, Value::List(shape)]) => {
                (name, descr, shape.iter().map(Value::as_int).collect())
            }
            _ => return Err(json::invalid("dtype")),
        };
        let (dtype, swap) = from_v2(descr)?;
        swaps.extend((!name.is_empty()).then_some(swap));
        members.push((name.as_str(), dtype, shape.ok_or_else(|| json::invalid("dtype"))?));
    }
    let dtype = record(members)?;
    let swaps = dtype.fields().iter().map(Field::range).zip(swaps);
    let swaps: Vec<_> = swaps
        .filter(|(range, swap)| !range.is_empty() && !matches!(swap, Swap::Words(1)))
        .collect();
    let swap = if swaps.is_empty() { Swap::Words(1) } else { Swap::Fields(swaps, dtype.size()) };
    Ok((dtype, swap))
}

pub(super) fn scalar(descr: &str) -> Option<(DType, ByteOrder)> {
    // TensorStore writes the types that NumPy lacks by their names.
    if let Some(dtype) = named(descr) {
        return Some((dtype, ByteOrder::Little));
    }
    let order = if descr.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
    let (code, rest) = descr.strip_prefix(['<', '>', '|'])?.split_at_checked(1)?;
    let unit = || Some(rest.strip_prefix('8')?.trim_matches(['[', ']']));
    let number = |kind| named(&DType::number(kind, rest.parse().ok()?)?.to_string());
    let dtype = match code {
        "b" => number(Kind::Bool)?,
        "i" => number(Kind::Int)?,
        "u" => number(Kind::Uint)?,
        "f" => number(Kind::Float)?,
        "c" => number(Kind::Complex)?,
        "S" => DType::bytes(rest.parse().ok()?),
        "U" => DType::unicode(rest.parse().ok()?),
        "V" => DType::void(rest.parse().ok()?),
        "M" => DType::datetime(unit()?).ok()?,
        "m" => DType::timedelta(unit()?).ok()?,
        _ => return None,
    };
    Some((dtype, order))
}
