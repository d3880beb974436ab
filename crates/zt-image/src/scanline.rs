//! The ways that uncompressed formats lay out a row of pixels, and the palettes that it indexes.

use std::ops::Range;

use zt_core::{Error, Result};

use crate::raster::{Capacity, Raster};

pub(crate) const BLACK: [u8; 4] = [0, 0, 0, u8::MAX];

/// Spreads values of 1, 2, 4 or 8 bits, the leftmost in the highest bits, to a byte each.
pub(crate) fn unpack(packed: &[u8], bits: usize, values: &mut [u8]) {
    match bits {
        1 => spread::<8>(packed, values),
        2 => spread::<4>(packed, values),
        4 => spread::<2>(packed, values),
        _ => spread::<1>(packed, values),
    }
}

fn spread<const PER_BYTE: usize>(packed: &[u8], values: &mut [u8]) {
    let bits = 8 / PER_BYTE;
    let split = |byte: u8| -> [u8; PER_BYTE] {
        std::array::from_fn(|position| byte << (position * bits) >> (8 - bits))
    };
    let (whole, rest) = values.as_chunks_mut();
    for (values, &byte) in whole.iter_mut().zip(packed) {
        *values = split(byte);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&split(packed[whole.len()])[..rest.len()]);
    }
}

/// Sets a bit for each value but zero, the leftmost in the highest bit.
pub(crate) fn pack_bits(values: &[u8], packed: &mut [u8]) {
    for (values, byte) in values.chunks(8).zip(packed) {
        let bits = values.iter().fold(0, |bits, &value| bits << 1 | u8::from(value != 0));
        *byte = bits << (8 - values.len());
    }
}

/// Copies pixels of `FROM` samples to pixels of their first `TO`, with red and blue exchanged.
pub(crate) fn swap_red_blue<const FROM: usize, const TO: usize>(from: &[u8], to: &mut [u8]) {
    for (from, to) in from.as_chunks::<FROM>().0.iter().zip(to.as_chunks_mut::<TO>().0) {
        *to = std::array::from_fn(|channel| from[[2, 1, 0, 3][channel]]);
    }
}

/// Copies the samples of `plane` to one of the `channels` of `pixels`.
pub(crate) fn interleave<T: Copy>(plane: &[T], channel: usize, channels: usize, pixels: &mut [T]) {
    for (&sample, pixel) in plane.iter().zip(pixels.chunks_exact_mut(channels)) {
        pixel[channel] = sample;
    }
}

/// Calls `fill` on the rows of `pixels` in the order that a file stores them, and keeps `intact` at
/// those that are done.
pub(crate) fn fill_rows(
    pixels: &mut [u8],
    height: usize,
    top_down: bool,
    intact: &mut Range<usize>,
    mut fill: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let row_len = pixels.len() / height;
    for done in 0..height {
        *intact = first_rows(done, height, top_down);
        let y = if top_down { done } else { height - 1 - done };
        fill(&mut pixels[y * row_len..][..row_len])?;
    }
    *intact = 0..height;
    Ok(())
}

/// The `count` rows that a file stores first.
pub(crate) fn first_rows(count: usize, height: usize, top_down: bool) -> Range<usize> {
    if top_down || count == 0 { 0..count } else { height - count..height }
}

/// The palette that formats without a grey model store grey pictures with.
pub(crate) fn gray_ramp() -> impl Iterator<Item = [u8; 4]> {
    (0..=u8::MAX).map(|level| [level, level, level, u8::MAX])
}

/// Whether every index of `palette` stands for the grey of its own value.
pub(crate) fn is_gray_ramp(palette: &[[u8; 4]]) -> bool {
    palette.iter().copied().eq(gray_ramp().take(palette.len()))
}

/// Opaque colours from red, green and blue bytes.
pub(crate) fn rgb_palette(table: &[u8]) -> Vec<[u8; 4]> {
    table.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, u8::MAX]).collect()
}

/// The 256 colours to store with one-byte pixels: their own palette, or else the greys.
pub(crate) fn opaque_palette(raster: &Raster, capacity: &Capacity) -> Result<Vec<[u8; 4]>> {
    let mut palette = raster.palette().unwrap_or_else(|| gray_ramp().collect());
    palette.resize(256, BLACK);
    if palette.iter().all(|rgba| rgba[3] == u8::MAX) {
        return Ok(palette);
    }
    let format = capacity.format;
    Err(Error::unsupported(format!("{format} cannot hold a palette with transparency; write PNG")))
}
