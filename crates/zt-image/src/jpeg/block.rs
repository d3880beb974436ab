//! A block of 8 by 8 coefficients, and the order in which they are coded.

/// Quantized coefficients, row by row.
pub(super) type Block = [i16; 64];

/// Where in a block each coefficient of a scan goes (figure A.6).
pub(super) const ZIGZAG: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20,
    13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59,
    52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

/// The place in a block of the coefficient at `position` in a scan. The remainders spare checks of
/// bounds.
#[inline(always)]
pub(super) fn place(position: usize) -> usize {
    usize::from(ZIGZAG[position % 64]) % 64
}
