//! Turns strips of coefficients into rows of pixels.

use std::ops::Range;

use super::block::Block;
use super::color::{Level, Mixing};
use super::fixed_point::{ChromaRows, HalvedChroma, MIN_VECTOR_WIDTH};
use super::header::Frame;
use super::layout::{Area, Layout};
use super::plane::Plane;
use super::simd;
use super::view::View;

/// What to make of a frame's samples.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) view: &'a View,
    pub(super) mixing: Mixing,
    /// Whether subsampled components may be interpolated, or are always repeated.
    pub(super) interpolates_chroma: bool,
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
        let plane = |area: &Area| {
            Plane::new(frame, layout, *area, reduction, style.interpolates_chroma, &mcus)
        };
        let planes: Vec<_> = layout.areas.iter().map(plane).collect();
        let left = mcus.start * mcu_width;
        Self {
            lag: usize::from(planes.iter().any(Plane::is_halved_down)),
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
        let rows = (top + rows.start..top + rows.end).zip(pixels);
        if let [luma, cb, cr] = &self.planes[..]
            && let Some(wide) = simd::detect_wide()
            && self.mixing.is_plain_ycc()
            && luma.is_full()
            && cb.is_halved_like(cr)
        {
            for (y, pixels) in rows {
                let (rows, roundings) =
                    ([cb.neighbour_bytes(y), cr.neighbour_bytes(y)], cb.roundings());
                let chroma = ChromaRows { rows, width: cb.width, roundings };
                let pixels = T::as_bytes_mut(pixels).unwrap_or_default();
                wide.halved_ycc_to_rgb(luma.neighbour_bytes(y)[0], chroma, columns.clone(), pixels);
            }
            return;
        }
        for (y, pixels) in rows {
            // Most photographs have chroma at half the width, which need never be stored at full.
            if let [luma, cb, cr] = &mut self.planes[..]
                && cb.is_halved_like(cr)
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
