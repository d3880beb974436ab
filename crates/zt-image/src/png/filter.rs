//! The filters that predict each byte from its neighbours (PNG, 9).

use std::hint::select_unpredictable;

use zt_core::{Error, Result};

const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
const PAETH: u8 = 4;

/// Restores `row` in place. `above` is the restored row before it.
pub(super) fn undo(kind: u8, pixel_len: usize, above: &[u8], row: &mut [u8]) -> Result<()> {
    match (kind, pixel_len) {
        (NONE, _) => {}
        (UP, _) => row.iter_mut().zip(above).for_each(|(byte, up)| *byte = byte.wrapping_add(*up)),
        (5.., _) => return Err(Error::damaged(format!("a row has the unknown filter {kind}"))),
        (_, 1) => undo_from_left::<1>(kind, above, row),
        (_, 2) => undo_from_left::<2>(kind, above, row),
        (_, 3) => undo_from_left::<3>(kind, above, row),
        (_, 4) => undo_from_left::<4>(kind, above, row),
        (_, 6) => undo_from_left::<6>(kind, above, row),
        _ => undo_from_left::<8>(kind, above, row),
    }
    Ok(())
}

/// Restores two rows of these `kinds` together if that is faster, and says whether it did.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(super) fn undo_two(
    kinds: [u8; 2],
    pixel_len: usize,
    above: &[u8],
    [row, below]: [&mut [u8]; 2],
) -> bool {
    #[cfg(target_arch = "x86_64")]
    if kinds == [PAETH; 2] && is_x86_feature_detected!("sse4.1") {
        let undo = match pixel_len {
            3 => super::paeth::undo_two::<3>,
            4 => super::paeth::undo_two::<4>,
            _ => return false,
        };
        #[allow(unsafe_code)]
        // SAFETY: the processor has SSE4.1.
        unsafe {
            undo(above, row, below);
        }
        return true;
    }
    false
}

fn undo_from_left<const N: usize>(kind: u8, above: &[u8], row: &mut [u8]) {
    match kind {
        SUB => restore::<N>(above, row, |left, _, _| left),
        AVERAGE => restore::<N>(above, row, |left, up, _| (left + up) >> 1),
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: the processor has SSE4.1.
        _ if N > 1 && is_x86_feature_detected!("sse4.1") => unsafe {
            super::paeth::undo::<N>(above, row)
        },
        _ => restore::<N>(above, row, paeth),
    }
}

#[inline(always)]
fn restore<const N: usize>(above: &[u8], row: &mut [u8], predict: impl Fn(i16, i16, i16) -> i16) {
    let (mut left, mut corner) = ([0; N], [0; N]);
    for (pixel, up) in row.as_chunks_mut::<N>().0.iter_mut().zip(above.as_chunks::<N>().0) {
        for index in 0..N {
            let up = i16::from(up[index]);
            pixel[index] = pixel[index].wrapping_add(predict(left[index], up, corner[index]) as u8);
            (left[index], corner[index]) = (pixel[index].into(), up);
        }
    }
}

/// The neighbour nearest to `left + up - corner`, with 9.4's ties. Ordering `left` and `up`
/// reduces the three distances to two comparisons with one threshold.
#[inline(always)]
fn paeth(left: i16, up: i16, corner: i16) -> i16 {
    let threshold = 3 * corner - up - left;
    let (low, high) = (left.min(up), left.max(up));
    select_unpredictable(
        threshold <= low,
        high,
        select_unpredictable(high <= threshold, low, corner),
    )
}

/// Writes a row as stored, without a filter.
pub(super) fn apply_none(row: &[u8], filtered: &mut [u8]) {
    filtered[0] = NONE;
    filtered[1..].copy_from_slice(row);
}

/// Writes the filter's number, then the row under it: the one that leaves the smallest sum of
/// absolute differences (12.7).
pub(super) fn apply_best(pixel_len: usize, above: &[u8], row: &[u8], filtered: &mut [u8]) {
    let apply = |kind: u8, residuals: &mut [u8]| match kind {
        NONE => residuals.copy_from_slice(row),
        SUB => subtract(pixel_len, above, row, residuals, |left, _, _| left),
        UP => subtract(pixel_len, above, row, residuals, |_, up, _| up),
        AVERAGE => subtract(pixel_len, above, row, residuals, |left, up, _| (left + up) >> 1),
        _ => subtract(pixel_len, above, row, residuals, paeth),
    };
    let mut best = (u64::MAX, NONE);
    for kind in NONE..=PAETH {
        apply(kind, &mut filtered[1..]);
        best = best.min((cost(&filtered[1..]), kind));
    }
    filtered[0] = best.1;
    if best.1 != PAETH {
        apply(best.1, &mut filtered[1..]);
    }
}

#[inline(always)]
fn subtract(
    pixel_len: usize,
    above: &[u8],
    row: &[u8],
    residuals: &mut [u8],
    predict: impl Fn(i16, i16, i16) -> i16,
) {
    for index in 0..pixel_len {
        residuals[index] = row[index].wrapping_sub(predict(0, above[index].into(), 0) as u8);
    }
    let neighbours = row.iter().zip(&above[pixel_len..]).zip(above);
    let bytes = residuals[pixel_len..].iter_mut().zip(&row[pixel_len..]);
    for ((residual, byte), ((&left, &up), &corner)) in bytes.zip(neighbours) {
        *residual = byte.wrapping_sub(predict(left.into(), up.into(), corner.into()) as u8);
    }
}

fn cost(residuals: &[u8]) -> u64 {
    // Short runs are summed in 16 bits, which vectorises well.
    let run =
        |run: &[u8]| run.iter().map(|&byte| u16::from((byte as i8).unsigned_abs())).sum::<u16>();
    residuals.chunks(256).map(run).map(u64::from).sum()
}

#[test]
fn paeth_is_undone_for_pixels_of_every_length() -> Result<()> {
    for (pixel_len, width) in
        [1, 2, 3, 4, 6, 8].into_iter().flat_map(|n| [(n, 1), (n, 5), (n, 9000)])
    {
        // Few levels make ties.
        let noise = |seed: usize, mask: u8| -> Vec<u8> {
            let byte = |at: usize| ((at + seed).pow(2).wrapping_mul(40_503) >> 7) as u8 & mask;
            (0..pixel_len * width).map(byte).collect()
        };
        for mask in [0x07, 0xFF] {
            let (above, row, mut stored) = (noise(1, mask), noise(777, mask), noise(0, 0));
            subtract(pixel_len, &above, &row, &mut stored, paeth);
            let (below, mut stored_below) = (noise(55, mask), noise(0, 0));
            subtract(pixel_len, &row, &below, &mut stored_below, paeth);
            let mut together = stored.clone();
            if undo_two([PAETH; 2], pixel_len, &above, [&mut together, &mut stored_below]) {
                assert!(together == row && stored_below == below);
            }
            undo(PAETH, pixel_len, &above, &mut stored)?;
            assert!(stored == row);
        }
    }
    Ok(())
}
