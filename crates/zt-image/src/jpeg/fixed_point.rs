//! libjpeg's integers for the inverse DCT (A.3.3) and for JFIF's colours. T.81 fixes neither, so
//! only these very numbers and roundings give the pixels that other readers give.

/// The weight of each frequency in the first half of `N` samples, in units of 2^-13 * N / 8. The
/// second half mirrors them, with the odd frequencies negated.
pub(super) const fn weights<const N: usize>() -> &'static [[i32; 8]] {
    match N {
        8 => &[
            [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
            [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
            [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
            [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
        ],
        4 => &[
            [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
            [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
        ],
        _ => &[[32768, 29692, 0, -10426, 0, 6967, 0, -5906]],
    }
}

/// How many bits are rounded off after the columns and after the rows.
pub(super) const fn shifts<const N: usize>(precision: u32) -> (u32, u32) {
    let unit = 16 - N.ilog2();
    let kept = if precision == 8 { 2 } else { 1 };
    (unit - kept, unit + kept + 3)
}

/// 1.402 - 1, -0.34414, 1 - 0.71414 and 1.772 - 2, times 2^16.
pub(super) const RED_CR: i32 = 26345;
pub(super) const GREEN_CB: i32 = -22554;
pub(super) const GREEN_CR: i32 = 18734;
pub(super) const BLUE_CB: i32 = -14942;

/// The pixels that vector code converts at a time.
pub(super) const MIN_VECTOR_WIDTH: usize = 32;

/// A row of Cb and of Cr at half the width, ready to be interpolated across.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
pub(super) struct HalvedChroma<'a> {
    /// Four times each sample, with the first and the last repeated beyond the ends.
    pub(super) sums: [&'a [u16]; 2],
    /// What is added before the division by 16, in even and in odd columns.
    pub(super) roundings: [u16; 2],
}

/// How many samples vector code may read beyond the end of a row.
pub(super) const ROW_SLACK: usize = 64;

/// As [`HalvedChroma`], before the rows are weighed.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(super) struct ChromaRows<'a> {
    /// Of Cb and of Cr, the nearest row and the next nearest.
    pub(super) rows: [[&'a [u8]; 2]; 2],
    pub(super) width: usize,
    pub(super) roundings: [u16; 2],
}
