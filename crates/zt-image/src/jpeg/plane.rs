//! The samples of one component, upsampled as libjpeg does by default.

use std::ops::Range;

use super::block::Block;
use super::color::Level;
use super::fixed_point::ROW_SLACK;
use super::header::Frame;
use super::layout::{Area, Layout};
use super::{idct, simd};

/// Rows are summed in whole steps of so many samples, which leaves no slow rest after the vectors.
const SUM_STEP: usize = 32;

/// How many of a component's samples there are for how many pixels, along one axis.
#[derive(Clone, Copy)]
struct Ratio {
    samples: usize,
    pixels: usize,
}

impl Ratio {
    fn is(self, pixels_a_sample: usize) -> bool {
        self.samples * pixels_a_sample == self.pixels
    }
}

/// The samples of one component in the last two strips, as far as they lie in the MCUs in view.
pub(super) struct Plane<T> {
    area: Area,
    /// Its blocks in those MCUs, within a row of them.
    blocks: Range<usize>,
    pub(super) quantization: [u16; 64],
    /// The samples along the side of a block.
    block_size: usize,
    samples: Vec<T>,
    /// A power of two, so that finding a row takes no division.
    held_rows: usize,
    stride: usize,
    height: usize,
    pub(super) width: usize,
    across: Ratio,
    down: Ratio,
    /// Whether samples are interpolated, or else repeated.
    smooth: bool,
    /// One row at full size, and the weighted sums of two rows that it is made from.
    upsampled: Vec<T>,
    sums: Vec<u16>,
}

impl<T: Level> Plane<T> {
    pub(super) fn new(
        frame: &Frame,
        layout: &Layout,
        area: Area,
        reduction: usize,
        interpolates: bool,
        mcus: &Range<usize>,
    ) -> Self {
        // The pixels along the side of a block that is not subsampled.
        let size = 8 / reduction;
        let (mcu_width, mcu_height) = (layout.across * size, layout.down * size);
        // In a reduced picture, a subsampled component is reduced less instead of upsampled.
        let mut block_size = size;
        while block_size < 8
            && mcu_width.is_multiple_of(2 * area.across * block_size)
            && mcu_height.is_multiple_of(2 * area.down * block_size)
        {
            block_size *= 2;
        }
        let across = Ratio { samples: area.across * block_size, pixels: mcu_width };
        let down = Ratio { samples: area.down * block_size, pixels: mcu_height };
        let width = (frame.width * across.samples).div_ceil(8 * layout.across);
        // libjpeg interpolates only where it doubles, and not in the narrowest pictures.
        let smooth = interpolates
            && size > 1
            && (across.is(1) && down.is(2)
                || across.is(2) && width > 2 && (down.is(1) || down.is(2)));
        let width = width.min(mcus.end * across.samples) - mcus.start * across.samples;
        let stride = (mcus.len() * area.across + 1) * block_size;
        let held_rows = (2 * down.samples).next_power_of_two();
        Self {
            area,
            held_rows,
            blocks: mcus.start * area.across..area.columns.min(mcus.end * area.across),
            quantization: [0; 64],
            block_size,
            samples: vec![T::new(0); held_rows * stride + ROW_SLACK],
            stride,
            height: (frame.height * down.samples).div_ceil(8 * layout.down),
            width,
            across,
            down,
            smooth,
            upsampled: vec![T::new(0); mcus.len() * mcu_width],
            sums: vec![0; width.next_multiple_of(SUM_STEP) + 2],
        }
    }

    fn row_start(&self, row: usize) -> usize {
        (row & (self.held_rows - 1)) * self.stride
    }

