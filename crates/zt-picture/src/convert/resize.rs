//! Resizing: one axis, then the other, rounding after each pass as Pillow does.

use std::ops::Range;

use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use zt_core::{Context, DType, Error, Result};

use super::kernel::Kernel;
use super::view::View;
use super::weigh::{self, Pass};
use crate::picture::Picture;
use crate::transform::Filter;

/// The most that the vectorised filter shrinks by: its 16-bit weights grow coarse beyond.
const MAX_VECTOR_SHRINK: f64 = 65.0;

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
    let mut halfway = context.allocate(between.byte_len()?)?;
    let is_gentle = down.scale().max(across.scale()) < MAX_VECTOR_SHRINK;
    let vector_pass = match (&to.dtype, to.model.channels()) {
        (&DType::U8, 1) if is_gentle => vector_pass::<U8>,
        (&DType::U8, 3) if is_gentle => vector_pass::<U8x3>,
        // Dividing by a small alpha magnifies any difference, so these need Pillow's arithmetic.
        _ => return weigh::resize(source, [first, second], &between, &mut halfway, target),
    };
    vector_pass(source, first, &between, &mut halfway)?;
    vector_pass(View::whole(&between, &halfway), second, to, target)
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

fn vector_pass<P: PixelTrait>(
    source: View<'_>,
    pass: Pass<'_>,
    to: &Picture,
    target: &mut [u8],
) -> Result<()> {
    let side = |len: usize| u32::try_from(len).map_err(Error::unsupported);
    let region = source.region;
    let frame = TypedImageRef::<P>::from_buffer(
        side(source.stride)?,
        side(region.rows().end)?,
        source.frame,
    )
    .map_err(Error::invalid)?;
    let (left, top) = (side(region.left)?, side(region.top)?);
    let source =
        TypedCroppedImage::new(frame, left, top, side(region.width)?, side(region.height)?)
            .map_err(Error::invalid)?;
    let mut target = TypedImage::<P>::from_buffer(side(to.width)?, side(to.height)?, target)
        .map_err(Error::invalid)?;
    let (kernel, rows, columns) = match pass {
        Pass::Down(kernel) => (kernel, kernel.edges(), 0.0..to.width as f64),
        Pass::Across(kernel) => (kernel, 0.0..to.height as f64, kernel.edges()),
    };
    let filter = match kernel.filter {
        Filter::Bicubic => FilterType::CatmullRom,
        Filter::Lanczos => FilterType::Lanczos3,
        Filter::Bilinear | Filter::Nearest => FilterType::Bilinear,
    };
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
    let options = options.crop(columns.start, rows.start, length(&columns), length(&rows));
    Resizer::new().resize_typed(&source, &mut target, &options).map_err(Error::invalid)
}

/// The library adds the length to the start, and refuses a sum that rounds to past the picture.
fn length(span: &Range<f64>) -> f64 {
    let len = span.end - span.start;
    if span.start + len > span.end { len.next_down() } else { len }
}
