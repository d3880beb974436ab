//! The globals by which a pickle names element types.

use zt_core::{DType, Error, Result};

/// torch counts these in pairs, as `float4_e2m1fn_x2`.
const F4: DType = DType::block("float4_e2m1fn", 2, 1);

fn unknown(name: &str) -> Error {
    Error::unsupported(format!("{name:?} is not a type that zt reads"))
}

/// The type of a storage class such as `torch.FloatStorage`. A quantized one gives its integers.
pub(crate) fn of_storage(class: &str) -> Result<DType> {
    let name = class.rsplit('.').next().filter(|_| class.starts_with("torch."));
    Ok(match name.and_then(|name| name.strip_suffix("Storage")) {
        Some("Float") => DType::F32,
        Some("Double") => DType::F64,
        Some("Half") => DType::F16,
        Some("BFloat16") => DType::BF16,
        Some("Long") => DType::I64,
        Some("Int" | "QInt32") => DType::I32,
        Some("Short") => DType::I16,
        Some("Char" | "QInt8") => DType::I8,
        Some("Byte" | "Untyped" | "_Untyped" | "QUInt8") => DType::U8,
        Some("Bool") => DType::BOOL,
        Some("ComplexFloat") => DType::C64,
        Some("ComplexDouble") => DType::C128,
        Some("QUInt4x2") => DType::block("uint4", 2, 1),
        Some("QUInt2x4") => DType::block("uint2", 4, 1),
        _ => return Err(unknown(class)),
    })
}

/// The type of a constant such as `torch.uint16`.
pub(crate) fn of_constant(constant: &str) -> Result<DType> {
    match constant.strip_prefix("torch.") {
        Some("float4_e2m1fn_x2") => Ok(F4),
        name => name.and_then(DType::from_name).ok_or_else(|| unknown(constant)),
    }
}
