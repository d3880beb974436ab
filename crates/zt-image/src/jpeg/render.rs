//! Turns strips of coefficients into rows of pixels, upsampling as libjpeg does by default.

use super::blocks::Block;
use super::color::{Level, Mixing};
use super::layout::{Area, Layout};
use super::stream::JpegStream;
use super::{idct, simd};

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

/// The samples of one component in the last two strips.
struct Plane<T> {
    area: Area,
    quantization: [u16; 64],
    /// The samples along the side of a block.
    block_size: usize,
    samples: Vec<T>,
    stride: usize,
    height: usize,
    width: usize,
    across: Ratio,
    down: Ratio,
    /// Whether samples are interpolated, or else repeated.
    smooth: bool,
    /// One row at full size, and the weighted sums of two rows that it is made from.
    upsampled: Vec<T>,
    sums: Vec<u16>,
}

pub(super) struct Renderer<'a, T> {
    planes: Vec<Plane<T>>,
    mixing: Mixing,
    pixels: &'a mut [T],
    height: usize,
    width: usize,
    strip_height: usize,
    strips_done: usize,
    rows_done: usize,
}

impl<'a, T: Level> Renderer<'a, T> {
    pub(super) fn new(
        stream: &JpegStream<'_>,
        layout: &Layout,
        mixing: Mixing,
        reduction: usize,
        pixels: &'a mut [T],
    ) -> Self {
        let frame = &stream.frame;
        let (height, width) = (frame.height.div_ceil(reduction), frame.width.div_ceil(reduction));
        let plane = |area: &Area| Plane::new(stream, layout, *area, 8 / reduction);
        let planes = layout.areas.iter().map(plane).collect();
        let strip_height = layout.down * 8 / reduction;
        Self { planes, mixing, pixels, height, width, strip_height, strips_done: 0, rows_done: 0 }
    }

    pub(super) fn set_quantization(&mut self, component: usize, table: [u16; 64]) {
        self.planes[component].quantization = table;
    }

    /// Takes the strips in order.
    pub(super) fn render_strip(&mut self, strip: &[Block]) {
        self.planes.iter_mut().for_each(|plane| plane.transform(self.strips_done, strip));
        self.strips_done += 1;
        // The last row is interpolated towards the next strip, and waits for it.
        let end = self.strips_done * self.strip_height;
        let end = if end < self.height { end - 1 } else { self.height };
        let (width, components) = (self.width, self.planes.len());
        for y in std::mem::replace(&mut self.rows_done, end)..end {
            let mut rows: [&[T]; 4] = [&[]; 4];
            for (row, plane) in rows.iter_mut().zip(&mut self.planes) {
                *row = &plane.full_row(y)[..width];
            }
            let pixels = &mut self.pixels[y * width * components..][..width * components];
            self.mixing.mix_planes(&rows[..components], pixels);
        }
    }
}

impl<T: Level> Plane<T> {
    /// `size` is the number of pixels along the side of a block that is not subsampled.
    fn new(stream: &JpegStream<'_>, layout: &Layout, area: Area, size: usize) -> Self {
        let frame = &stream.frame;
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
        let smooth = stream.interpolates_chroma
            && size > 1
            && (across.is(1) && down.is(2)
                || across.is(2) && width > 2 && (down.is(1) || down.is(2)));
        let stride = (area.stride + 1) * block_size;
        Self {
            area,
            quantization: [0; 64],
            block_size,
            samples: vec![T::new(0); 2 * down.samples * stride],
            stride,
            height: (frame.height * down.samples).div_ceil(8 * layout.down),
            width,
            across,
            down,
            smooth,
            upsampled: vec![T::new(0); layout.mcus_in_strip * mcu_width],
            sums: vec![0; width + 2],
        }
    }

    fn row_start(&self, row: usize) -> usize {
        row % (2 * self.down.samples) * self.stride
    }

    fn transform(&mut self, index: usize, strip: &[Block]) {
        let Area { start, stride, columns, down, .. } = self.area;
        for row in 0..down {
            let blocks = &strip[start + row * stride..][..columns];
            let first = self.row_start((index * down + row) * self.block_size);
            let samples = &mut self.samples[first..];
            idct::transform(self.block_size, blocks, &self.quantization, samples, self.stride);
        }
    }

    /// The samples of row `y` of the picture, one for each pixel.
    fn full_row(&mut self, y: usize) -> &[T] {
        let row = y * self.down.samples / self.down.pixels;
        let near = &self.samples[self.row_start(row)..][..self.width];
        if !self.smooth {
            if self.across.is(1) {
                return near;
            }
            repeat(near, self.across, &mut self.upsampled);
            return &self.upsampled;
        }
        let other = match y % 2 {
            _ if self.down.is(1) => row,
            0 => row.saturating_sub(1),
            _ => (row + 1).min(self.height - 1),
        };
        let far = &self.samples[self.row_start(other)..][..self.width];
        let (sums, upsampled) = (&mut self.sums[..], &mut self.upsampled[..]);
        // The rounding alternates, so that it has no bias.
        let roundings = if self.down.is(1) { [4, 8] } else { [8, 7] };
        let doubles_width = self.across.is(2);
        simd::with_best_instructions(
            #[inline(always)]
            || {
                let weighted = near.iter().zip(far).map(|(near, far)| 3 * near.get() + far.get());
                if doubles_width {
                    sums[1..].iter_mut().zip(weighted).for_each(|(sum, value)| *sum = value);
                    double_width(sums, roundings, upsampled);
                } else {
                    for (sample, sum) in upsampled.iter_mut().zip(weighted) {
                        *sample = T::new((sum + 1 + (y % 2) as u16) / 4);
                    }
                }
            },
        );
        &self.upsampled
    }
}

/// Interpolates between `sums`, which are four times the samples, with a spare one at each end.
#[inline(always)]
fn double_width<T: Level>(sums: &mut [u16], roundings: [u16; 2], doubled: &mut [T]) {
    let len = sums.len();
    (sums[0], sums[len - 1]) = (sums[1], sums[len - 2]);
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
