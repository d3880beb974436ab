//! The types that frames are decoded to.

/// What a frame can be decoded to: the stored integers, or floats at a full scale of 1.0.
pub(super) trait Sample: rusty_flac::Sample {
    fn from_32_bits(value: i32) -> Self;
}

impl Sample for i32 {
    fn from_32_bits(value: i32) -> Self {
        value
    }
}

impl Sample for f32 {
    fn from_32_bits(value: i32) -> Self {
        value as f32 / -(i32::MIN as f32)
    }
}
