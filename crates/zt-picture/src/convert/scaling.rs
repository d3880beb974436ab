//! Cropping and resizing the planes of a video frame, before they become RGB.

use zt_core::{Context, DType, Error, Result};

use super::kernel::Kernel;
use super::resize::resize;
use super::view::View;
use crate::picture::{Model, Picture};
use crate::region::Region;
use crate::transform::Filter;

/// The crop and the resize of a [`Conversion`](crate::Conversion), as the picture is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scaling {
    /// What is cut out.
    pub region: Region,
    /// The number of rows that it becomes.
    pub height: usize,
    /// The number of columns that it becomes.
    pub width: usize,
    /// How pixels are mixed.
    pub filter: Filter,
}

impl Scaling {
    /// Crops and resizes one plane of samples, whose rows are `stride` bytes apart, into `height`
    /// by `width` packed samples. A subsampled plane has one sample for `1 << shifts.0` rows and
    /// `1 << shifts.1` columns, in their middle.
    ///
    /// # Errors
    /// If a buffer is too short or not aligned for its samples.
    pub fn resize_plane(
        &self,
        plane: &[u8],
        stride: usize,
        dtype: &DType,
        shifts: (u32, u32),
        target: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let (factors, pixel_len) = ((1 << shifts.0, 1 << shifts.1), dtype.size());
        let region = self.region.reduced(factors.0, factors.1);
        let to = Picture::new(self.height, self.width, dtype.clone(), Model::Gray);
        let row_end = region.columns().end * pixel_len;
        if plane.len() < (region.rows().end - 1) * stride + row_end
            || stride < row_end
            || !stride.is_multiple_of(pixel_len)
            || target.len() != to.byte_len()?
        {
            return Err(Error::invalid("a plane does not have the size of its picture"));
        }
        let kernel = |start: usize, len: usize, factor: usize, from: usize, to: usize| Kernel {
            start: (start % factor) as f64 / factor as f64,
            span: len as f64 / factor as f64,
            ..Kernel::new(self.filter, from, to, 0..to)
        };
        let Region { top, left, height, width } = self.region;
        let down = kernel(top, height, factors.0, region.height, self.height);
        let across = kernel(left, width, factors.1, region.width, self.width);
        let source = View { frame: plane, stride: stride / pixel_len, pixel_len, region }
            .part(Region::new(down.reach(), across.reach()));
        if plane.len() >= source.region.rows().end * stride {
            return resize(source, &[down, across], &to, target, context);
        }
        // The resizing library wants the padding of the last row too.
        let Region { height, width, .. } = source.region;
        let packed = Picture { height, width, ..to.clone() };
        let mut copy = context.allocate(packed.byte_len()?)?;
        source.copy_to(&mut copy, width, (0, 0));
        resize(View::whole(&packed, &copy), &[down, across], &to, target, context)
    }
}
