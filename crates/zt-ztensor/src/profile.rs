//! The rules that each layout sets for an object's parts, types and sizes (v2 §5, and its profiles).

use zt_core::{DType, Error, Kind, Result, Value};

use crate::container::Generation;
use crate::dtype;
use crate::object::{DATA, DENSE, Object, Part, SPARSE_COO, SPARSE_CSR, byte_size};

pub(crate) const BLOCK_LEN: &str = "elems_per_block";
pub(crate) const BLOCK_SIZE: &str = "block_bytes";

/// Checks what the manifest alone can show. An unknown layout has no rules.
pub(crate) fn check(object: &Object, generation: Generation) -> Result<()> {
    let count = object.count()?;
    require(!object.parts.is_empty(), "an object must have a part")?;
    match &*object.layout {
        DENSE => check_size(exactly(object, [DATA])?[0], count),
        SPARSE_CSR => check_csr(object, generation),
        SPARSE_COO => check_coo(object, generation),
        "quantized_group" => object.part("packed_weight").and(object.part("scales")).map(drop),
        "zt.quant_group/1" => check_quantized_group(object, count),
        "zt.mx/1" => check_microscaling(object, count),
        layout if ggml_type(layout).is_some() => check_ggml(object, count),
        _ => Ok(()),
    }
}

fn ggml_type(layout: &str) -> Option<&str> {
    layout.strip_prefix("gguf.")?.strip_suffix("/1")
}

/// The block type of an object whose layout is one of ggml's.
pub(crate) fn block_dtype(object: &Object) -> Option<DType> {
    let name = dtype::ggml_block(ggml_type(&object.layout)?)?;
    let number = |key| object.attributes.get(key)?.as_int();
    Some(DType::block(name, number(BLOCK_LEN)?, number(BLOCK_SIZE)?))
}

pub(crate) fn is_index(layout: &str, part: &str) -> bool {
    matches!((layout, part), (SPARSE_CSR, "indices" | "indptr") | (SPARSE_COO, "coords"))
}

fn require(holds: bool, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(rule)) }
}

fn exactly<'a, const N: usize>(object: &'a Object, names: [&str; N]) -> Result<[&'a Part; N]> {
    let parts: Vec<&Part> = names.iter().filter_map(|name| object.part(name).ok()).collect();
    let parts = parts.try_into().ok().filter(|_| object.parts.len() == N);
    parts.ok_or_else(|| {
        Error::damaged(format!(
            "the layout {:?} has exactly the parts {}",
            object.layout,
            names.join(", ")
        ))
    })
}

fn has_type(part: &Part, is_allowed: impl FnOnce(&DType) -> bool) -> bool {
    part.dtype.as_ref().is_ok_and(is_allowed)
}

fn is_integer(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Int | Kind::Uint)
}

/// A part of unknown type has no size to check.
fn check_size(part: &Part, count: u64) -> Result<()> {
    match &part.dtype {
        Ok(dtype) if byte_size(dtype, count) != u128::from(part.size) => {
            Err(Error::damaged(format!(
                "the part {:?} has {} bytes, but {count} elements of {dtype} take {}",
                part.name,
                part.size,
                byte_size(dtype, count)
            )))
        }
        _ => Ok(()),
    }
}

/// The attribute at `path`, whose steps are joined by dots, as `read` understands it.
fn parameter<'a, T>(object: &'a Object, path: &str, read: fn(&'a Value) -> Option<T>) -> Result<T> {
    let mut keys = path.split('.');
    let first = keys.next().and_then(|key| object.attributes.get(key));
    let found = keys.fold(first, |value, key| match value {
        Some(Value::Map(map)) => map.get(key),
        _ => None,
    });
    found
        .and_then(read)
        .ok_or_else(|| Error::damaged(format!("the attribute `{path}` is missing or malformed")))
}

/// The number of indices in `part`. Version 1.1 allows any type of integer.
fn index_count(part: &Part, generation: Generation) -> Result<u64> {
    let dtype = part.dtype.as_ref().ok().filter(|dtype| match generation {
        Generation::V2 => [DType::U32, DType::U64].contains(dtype),
        _ => is_integer(dtype),
    });
    let dtype = dtype.ok_or_else(|| Error::damaged("sparse indices must be u32 or u64"))?;
    let count = part.size / dtype.size() as u64;
    check_size(part, count).map(|()| count)
}

fn check_csr(object: &Object, generation: Generation) -> Result<()> {
    let [values, indices, indptr] = exactly(object, ["values", "indices", "indptr"])?;
    let [rows, _] = object.shape[..] else {
        return Err(Error::damaged("a CSR matrix must have two axes"));
    };
    let pointers = index_count(indptr, generation)?;
    require(pointers.checked_sub(1) == Some(rows), "`indptr` must be one longer than the rows")?;
    require(
        generation != Generation::V2 || indices.dtype.as_ref().ok() == indptr.dtype.as_ref().ok(),
        "`indptr` and `indices` must have the same type",
    )?;
    check_size(values, index_count(indices, generation)?)
}

