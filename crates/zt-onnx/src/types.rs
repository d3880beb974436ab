//! `TensorProto.DataType`, and the field that holds each type where `raw_data` does not.

use zt_core::{DType, Error, Result};

pub(crate) const FLOAT: u64 = 1;
pub(crate) const INT64: u64 = 7;
pub(crate) const STRING: u64 = 8;

pub(crate) const FLOAT_DATA: u64 = 4;
const INT32_DATA: u64 = 5;
const STRING_DATA: u64 = 6;
const INT64_DATA: u64 = 7;
const DOUBLE_DATA: u64 = 10;
pub(crate) const UINT64_DATA: u64 = 11;

/// How the values of a field become bytes.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Float,
    Double,
    /// Varints, each cut to this many bytes.
    Integer(usize),
    Bool,
    /// Varints of six bits, four of which are packed into three bytes.
    SixBits,
    /// Strings, each padded to this many bytes.
    Text(usize),
}

impl Encoding {
    pub(crate) fn bits(self) -> u64 {
        match self {
            Self::Float => 32,
            Self::Double => 64,
            Self::Integer(width) | Self::Text(width) => 8 * width as u64,
            Self::Bool => 8,
            Self::SixBits => 6,
        }
    }
}

/// An element type, and how its values are stored one by one.
pub(crate) struct ElementType {
    pub(crate) dtype: DType,
    pub(crate) field: u64,
    pub(crate) encoding: Encoding,
}

impl ElementType {
    /// Strings have no width until the longest is known, and get that of one byte.
    pub(crate) fn from_code(code: u64) -> Result<Self> {
        let integers = |dtype: DType, field| (Encoding::Integer(dtype.size()), dtype, field);
        let small = |dtype| integers(dtype, INT32_DATA);
        let six_bits = |name| (Encoding::SixBits, DType::block(name, 4, 3), INT32_DATA);
        let (encoding, dtype, field) = match code {
            0 => return Err(Error::damaged("the tensor has no element type")),
            FLOAT => (Encoding::Float, DType::F32, FLOAT_DATA),
            2 => small(DType::U8),
            3 => small(DType::I8),
            4 => small(DType::U16),
            5 => small(DType::I16),
            6 => small(DType::I32),
            INT64 => integers(DType::I64, INT64_DATA),
            STRING => (Encoding::Text(1), DType::bytes(1), STRING_DATA),
            9 => (Encoding::Bool, DType::BOOL, INT32_DATA),
            10 => small(DType::F16),
            11 => (Encoding::Double, DType::F64, DOUBLE_DATA),
            12 => integers(DType::U32, UINT64_DATA),
            13 => integers(DType::U64, UINT64_DATA),
            14 => (Encoding::Float, DType::C64, FLOAT_DATA),
            15 => (Encoding::Double, DType::C128, DOUBLE_DATA),
            16 => small(DType::BF16),
            17 => small(DType::F8_E4M3FN),
            18 => small(DType::F8_E4M3FNUZ),
            19 => small(DType::F8_E5M2),
            20 => small(DType::F8_E5M2FNUZ),
            21 => small(DType::block("uint4", 2, 1)),
            22 => small(DType::block("int4", 2, 1)),
            23 => small(DType::block("float4_e2m1fn", 2, 1)),
            24 => small(DType::F8_E8M0FNU),
            25 => small(DType::block("uint2", 4, 1)),
            26 => small(DType::block("int2", 4, 1)),
            27 => six_bits("float6_e2m3fn"),
            28 => six_bits("float6_e3m2fn"),
            _ => return Err(Error::unsupported(format!("element type {code} is unknown"))),
        };
        Ok(Self { dtype, field, encoding })
    }
}
