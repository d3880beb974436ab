//! The little-endian fields of a block.
//!
//! Every offset is a constant once these are inlined, so no bounds check is left.

use half::f16;

#[inline(always)]
pub(crate) fn array<const N: usize>(block: &[u8], offset: usize) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&block[offset..offset + N]);
    bytes
}

#[inline(always)]
pub(crate) fn word(block: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes(array(block, offset))
}

#[inline(always)]
pub(crate) fn long_word(block: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(array(block, offset))
}

#[inline(always)]
pub(crate) fn half(block: &[u8], offset: usize) -> f32 {
    f16::from_bits(word(block, offset)).to_f32()
}

/// Nibble `index`, counting the low one of each byte first.
#[inline(always)]
pub(crate) fn nibble(bytes: &[u8], index: usize) -> u8 {
    bytes[index / 2] >> (index % 2 * 4) & 15
}

/// Writes what `value` makes of each byte. ggml keeps neighbouring elements in neighbouring bytes,
/// at one shift, so that such a loop is vector code.
#[inline(always)]
pub(crate) fn spread(bytes: &[u8], values: &mut [f32], value: impl Fn(u8) -> f32) {
    for (slot, &byte) in values.iter_mut().zip(bytes) {
        *slot = value(byte);
    }
}

/// The low nibbles of `bytes` are the first half of `values`, and the high ones the second.
#[inline(always)]
pub(crate) fn spread_nibbles(bytes: &[u8], values: &mut [f32], value: impl Fn(u8) -> f32) {
    let (low, high) = values.split_at_mut(bytes.len());
    spread(bytes, low, |byte| value(byte & 15));
    spread(bytes, high, |byte| value(byte >> 4));
}
