//! The one path from a decoder's planes to RGB.

use std::borrow::Cow;
use std::ops::Range;

use multiversion::multiversion;
use yuv::{YuvPlanarImage, YuvRange, YuvStandardMatrix};
use zt_avcodec::Model;
use zt_core::{Error, Result};

use crate::color::ColorTags;

/// One component. Its first byte is the top left sample.
#[derive(Clone)]
pub(crate) struct Plane<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) stride: usize,
}

/// A picture as three components; grey uses only the first. Samples of more than 8 bits are
/// 16-bit, little-endian.
pub(crate) struct Planes<'a> {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) depth: u32,
    pub(crate) model: Model,
    /// How many times chroma is halved, across and down.
    pub(crate) subsampling: (u32, u32),
    pub(crate) tags: ColorTags,
    pub(crate) planes: [Plane<'a>; 3],
}

impl Planes<'_> {
    /// Lets `container` count where the bitstream says nothing.
    pub(crate) fn or(mut self, container: ColorTags) -> Self {
        // Grey is of full range unless the bitstream itself says otherwise, as in FFmpeg.
        if self.model == Model::Gray {
            self.tags.is_full_range.get_or_insert(true);
        }
        Self { tags: self.tags.or(container), ..self }
    }

    /// Fails if the colours cannot be converted.
    pub(crate) fn check(&self) -> Result<()> {
        if self.model == Model::Yuv { self.tags.weights().map(drop) } else { Ok(()) }
    }

    /// Writes `rows`, which start at an even one, with 8 bits a sample.
    pub(crate) fn write_rgb(&self, rows: Range<usize>, rgb: &mut [u8]) -> Result<()> {
        let convert = match (self.model, self.depth, self.subsampling) {
            (Model::Yuv, 8, (1, 1)) if self.height.is_multiple_of(2) => yuv::yuv420_to_rgb,
            (Model::Yuv, 8, (1, 0)) => yuv::yuv422_to_rgb,
            (Model::Yuv, 8, (0, 0)) => yuv::yuv444_to_rgb,
            _ => return self.write_any::<1>(rows, rgb),
        };
        let [y, u, v] = &self.planes;
        let chroma_row = rows.start >> self.subsampling.1;
        let image = YuvPlanarImage {
            y_plane: &y.bytes[rows.start * y.stride..],
            y_stride: y.stride as u32,
            u_plane: &u.bytes[chroma_row * u.stride..],
            u_stride: u.stride as u32,
            v_plane: &v.bytes[chroma_row * v.stride..],
            v_stride: v.stride as u32,
            width: self.width as u32,
            height: rows.len() as u32,
        };
        let (red, blue) = self.tags.weights()?;
        let is_full_range = self.tags.is_full_range == Some(true);
        let range = if is_full_range { YuvRange::Full } else { YuvRange::Limited };
        convert(&image, rgb, 3 * image.width, range, YuvStandardMatrix::Custom(red, blue))
            .map_err(Error::damaged)
    }

    /// Writes `rows` with 16 bits a sample, in native byte order.
    pub(crate) fn write_rgb16(&self, rows: Range<usize>, rgb: &mut [u8]) -> Result<()> {
        self.write_any::<2>(rows, rgb)
    }

    /// Converts any model, depth and subsampling to samples of `N` bytes, by the equations of
    /// H.273, section 8.3.
    fn write_any<const N: usize>(&self, rows: Range<usize>, rgb: &mut [u8]) -> Result<()> {
        let (unit, top) = ((1 << self.depth) as f32 / 256.0, ((1 << self.depth) - 1) as f32);
        let is_full_range = self.tags.is_full_range == Some(true) || self.model == Model::Rgb;
        let (black, luma_span, chroma_span) =
            if is_full_range { (0.0, top, top) } else { (16.0 * unit, 219.0 * unit, 224.0 * unit) };
        let luma = Scale { zero: black, gain: white::<N>() / luma_span };
        let chroma = Scale { zero: 128.0 * unit, gain: white::<N>() / chroma_span };
        let [first, second, third] = &mut [(); 3].map(|()| vec![[0; 2]; self.width]);
        let (pixels, _) = rgb.as_chunks_mut::<N>().0.as_chunks_mut();
        for (row, pixels) in rows.zip(pixels.chunks_exact_mut(self.width)) {
            let first = self.row(0, row, first);
            let samples = match self.model {
                Model::Gray => [first; 3],
                _ => [first, self.row(1, row, second), self.row(2, row, third)],
            };
            match self.model {
                Model::Yuv => mix(samples, luma, chroma, self.tags.weights()?, pixels),
                _ => interleave(samples, luma, pixels),
            }
        }
        Ok(())
    }

    /// One component of each pixel of a row. It is gathered in `spare` unless it is stored so.
    fn row<'a>(&'a self, component: usize, row: usize, spare: &'a mut [Sample]) -> &'a [Sample] {
        let (across, down) = if component == 0 { (0, 0) } else { self.subsampling };
        let Plane { bytes, stride } = &self.planes[component];
        let bytes = &bytes[spread(self.height, down)(row) * stride..];
        let (deep, _) = bytes.as_chunks();
        match (self.depth, across) {
            (9.., 0) => return &deep[..self.width],
            (9.., 1) if self.width.is_multiple_of(2) => {
                spare
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(deep)
                    .for_each(|(to, &from)| *to = [from; 2]);
            }
            (_, 0) => spare.iter_mut().zip(bytes).for_each(|(to, &from)| *to = [from, 0]),
            (depth, _) => {
                let to_column = spread(self.width, across);
                for (column, sample) in spare.iter_mut().enumerate() {
                    *sample = match depth {
                        9.. => deep[to_column(column)],
                        _ => [bytes[to_column(column)], 0],
                    };
                }
            }
        }
        spare
    }
}

