//! The `datatype` codes of nifti1.h.

use zt_core::{DType, Error, Field, Result};

const NUMBERS: [(i64, DType); 12] = [
    (2, DType::U8),
    (4, DType::I16),
    (8, DType::I32),
    (16, DType::F32),
    (32, DType::C64),
    (64, DType::F64),
    (256, DType::I8),
    (512, DType::U16),
    (768, DType::U32),
    (1024, DType::I64),
    (1280, DType::U64),
    (1792, DType::C128),
];

/// The codes of colour voxels, and how many channels each has.
const COLORS: [(i64, usize); 2] = [(128, 3), (2304, 4)];

/// A colour voxel, as the record that nibabel makes of it.
pub(crate) fn color(channels: usize) -> Result<DType> {
    let names = ["R", "G", "B", "A"].into_iter().zip(0..channels);
    DType::record(names.map(|(name, at)| Field::new(name, DType::U8, at)).collect(), channels)
}

pub(crate) fn dtype(code: i64) -> Result<DType> {
    if let Some((_, channels)) = COLORS.into_iter().find(|(known, _)| *known == code) {
        return color(channels);
    }
    let found = NUMBERS.into_iter().find_map(|(known, dtype)| (known == code).then_some(dtype));
    found.ok_or_else(|| match code {
        1 => Error::unsupported("voxels of one bit are not read"),
        1536 | 2048 => Error::unsupported("voxels of 128-bit floats are not read"),
        _ => Error::damaged(format!("{code} is not a datatype")),
    })
}

pub(crate) fn code(wanted: &DType) -> Result<i64> {
    let mut codes = NUMBERS.map(|(code, _)| code).into_iter().chain(COLORS.map(|(code, _)| code));
    codes.find(|&code| dtype(code).is_ok_and(|known| known == *wanted)).ok_or_else(|| {
        Error::unsupported(format!("NIfTI cannot hold {wanted}; cast it with dtype"))
    })
}