    pub(super) fn transform(&mut self, index: usize, strip: &[Block]) {
        let Area { start, stride, down, .. } = self.area;
        for row in 0..down {
            let blocks = &strip[start + row * stride..][self.blocks.clone()];
            let first = self.row_start((index * down + row) * self.block_size);
            let samples = &mut self.samples[first..];
            idct::transform(self.block_size, blocks, &self.quantization, samples, self.stride);
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.across.is(1) && self.down.is(1)
    }

    /// Whether it is interpolated to twice its height.
    pub(super) fn is_halved_down(&self) -> bool {
        self.smooth && self.down.is(2)
    }

    /// Whether both are interpolated to twice their width, in the same way.
    pub(super) fn is_halved_like(&self, other: &Self) -> bool {
        let is_halved = |plane: &Self| plane.smooth && plane.across.is(2);
        is_halved(self) && is_halved(other) && self.roundings() == other.roundings()
    }

    /// They alternate from column to column, so that they have no bias.
    pub(super) fn roundings(&self) -> [u16; 2] {
        if self.down.is(1) { [4, 8] } else { [8, 7] }
    }

    fn row_of(&self, y: usize) -> usize {
        if self.down.is(1) { y } else { y * self.down.samples / self.down.pixels }
    }

    /// Where the two rows start that row `y` of the picture is interpolated from, the nearer first.
    fn neighbours(&self, y: usize) -> [usize; 2] {
        // JFIF centres a sample among its pixels, so each of them is a quarter of the way from its
        // own sample to a neighbour.
        let (row, other) = match y % 2 {
            _ if self.down.is(1) => (y, y),
            0 => (y / 2, (y / 2).saturating_sub(1)),
            _ => (y / 2, (y / 2 + 1).min(self.height - 1)),
        };
        [self.row_start(row), self.row_start(other)]
    }

    /// Those rows and all that follows them, of a plane of 8 bits.
    pub(super) fn neighbour_bytes(&self, y: usize) -> [&[u8]; 2] {
        let ([near, far], bytes) =
            (self.neighbours(y), T::as_bytes(&self.samples).unwrap_or_default());
        [&bytes[near..], &bytes[far..]]
    }

    /// Four times the samples at the height of row `y` of the picture, and a spare one at each end.
    pub(super) fn sums(&mut self, y: usize) -> &[u16] {
        let [near, far] = self.neighbours(y);
        let len = self.width.next_multiple_of(SUM_STEP);
        let (near, far) = (&self.samples[near..][..len], &self.samples[far..][..len]);
        let sums = &mut self.sums[..];
        simd::with_best_instructions(
            #[inline(always)]
            || {
                for (sum, (near, far)) in sums[1..].iter_mut().zip(near.iter().zip(far)) {
                    *sum = 3 * near.get() + far.get();
                }
            },
        );
        (sums[0], sums[self.width + 1]) = (sums[1], sums[self.width]);
        &sums[..self.width + 2]
    }

    /// The samples of row `y` of the picture, one for each pixel.
    pub(super) fn full_row(&mut self, y: usize) -> &[T] {
        if !self.smooth {
            let near = &self.samples[self.row_start(self.row_of(y))..][..self.width];
            if self.across.is(1) {
                return near;
            }
            repeat(near, self.across, &mut self.upsampled);
            return &self.upsampled;
        }
        self.sums(y);
        let (doubles_width, roundings) = (self.across.is(2), self.roundings());
        let (sums, upsampled) = (&self.sums[..self.width + 2], &mut self.upsampled[..]);
        simd::with_best_instructions(
            #[inline(always)]
            || {
                if doubles_width {
                    return double_width(sums, roundings, upsampled);
                }
                for (sample, sum) in upsampled.iter_mut().zip(&sums[1..]) {
                    *sample = T::new((sum + 1 + (y % 2) as u16) / 4);
                }
            },
        );
        &self.upsampled
    }
}

/// Interpolates between `sums`, which are four times the samples, with a spare one at each end.
#[inline(always)]
fn double_width<T: Level>(sums: &[u16], roundings: [u16; 2], doubled: &mut [T]) {
    let neighbours = sums.iter().zip(&sums[1..]).zip(&sums[2..]);
    for (pair, ((left, own), right)) in doubled.as_chunks_mut().0.iter_mut().zip(neighbours) {
        let between = |other: u16, rounding: u16| (3 * own + other + rounding) / 16;
        *pair = T::pair(between(*left, roundings[0]), between(*right, roundings[1]));
    }
}

fn repeat<T: Copy>(samples: &[T], ratio: Ratio, repeated: &mut [T]) {
    let mut start = 0;
    for (index, &sample) in samples.iter().enumerate() {
        let end = ((index + 1) * ratio.pixels).div_ceil(ratio.samples);
        repeated[start..end].fill(sample);
        start = end;
    }
}
