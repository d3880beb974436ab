//! Turns strips of coefficients into rows of pixels, upsampling as libjpeg does by default.

use std::ops::Range;

use super::block::Block;
use super::color::{Level, Mixing};
use super::fixed_point::{HalvedChroma, MIN_VECTOR_WIDTH};
use super::header::Frame;
use super::layout::{Area, Layout};
use super::view::View;
use super::{idct, simd};

/// Rows are summed in whole steps of so many samples, which leaves no slow rest after the vectors.
const SUM_STEP: usize = 32;

/// What to make of a frame's samples.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) view: &'a View,
    pub(super) mixing: Mixing,
    /// Whether subsampled components may be interpolated, or are always repeated.
    pub(super) interpolates_chroma: bool,
}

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
struct Plane<T> {
    area: Area,
    /// Its blocks in those MCUs, within a row of them.
    blocks: Range<usize>,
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
    /// The rows in view, and those of the whole picture.
    rows: Range<usize>,
    height: usize,
    /// The columns in view, counted from the first MCU that the planes hold.
    columns: Range<usize>,
    mcus: Range<usize>,
    strip_height: usize,
    /// 1 if a strip's last row is interpolated towards the next strip, and so waits for it.
    lag: usize,
    rows_done: usize,
}

impl<'a, T: Level> Renderer<'a, T> {
    pub(super) fn new(
        frame: &Frame,
        layout: &Layout,
        style: Style<'_>,
        pixels: &'a mut [T],
    ) -> Self {
        let View { reduction, rows, columns } = style.view.clone();
        let mcu_width = layout.across * 8 / reduction;
        // Interpolation takes the plane's ends for those of the picture. That is wrong only for
        // the outermost pixels, so they must lie outside the view.
        let margin = usize::from(layout.across > 1);
        let mcus = columns.start.saturating_sub(margin) / mcu_width
            ..(columns.end + margin).div_ceil(mcu_width).min(layout.mcus_in_strip);
        let plane = |area: &Area| Plane::new(frame, layout, *area, style, &mcus);
        let planes: Vec<_> = layout.areas.iter().map(plane).collect();
        let left = mcus.start * mcu_width;
        Self {
            lag: usize::from(planes.iter().any(|plane| plane.smooth && plane.down.is(2))),
            planes,
            mixing: style.mixing,
            pixels,
            rows,
            height: frame.height.div_ceil(reduction),
            columns: columns.start - left..columns.end - left,
            mcus,
            strip_height: layout.down * 8 / reduction,
            rows_done: 0,
        }
    }

    pub(super) fn set_quantization(&mut self, component: usize, table: [u16; 64]) {
        self.planes[component].quantization = table;
    }

    /// The strips from which the view is made.
    pub(super) fn strips(&self) -> Range<usize> {
        let end = self.height.min(self.rows.end + self.lag);
        self.rows.start.saturating_sub(self.lag) / self.strip_height
            ..end.div_ceil(self.strip_height)
    }

    /// The MCUs of each strip from which the view is made.
    pub(super) fn mcus(&self) -> Range<usize> {
        self.mcus.clone()
    }

    /// How many rows of the view need no more than the first `strips` strips.
    pub(super) fn rows_in(&self, strips: usize) -> usize {
        let end = strips.saturating_mul(self.strip_height);
        let end = if end < self.height { end.saturating_sub(self.lag) } else { self.height };
        end.clamp(self.rows.start, self.rows.end) - self.rows.start
    }

    /// Takes [its strips](Self::strips) in order.
    pub(super) fn render_strip(&mut self, index: usize, strip: &[Block]) {
        self.planes.iter_mut().for_each(|plane| plane.transform(index, strip));
        let end = self.rows_in(index + 1);
        let rows = std::mem::replace(&mut self.rows_done, end)..end;
        let (top, columns, components) = (self.rows.start, &self.columns, self.planes.len());
        let row_len = columns.len() * components;
        let pixels = self.pixels[rows.start * row_len..].chunks_exact_mut(row_len);
        for (y, pixels) in (top + rows.start..top + rows.end).zip(pixels) {
            // Most photographs have chroma at half the width, which need never be stored at full.
            if let [luma, cb, cr] = &mut self.planes[..]
                && cb.is_halved_across()
                && cr.is_halved_across()
                && cb.roundings() == cr.roundings()
                && self.mixing.is_plain_ycc()
                && columns.len() >= MIN_VECTOR_WIDTH
                && let Some(vectors) = simd::detect()
                && let Some(luma) = T::as_bytes(&luma.full_row(y)[columns.clone()])
                && let Some(pixels) = T::as_bytes_mut(pixels)
            {
                let chroma =
                    HalvedChroma { roundings: cb.roundings(), sums: [cb.sums(y), cr.sums(y)] };
                vectors.halved_ycc_to_rgb(luma, chroma, columns.start, pixels);
                continue;
            }
            let mut lines: [&[T]; 4] = [&[]; 4];
            for (line, plane) in lines.iter_mut().zip(&mut self.planes) {
                *line = &plane.full_row(y)[columns.clone()];
            }
            self.mixing.mix_planes(&lines[..components], pixels);
        }
    }
}

impl<T: Level> Plane<T> {
    fn new(
        frame: &Frame,
        layout: &Layout,
        area: Area,
        style: Style<'_>,
        mcus: &Range<usize>,
    ) -> Self {
        // The pixels along the side of a block that is not subsampled.
        let size = 8 / style.view.reduction;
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
        let smooth = style.interpolates_chroma
            && size > 1
            && (across.is(1) && down.is(2)
                || across.is(2) && width > 2 && (down.is(1) || down.is(2)));
        let width = width.min(mcus.end * across.samples) - mcus.start * across.samples;
        let stride = (mcus.len() * area.across + 1) * block_size;
        Self {
            area,
            blocks: mcus.start * area.across..area.columns.min(mcus.end * area.across),
            quantization: [0; 64],
            block_size,
            samples: vec![T::new(0); 2 * down.samples * stride + SUM_STEP],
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
        row % (2 * self.down.samples) * self.stride
    }

    fn transform(&mut self, index: usize, strip: &[Block]) {
        let Area { start, stride, down, .. } = self.area;
        for row in 0..down {
            let blocks = &strip[start + row * stride..][self.blocks.clone()];
            let first = self.row_start((index * down + row) * self.block_size);
            let samples = &mut self.samples[first..];
            idct::transform(self.block_size, blocks, &self.quantization, samples, self.stride);
        }
    }

    fn is_halved_across(&self) -> bool {
        self.smooth && self.across.is(2)
    }

    /// They alternate from column to column, so that they have no bias.
    fn roundings(&self) -> [u16; 2] {
        if self.down.is(1) { [4, 8] } else { [8, 7] }
    }

    fn row_of(&self, y: usize) -> usize {
        if self.down.is(1) { y } else { y * self.down.samples / self.down.pixels }
    }

    /// Four times the samples at the height of row `y` of the picture, and a spare one at each end.
    fn sums(&mut self, y: usize) -> &[u16] {
        // JFIF centres a sample among its pixels, so each of them is a quarter of the way from its
        // own sample to a neighbour.
        let (row, other) = match y % 2 {
            _ if self.down.is(1) => (y, y),
            0 => (y / 2, (y / 2).saturating_sub(1)),
            _ => (y / 2, (y / 2 + 1).min(self.height - 1)),
        };
        let [near, far] = [row, other].map(|row| self.row_start(row));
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
    fn full_row(&mut self, y: usize) -> &[T] {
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
