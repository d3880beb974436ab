//! Draws frames over one another.
//!
//! A pixel of `N` bytes is an index into the palette that all frames share, or RGB, or RGBA.

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::Buffer;
use zt_core::{Context, Result};

use super::blocks::{Disposal, Frame};
use super::lzw::Decompressor;
use super::screen::Screen;
use crate::scanline::BLACK;
use zt_picture::{Player, PutRows};

/// How many indices are decoded at once, at least; LZW is slow on short pieces.
const BAND_LEN: usize = 128 << 10;

/// The first row and the step of each pass (appendix E).
const INTERLACED: &[(usize, usize)] = &[(0, 8), (4, 8), (2, 4), (1, 2)];

pub(super) struct Canvas<const N: usize> {
    screen: Arc<Screen>,
    pixels: Buffer,
    /// What the last frame covered, if it is to be restored.
    covered: Option<Buffer>,
    next: usize,
}

impl<const N: usize> Canvas<N> {
    pub(super) fn new(screen: Arc<Screen>, context: &Context) -> Result<Self> {
        let pixels = context.allocate(screen.height * screen.width * N)?;
        Ok(Self { screen, pixels, covered: None, next: 0 })
    }

    fn dispose(&mut self, number: usize) {
        let frame = &self.screen.frames[number];
        let rows = area::<N>(&self.screen, frame, &mut self.pixels);
        if let Some(covered) = self.covered.take() {
            let saved = covered.as_chunks().0.chunks_exact(frame.columns.len().max(1));
            rows.zip(saved).for_each(|(row, saved)| row.copy_from_slice(saved));
        } else if let Some(index) = cleared_index(&self.screen, number) {
            let color = color(frame, index);
            rows.for_each(|row| row.fill(color));
        }
    }

    fn save(&mut self, number: usize, context: &Context) -> Result<()> {
        let frame = &self.screen.frames[number];
        let mut covered = context.allocate(frame.rows.len() * frame.columns.len() * N)?;
        let saved = covered.as_chunks_mut().0.chunks_exact_mut(frame.columns.len().max(1));
        let rows = area::<N>(&self.screen, frame, &mut self.pixels);
        saved.zip(rows).for_each(|(saved, row)| saved.copy_from_slice(row));
        self.covered = Some(covered);
        Ok(())
    }
}

impl<const N: usize> Player for Canvas<N> {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        let number = self.next;
        if number > 0 {
            self.dispose(number - 1);
            if self.screen.frames[number].disposal == Disposal::Restore {
                self.save(number, context)?;
            }
        }
        draw::<N>(&self.screen, number, &mut self.pixels, &mut (0..0))?;
        self.next += 1;
        Ok(&self.pixels)
    }

    fn check(&mut self, context: &Context) -> Result<()> {
        self.next += 1;
        self.screen.each_row(&self.screen.frames[self.next - 1], &mut |_| Ok(()), context)
    }

    fn recover(&mut self) -> Option<usize> {
        let Screen { frames, height, width, .. } = &*self.screen;
        let stands_alone = |frame: &Frame| {
            (frame.rows.len(), frame.columns.len()) == (*height, *width)
                && frame.transparent.is_none()
                && frame.disposal != Disposal::Restore
        };
        self.next = (self.next + 1..frames.len()).find(|&next| stands_alone(&frames[next]))?;
        self.covered = None;
        Some(self.next)
    }
}

/// The index, in its own palette, that a frame leaves in its area. The cases are Pillow's.
fn cleared_index(screen: &Screen, number: usize) -> Option<u8> {
    let frame = &screen.frames[number];
    let index = match frame.disposal {
        Disposal::Keep => return None,
        // Nothing came before the first frame.
        Disposal::Restore => frame.transparent?,
        Disposal::Clear => frame.transparent.unwrap_or(screen.background),
    };
    let is_hole = screen.has_alpha() && frame.transparent.is_some();
    Some(if is_hole || number == 0 || usize::from(index) < frame.palette.len() { index } else { 0 })
}

