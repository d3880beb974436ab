//! ggml's element types.

use zt_core::DType;

pub(crate) const Q8_1: DType = DType::block("q8_1", 32, 36);

/// `q8_1` with 32-bit scales, as ggml once had it and the `gguf` Python package still writes it.
pub(crate) const WIDE_Q8_1: DType = DType::block("q8_1", 32, 40);

/// The type that `ggml_type` numbers `code`. The gaps are types that ggml has withdrawn.
pub(crate) fn dtype(code: u32) -> Option<DType> {
    Some(match code {
        0 => DType::F32,
        1 => DType::F16,
        2 => DType::block("q4_0", 32, 18),
        3 => DType::block("q4_1", 32, 20),
        6 => DType::block("q5_0", 32, 22),
        7 => DType::block("q5_1", 32, 24),
        8 => DType::block("q8_0", 32, 34),
        9 => Q8_1,
        10 => DType::block("q2_k", 256, 84),
        11 => DType::block("q3_k", 256, 110),
        12 => DType::block("q4_k", 256, 144),
        13 => DType::block("q5_k", 256, 176),
        14 => DType::block("q6_k", 256, 210),
        15 => DType::block("q8_k", 256, 292),
        16 => DType::block("iq2_xxs", 256, 66),
        17 => DType::block("iq2_xs", 256, 74),
        18 => DType::block("iq3_xxs", 256, 98),
        19 => DType::block("iq1_s", 256, 50),
        20 => DType::block("iq4_nl", 32, 18),
        21 => DType::block("iq3_s", 256, 110),
        22 => DType::block("iq2_s", 256, 82),
        23 => DType::block("iq4_xs", 256, 136),
        24 => DType::I8,
        25 => DType::I16,
        26 => DType::I32,
        27 => DType::I64,
        28 => DType::F64,
        29 => DType::block("iq1_m", 256, 56),
        30 => DType::BF16,
        34 => DType::block("tq1_0", 256, 54),
        35 => DType::block("tq2_0", 256, 66),
        39 => DType::block("mxfp4", 32, 17),
        40 => DType::block("nvfp4", 64, 36),
        41 => DType::block("q1_0", 128, 18),
        42 => DType::block("q2_0", 64, 18),
        _ => return None,
    })
}
