//! Resizing: one axis, then the other, rounding after each pass as Pillow does.

use zt_core::{Context, DType, Result};

use super::kernel::{Kernel, Pass};
use super::scratch::Scratch;
use super::view::View;
use super::{fixed, weigh};
use crate::picture::Picture;
use crate::transform::Filter;

/// Fills `target`, which `to` describes, from `source`, which holds the reach of the kernels.
pub(super) fn resize(
    source: View<'_>,
    [down, across]: &[Kernel; 2],
    to: &Picture,
    target: &mut [u8],
    context: &Context,
) -> Result<()> {
    if down.filter == Filter::Nearest {
        nearest(source, &down.nearest(), &across.nearest(), target);
        return Ok(());
    }
    // The order shows in the rounding, so it is Pillow's: the height first if it shrinks much more.
    let shrinkage = |kernel: &Kernel| kernel.from as i128 - kernel.to as i128;
    let (first, second, height, width) = if shrinkage(down) > (2 * shrinkage(across)).max(0) {
        (Pass::Down(down), Pass::Across(across), to.height, source.region.width)
    } else {
        (Pass::Across(across), Pass::Down(down), source.region.height, to.width)
    };
    let between = Picture { height, width, ..to.clone() };
    let mut halfway = Scratch::dirty(between.byte_len()?, context)?;
    let channels = to.model.channels();
    if to.dtype != DType::U8 || channels > fixed::MAX_CHANNELS {
        return weigh::resize(source, [first, second], &between, &mut halfway, target, context);
    }
    if !to.model.has_alpha() {
        fixed::pass(source, first, &mut halfway, context)?;
        return fixed::pass(View::whole(&between, &halfway), second, target, context);
    }
    let from = Picture { height: source.region.height, width: source.region.width, ..to.clone() };
    let mut weighed = context.allocate(from.byte_len()?)?;
    source.copy_to(&mut weighed, from.width, (0, 0));
    fixed::premultiply(&mut weighed, channels);
    fixed::pass(View::whole(&from, &weighed), first, &mut halfway, context)?;
    fixed::pass(View::whole(&between, &halfway), second, target, context)?;
    fixed::unpremultiply(target, channels);
    Ok(())
}

fn nearest(source: View<'_>, rows: &[usize], columns: &[usize], target: &mut [u8]) {
    #[inline(always)]
    fn pick(source: &[u8], columns: &[usize], pixel_len: usize, target: &mut [u8]) {
        for (pixel, x) in target.chunks_exact_mut(pixel_len).zip(columns) {
            pixel.copy_from_slice(&source[x * pixel_len..][..pixel_len]);
        }
    }
    for (row, &y) in target.chunks_exact_mut(columns.len() * source.pixel_len).zip(rows) {
        // Constant lengths turn each copy into a move or two.
        match source.pixel_len {
            1 => pick(source.row(y), columns, 1, row),
            3 => pick(source.row(y), columns, 3, row),
            len => pick(source.row(y), columns, len, row),
        }
    }
}