/// A little-endian sample of any depth.
type Sample = [u8; 2];

/// Puts samples on the output's scale.
#[derive(Clone, Copy)]
struct Scale {
    zero: f32,
    gain: f32,
}

impl Scale {
    #[inline]
    fn level(self, sample: Sample) -> f32 {
        (f32::from(u16::from_le_bytes(sample)) - self.zero) * self.gain
    }
}

/// Turns a row of Y, Cb and Cr into pixels. Each product is rounded before its sum, so every
/// processor gives the same bits.
#[multiversion(targets("x86_64+avx2"))]
fn mix<const N: usize>(
    samples: [&[Sample]; 3],
    luma: Scale,
    chroma: Scale,
    weights: (f32, f32),
    pixels: &mut [[[u8; N]; 3]],
) {
    let ([y, u, v], (red, blue)) = (samples, weights);
    let (to_red, to_blue) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
    let green = 1.0 - red - blue;
    let (green_from_red, green_from_blue) = (red * to_red / green, blue * to_blue / green);
    for (((pixel, &y), &u), &v) in pixels.iter_mut().zip(y).zip(u).zip(v) {
        let (y, u, v) = (luma.level(y), chroma.level(u), chroma.level(v));
        let green = y - green_from_blue * u - green_from_red * v;
        *pixel = [round(y + to_red * v), round(green), round(y + to_blue * u)];
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn interleave<const N: usize>(samples: [&[Sample]; 3], scale: Scale, pixels: &mut [[[u8; N]; 3]]) {
    let [red, green, blue] = samples;
    for (((pixel, &red), &green), &blue) in pixels.iter_mut().zip(red).zip(green).zip(blue) {
        *pixel = [round(scale.level(red)), round(scale.level(green)), round(scale.level(blue))];
    }
}

/// The highest sample of `N` bytes.
const fn white<const N: usize>() -> f32 {
    ((1 << (8 * N)) - 1) as f32
}

/// Clips and rounds to `N` bytes in native order. Adding 2^23 leaves the nearest integer in the low
/// bits, in vector code, which a saturating cast is not.
#[inline]
fn round<const N: usize>(value: f32) -> [u8; N] {
    let value = if value > 0.0 { value } else { 0.0 };
    let value = if value < white::<N>() { value } else { white::<N>() };
    let sample = (value + (1 << 23) as f32).to_bits() as u16;
    std::array::from_fn(|byte| if N == 1 { sample as u8 } else { sample.to_ne_bytes()[byte] })
}

/// Finds the sample for each of `len` pixels. Where halving leaves a remainder, the samples are
/// spread evenly over the picture, as FFmpeg writes and reads them.
fn spread(len: usize, halvings: u32) -> impl Fn(usize) -> usize {
    let step = ((len.div_ceil(1 << halvings) as u64) << 32) / len as u64;
    move |pixel| (((2 * pixel as u64 + 1) * step) >> 33) as usize
}