fn color<const N: usize>(frame: &Frame, index: u8) -> [u8; N] {
    let mut rgba = frame.palette.get(usize::from(index)).copied().unwrap_or(BLACK);
    if frame.transparent == Some(index) {
        rgba[3] = 0;
    }
    std::array::from_fn(|channel| if N == 1 { index } else { rgba[channel] })
}

/// The rows of the canvas that `frame` covers.
fn area<'a, const N: usize>(
    screen: &Screen,
    frame: &'a Frame,
    pixels: &'a mut [u8],
) -> impl Iterator<Item = &'a mut [[u8; N]]> + use<'a, N> {
    let rows = pixels.as_chunks_mut().0.chunks_exact_mut(screen.width);
    rows.skip(frame.rows.start).take(frame.rows.len()).map(|row| &mut row[frame.columns.clone()])
}

/// Draws one frame. The first sets every pixel; later ones leave those that they make transparent.
pub(super) fn draw<const N: usize>(
    screen: &Screen,
    number: usize,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
) -> Result<()> {
    let frame = &screen.frames[number];
    let (width, height) = (frame.columns.len(), frame.rows.len());
    let pixels = pixels.as_chunks_mut::<N>().0;
    if number == 0 && width * height < pixels.len() {
        pixels.fill(color(frame, frame.transparent.unwrap_or(0)));
    }
    if width * height == 0 {
        return Ok(());
    }
    let colors: [[u8; N]; 256] = std::array::from_fn(|index| color(frame, index as u8));
    let skipped = frame.transparent.filter(|_| number > 0);
    let passes = if frame.is_interlaced { INTERLACED } else { &[(0, 1)] };
    let mut order = passes.iter().flat_map(|&(first, step)| {
        frame.rows.clone().skip(first).step_by(step).map(move |y| (y, step))
    });

    let mut decompressor = Decompressor::new(&screen.data(frame)?)?;
    let band_rows = BAND_LEN.div_ceil(width).min(height);
    let mut band = vec![0; band_rows * width];
    for done in (0..height).step_by(band_rows) {
        let band = &mut band[..band_rows.min(height - done) * width];
        let mut unfilled = &mut band[..];
        let outcome = decompressor.fill(&mut unfilled);
        let unfilled_len = unfilled.len();
        for (indices, (y, step)) in
            band[..band.len() - unfilled_len].chunks_exact(width).zip(&mut order)
        {
            paint(
                indices,
                &colors,
                skipped,
                &mut pixels[y * screen.width..][frame.columns.clone()],
            );
            // Only the last pass leaves no gaps above it.
            if step <= 2 {
                *intact = 0..y + 1;
            }
        }
        outcome?;
    }
    Ok(())
}

/// As [`draw`] for the first frame, a row at a time. Those of an interlaced one are out of order.
pub(super) fn stream<const N: usize>(
    screen: &Screen,
    put: &mut PutRows<'_>,
    context: &Context,
) -> Result<()> {
    let frame = &screen.frames[0];
    let colors: [[u8; N]; 256] = std::array::from_fn(|index| color(frame, index as u8));
    let blank = vec![colors[usize::from(frame.transparent.unwrap_or(0))]; screen.width];
    let drawn = if frame.columns.is_empty() { 0..0 } else { frame.rows.clone() };
    (0..drawn.start).try_for_each(|_| put(blank.as_flattened()))?;
    let mut row = blank.clone();
    let mut put_indices = |indices: &[u8]| {
        paint(indices, &colors, None, &mut row[frame.columns.clone()]);
        put(row.as_flattened())
    };
    screen.each_row(frame, &mut put_indices, context)?;
    (drawn.end..screen.height).try_for_each(|_| put(blank.as_flattened()))
}

fn paint<const N: usize>(
    indices: &[u8],
    colors: &[[u8; N]; 256],
    skipped: Option<u8>,
    row: &mut [[u8; N]],
) {
    let color = |index: u8| if N == 1 { [index; N] } else { colors[usize::from(index)] };
    let pixels = row.iter_mut().zip(indices);
    match skipped {
        None => pixels.for_each(|(pixel, &index)| *pixel = color(index)),
        Some(skipped) => pixels.for_each(|(pixel, &index)| {
            *pixel = std::hint::select_unpredictable(index == skipped, *pixel, color(index));
        }),
    }
}
