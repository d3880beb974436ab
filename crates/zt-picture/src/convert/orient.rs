//! Turns and mirrors a frame.

use super::view::View;
use crate::picture::Picture;

/// The side of the squares in which pixels are moved, so that a transposition stays in the cache.
const TILE: usize = 64;

pub(super) fn turn_upright(from: &Picture, source: View<'_>, target: &mut [u8]) {
    // Constant lengths turn each copy into a move or two.
    match from.pixel_len() {
        1 => turn(from, 1, source, target),
        3 => turn(from, 3, source, target),
        4 => turn(from, 4, source, target),
        len => turn(from, len, source, target),
    }
}

#[inline(always)]
fn turn(from: &Picture, pixel_len: usize, source: View<'_>, target: &mut [u8]) {
    let &Picture { height, width, orientation, .. } = from;
    let (row_step, column_step) = if orientation.transposes() { (1, height) } else { (width, 1) };
    for top in (0..height).step_by(TILE) {
        for left in (0..width).step_by(TILE) {
            for y in top..height.min(top + TILE) {
                let row = if orientation.reverses_rows() { height - 1 - y } else { y };
                let source = source.row(y);
                for x in left..width.min(left + TILE) {
                    let column = if orientation.reverses_columns() { width - 1 - x } else { x };
                    target[(row * row_step + column * column_step) * pixel_len..][..pixel_len]
                        .copy_from_slice(&source[x * pixel_len..][..pixel_len]);
                }
            }
        }
    }
}