fn check_coo(object: &Object, generation: Generation) -> Result<()> {
    let [values, coords] = exactly(object, ["values", "coords"])?;
    let (count, axes) = (index_count(coords, generation)?, object.shape.len() as u64);
    require(axes > 0 && count.is_multiple_of(axes), "`coords` must have a row for each axis")?;
    check_size(values, count / axes)
}

fn axis_len(object: &Object, axis: usize) -> Result<u64> {
    object
        .shape
        .get(axis)
        .copied()
        .ok_or_else(|| Error::damaged("`axis` is not one of the shape's"))
}

fn check_quantized_group(object: &Object, count: u64) -> Result<()> {
    let number = |path| parameter(object, path, Value::as_int::<u64>);
    let text = |path| parameter(object, path, Value::as_str);
    let (data, scales) = (object.part(DATA)?, object.part("scales")?);

    let word = dtype::storage(text("packing.word")?).filter(|word| word.kind() == Kind::Uint);
    let word = word.map_or(0, |word| word.size());
    let (bits, per_word) = (number("bits")?, number("packing.per_word")?);
    require(
        has_type(data, |dtype| is_integer(dtype) && dtype.size() == word)
            && matches!(bits, 2..=6 | 8)
            && per_word.checked_mul(bits) == Some(8 * word as u64)
            && matches!(text("packing.order")?, "lsb_first" | "msb_first"),
        "`packing` does not fit `bits` and the type of `data`",
    )?;
    check_size(data, count / per_word)?;

    let along = axis_len(object, parameter(object, "axis", Value::as_int)?)?;
    let group_size = number("group_size")?.max(1);
    require(along.is_multiple_of(group_size), "`group_size` must divide the length of `axis`")?;
    let groups = count / group_size;
    let is_scale = match text("scale_form")? {
        "f32_factors" | "f16_factors" => has_type(scales, |dtype| dtype.kind() == Kind::Float),
        "e8m0_exponent" => has_type(scales, |dtype| *dtype == DType::F8_E8M0FNU),
        _ => false,
    };
    require(is_scale, "`scale_form` does not fit the type of `scales`")?;

    // For a `group_size` of 0 the profile's formula gives a scale for each element, and its prose
    // one for each channel, so the sizes of scales and zeros are left unchecked.
    let is_per_channel = number("group_size")? == 0;
    let check_groups = |part, count| if is_per_channel { Ok(()) } else { check_size(part, count) };
    check_groups(scales, groups)?;
    match text("zero_point.form")? {
        "none" => exactly(object, [DATA, "scales"]).map(drop),
        "implied" => {
            parameter(object, "zero_point.value", Value::as_int::<i128>)?;
            exactly(object, [DATA, "scales"]).map(drop)
        }
        "tensor" => {
            let [.., zeros] = exactly(object, [DATA, "scales", "zeros"])?;
            match text("zero_point.packing")? {
                "plain" => check_groups(zeros, groups),
                "same_as_data" => require(
                    is_per_channel || groups / per_word * word as u64 == zeros.size,
                    "`zeros` must hold one packed code for each group",
                ),
                other => Err(Error::damaged(format!("{other:?} is no packing of zero points"))),
            }
        }
        other => Err(Error::damaged(format!("{other:?} is no form of zero point"))),
    }
}

fn check_microscaling(object: &Object, count: u64) -> Result<()> {
    let [data, scales] = exactly(object, [DATA, "scales"])?;
    let axis = match object.attributes.get("axis") {
        Some(_) => parameter(object, "axis", Value::as_int)?,
        None => object.shape.len().saturating_sub(1),
    };
    let block_size: u64 = parameter(object, "block_size", Value::as_int)?;
    require(
        block_size >= 2 && axis_len(object, axis)?.is_multiple_of(block_size),
        "`block_size` must be at least 2 and divide the length of `axis`",
    )?;
    require(has_type(scales, |dtype| *dtype == DType::F8_E8M0FNU), "`scales` must be f8_e8m0")?;
    check_size(data, count).and(check_size(scales, count / block_size))
}

fn check_ggml(object: &Object, count: u64) -> Result<()> {
    let [data] = exactly(object, [DATA])?;
    let len: u64 = parameter(object, BLOCK_LEN, Value::as_int)?;
    let size: u64 = parameter(object, BLOCK_SIZE, Value::as_int)?;
    require(has_type(data, |dtype| *dtype == DType::U8), "quantized blocks must be stored as u8")?;
    require(
        len > 0
            && size > 0
            && count.is_multiple_of(len)
            && (count / len).checked_mul(size) == Some(data.size),
        "the blocks do not fit the shape and the size of `data`",
    )
}
