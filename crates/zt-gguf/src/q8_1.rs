//! Tells the two layouts of `q8_1` apart, which share one type code.

use zt_core::{DType, Result, Source, f16};

use crate::types::{Q8_1, WIDE_Q8_1};

/// How much of the padding is looked at.
const MAX_SEARCHED: u64 = 4096;

/// The layout of a tensor of `shape`, given its `room`: the bytes up to the next tensor.
pub(crate) fn choose(shape: &[usize], room: &Source, alignment: u64) -> Result<DType> {
    let (Ok(narrow), Ok(wide)) = (Q8_1.byte_len(shape), WIDE_Q8_1.byte_len(shape)) else {
        return Ok(Q8_1);
    };
    let (narrow, wide) = (narrow as u64, wide as u64);
    let fills = |len: u64| len <= room.size() && room.size() <= len.next_multiple_of(alignment);
    let is_wide = match (fills(narrow), fills(wide)) {
        // In a few blocks the difference is less than the padding, which writers leave as zeros.
        (true, true) if wide > 0 => {
            let padding = room.bytes(narrow, (wide - narrow).min(MAX_SEARCHED))?;
            let first = room.bytes(0, WIDE_Q8_1.size() as u64)?;
            padding.iter().any(|&byte| byte != 0) || (adds_up(&first, 4) && !adds_up(&first, 2))
        }
        (fills_narrow, fills_wide) => fills_wide && !fills_narrow,
    };
    Ok(if is_wide { WIDE_Q8_1 } else { Q8_1 })
}

/// Whether a block with floats of `width` bytes has, as it must, its scale times the sum of its
/// codes in the second of them.
fn adds_up(block: &[u8], width: usize) -> bool {
    let float = |at: usize| match block[at * width..][..width] {
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]),
        [a, b, ..] => f16::from_le_bytes([a, b]).to_f32(),
        _ => f32::NAN,
    };
    let codes = &block[2 * width..][..Q8_1.block_len()];
    let sum = float(0) * codes.iter().map(|code| f32::from(code.cast_signed())).sum::<f32>();
    (float(1) - sum).abs() <= sum.abs() / 100.0
}
