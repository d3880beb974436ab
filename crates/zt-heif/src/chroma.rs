//! Brings subsampled chroma to the size of luma, a row at a time.

use crate::planes::Planes;

/// Interpolated samples are in sixteenths of a level.
pub(crate) const SCALE: u16 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Upsampling {
    Nearest,
    /// With each chroma sample in the middle of its luma samples.
    Bilinear,
}

pub(crate) struct Upsampler<'a> {
    planes: &'a Planes<'a>,
    upsampling: Upsampling,
    shifts: (u32, u32),
    /// One stored row in quarters of a level, with its end samples repeated on either side.
    near: Vec<u16>,
    far: Vec<u16>,
    wide: Vec<u16>,
}

impl<'a> Upsampler<'a> {
    pub(crate) fn new(planes: &'a Planes<'a>, upsampling: Upsampling) -> Self {
        let shifts = planes.sampling.chroma.unwrap_or_default();
        let len = planes.region.width.div_ceil(1 << shifts.1);
        let (near, far, wide) = (vec![0; len + 2], vec![0; len], vec![0; len << shifts.1]);
        Self { planes, upsampling, shifts, near, far, wide }
    }

    /// The chroma of `plane` for every column of a luma row.
    pub(crate) fn row(&mut self, plane: usize, row: usize) -> &[u16] {
        let is_bilinear = self.upsampling == Upsampling::Bilinear;
        let (len, stored) = (self.far.len(), row >> self.shifts.0);
        let near = &mut self.near[1..=len];
        self.planes.load(plane, stored, 0, near);
        if is_bilinear && self.shifts.0 == 1 {
            let last = (self.planes.region.height - 1) / 2;
            let neighbour =
                if row % 2 == 1 { last.min(stored + 1) } else { stored.saturating_sub(1) };
            self.planes.load(plane, neighbour, 0, &mut self.far);
            near.iter_mut().zip(&self.far).for_each(|(near, &far)| *near = blend(*near, far));
        } else {
            near.iter_mut().for_each(|near| *near <<= 2);
        }
        (self.near[0], self.near[len + 1]) = (self.near[1], self.near[len]);

        let middle = &self.near[1..];
        let pairs = self.wide.as_chunks_mut::<2>().0.iter_mut().zip(middle);
        if self.shifts.1 == 0 {
            self.wide.iter_mut().zip(middle).for_each(|(wide, near)| *wide = near << 2);
        } else if is_bilinear {
            for ((pair, &near), (&left, &right)) in pairs.zip(self.near.iter().zip(&middle[1..])) {
                *pair = [blend(near, left), blend(near, right)];
            }
        } else {
            pairs.for_each(|(pair, near)| *pair = [near << 2; 2]);
        }
        &self.wide
    }
}

/// Only the samples of a damaged picture can be large enough to wrap.
fn blend(near: u16, far: u16) -> u16 {
    near.wrapping_mul(3).wrapping_add(far)
}
