//! Storage types, and the logical types that give them a meaning (v2 §4 and Appendix A).

use zt_core::{DType, Error, Kind, Result};

use crate::version::Version;

pub(crate) const F4: DType = DType::block("float4_e2m1fn", 2, 1);

static STORAGE: [(&str, DType); 12] = [
    ("f32", DType::F32),
    ("bf16", DType::BF16),
    ("f16", DType::F16),
    ("f64", DType::F64),
    ("i8", DType::I8),
    ("i16", DType::I16),
    ("i32", DType::I32),
    ("i64", DType::I64),
    ("u8", DType::U8),
    ("u16", DType::U16),
    ("u32", DType::U32),
    ("u64", DType::U64),
];

/// Each logical type, with the storage type that it requires.
static LOGICAL: [(&str, &str, DType); 9] = [
    ("bool", "u8", DType::BOOL),
    ("f8_e4m3fn", "u8", DType::F8_E4M3FN),
    ("f8_e5m2", "u8", DType::F8_E5M2),
    ("f8_e4m3fnuz", "u8", DType::F8_E4M3FNUZ),
    ("f8_e5m2fnuz", "u8", DType::F8_E5M2FNUZ),
    ("f8_e8m0", "u8", DType::F8_E8M0FNU),
    ("f4_e2m1", "u8", F4),
    ("complex64", "f32", DType::C64),
    ("complex128", "f64", DType::C128),
];

/// The quantized types that the layouts `gguf.<type>/1` name.
const GGML_BLOCKS: [&str; 27] = [
    "q1_0", "q2_0", "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q8_1", "q2_k", "q3_k", "q4_k", "q5_k",
    "q6_k", "q8_k", "iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s", "iq4_nl",
    "iq4_xs", "tq1_0", "tq2_0", "mxfp4", "nvfp4",
];

pub(crate) fn ggml_block(name: &str) -> Option<&'static str> {
    GGML_BLOCKS.into_iter().find(|known| *known == name)
}

pub(crate) fn storage(name: &str) -> Option<DType> {
    STORAGE.iter().find(|(known, _)| *known == name).map(|(_, dtype)| dtype.clone())
}

fn unknown(name: &str) -> Error {
    Error::unsupported(format!("the type {name:?} is not one that zt knows"))
}

/// The outer error breaks the format; the inner is a logical type that is merely unknown (§4.2).
pub(crate) fn parse_v2(stored: &str, logical: Option<&str>) -> Result<Result<DType>> {
    let plain = storage(stored)
        .ok_or_else(|| Error::damaged(format!("{stored:?} is not a storage type")))?;
    let Some(logical) = logical else { return Ok(Ok(plain)) };
    match LOGICAL.iter().find(|(known, ..)| *known == logical) {
        Some((_, required, dtype)) if *required == stored => Ok(Ok(dtype.clone())),
        Some((_, required, _)) => {
            Err(Error::damaged(format!("{logical} must be stored as {required}, not {stored}")))
        }
        None => Ok(Err(unknown(logical))),
    }
}

/// Before 1.2 there are no logical types, and before 1.1 types go by NumPy's names.
pub(crate) fn parse_old(stored: &str, logical: Option<&str>) -> Result<DType> {
    match (stored, logical) {
        (_, Some(logical)) if logical != stored => parse_v2(stored, Some(logical))?,
        ("f8_e4m3", _) => Ok(DType::F8_E4M3FN),
        ("f8_e5m2", _) => Ok(DType::F8_E5M2),
        _ => storage(stored).or_else(|| DType::from_name(stored)).ok_or_else(|| unknown(stored)),
    }
}

/// The storage type and logical type to write for `dtype`.
pub(crate) fn names(
    dtype: &DType,
    version: Version,
) -> Result<(&'static str, Option<&'static str>)> {
    let is_old = version == Version::V1_2;
    if let Some((stored, _)) = STORAGE.iter().find(|(_, known)| known == dtype) {
        return Ok((stored, None));
    }
    let way_out = match LOGICAL.iter().find(|(.., known)| known == dtype) {
        Some(_) if is_old && *dtype == DType::BOOL => return Ok(("bool", None)),
        Some(_) if is_old && [F4, DType::F8_E8M0FNU].contains(dtype) => "write version 2 instead",
        Some((logical, stored, _)) => return Ok((stored, Some(logical))),
        None if ggml_block(&dtype.to_string()).is_some() => "write version 2 instead",
        None if dtype.to_string().starts_with("float6") => "write .safetensors instead",
        None if dtype.kind() == Kind::Block || *dtype == DType::C32 => {
            "no format that zt writes can, so leave the entry out"
        }
        None => "write .npz instead",
    };
    let container = if is_old { ".zt 1.2" } else { ".zt" };
    Err(Error::unsupported(format!("{container} cannot hold {dtype}; {way_out}")))
}
