//! What MP3 and AAC code alike: Huffman codes with signs after them, and their quantiser.

mod reader;
mod table;

pub(crate) use self::reader::{PADDING, Reader};
pub(crate) use self::table::{Code, Table};

/// The magnitude that a quantised value stands for: its power of 4/3.
pub(crate) fn power(value: usize) -> f32 {
    (value as f64 * (value as f64).cbrt()) as f32
}

/// Two to the power of a quarter of `quarters`, which lies within 500 of zero.
#[inline(always)]
pub(crate) fn quarter_power(quarters: i32) -> f32 {
    const ROOTS: [f32; 4] = [1.0, 1.189_207_1, std::f32::consts::SQRT_2, 1.681_792_9];
    ROOTS[(quarters & 3) as usize] * f32::from_bits(((127 + (quarters >> 2)) as u32) << 23)
}
