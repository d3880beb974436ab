//! The header's names for element types.

use zt_core::{DType, Error, Kind, Result};

static NAMES: [(&str, DType); 22] = [
    ("F32", DType::F32),
    ("BF16", DType::BF16),
    ("F16", DType::F16),
    ("F64", DType::F64),
    ("BOOL", DType::BOOL),
    ("I8", DType::I8),
    ("I16", DType::I16),
    ("I32", DType::I32),
    ("I64", DType::I64),
    ("U8", DType::U8),
    ("U16", DType::U16),
    ("U32", DType::U32),
    ("U64", DType::U64),
    ("C64", DType::C64),
    ("F8_E4M3", DType::F8_E4M3FN),
    ("F8_E4M3FNUZ", DType::F8_E4M3FNUZ),
    ("F8_E5M2", DType::F8_E5M2),
    ("F8_E5M2FNUZ", DType::F8_E5M2FNUZ),
    ("F8_E8M0", DType::F8_E8M0FNU),
    ("F4", DType::block("float4_e2m1fn", 2, 1)),
    ("F6_E2M3", DType::block("float6_e2m3fn", 4, 3)),
    ("F6_E3M2", DType::block("float6_e3m2fn", 4, 3)),
];

/// The fewest elements in one of ggml's quantized blocks, which .zt holds.
const MIN_GGML_BLOCK_LEN: usize = 32;

pub(crate) fn parse(name: &str) -> Result<DType> {
    let found = NAMES.iter().find(|(known, _)| *known == name);
    found
        .map(|(_, dtype)| dtype.clone())
        .ok_or_else(|| Error::unsupported(format!("the dtype {name:?} is not one that zt knows")))
}

pub(crate) fn name(dtype: &DType) -> Result<&'static str> {
    let found = NAMES.iter().find(|(_, known)| known == dtype);
    found.map(|(name, _)| *name).ok_or_else(|| {
        let way_out = match dtype.kind() {
            _ if *dtype == DType::C128 => "write .zt or .npz instead",
            _ if dtype.block_len() >= MIN_GGML_BLOCK_LEN => {
                "dequantize it with dtype (--dtype), or write .zt instead"
            }
            kind if kind == Kind::Block || *dtype == DType::C32 => {
                "no format that zt writes can, so leave the entry out"
            }
            _ => "write .npz instead",
        };
        Error::unsupported(format!("safetensors cannot hold {dtype}; {way_out}"))
    })
}
