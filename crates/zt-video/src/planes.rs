//! The one path from a decoder's planes to RGB.

use std::borrow::Cow;
use std::ops::Range;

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
            _ => return self.write_any(rows, 255.0, rgb.as_chunks_mut().0, |value| [value as u8]),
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
        self.write_any(rows, 65535.0, rgb.as_chunks_mut().0, u16::to_ne_bytes)
    }

    /// Converts any model, depth and subsampling to samples from 0 to `white`, by the equations of
    /// H.273, section 8.3.
    fn write_any<const N: usize>(
        &self,
        rows: Range<usize>,
        white: f32,
        rgb: &mut [[u8; N]],
        store: impl Fn(u16) -> [u8; N],
    ) -> Result<()> {
        let (unit, top) = ((1 << self.depth) as f32 / 256.0, ((1 << self.depth) - 1) as f32);
        let is_full_range = self.tags.is_full_range == Some(true) || self.model == Model::Rgb;
        let (black, luma_span, chroma_span) =
            if is_full_range { (0.0, top, top) } else { (16.0 * unit, 219.0 * unit, 224.0 * unit) };
        let (luma, chroma) = ((black, white / luma_span), (128.0 * unit, white / chroma_span));
        let mut values = [(); 3].map(|()| vec![0.0; self.width]);
        let mut rounded = [(); 3].map(|()| vec![0; self.width]);
        for (row, pixels) in rows.zip(rgb.chunks_exact_mut(3 * self.width)) {
            for (component, values) in values.iter_mut().enumerate() {
                match self.model {
                    Model::Gray => self.load(0, row, luma, values),
                    Model::Yuv if component > 0 => self.load(component, row, chroma, values),
                    _ => self.load(component, row, luma, values),
                }
            }
            if self.model == Model::Yuv {
                mix(self.tags.weights()?, &mut values);
            }
            for (rounded, values) in rounded.iter_mut().zip(&values) {
                rounded.iter_mut().zip(values).for_each(|(to, &value)| *to = round(value, white));
            }
            let [red, green, blue] = &rounded;
            let samples = red.iter().zip(green).zip(blue);
            for (pixel, ((&red, &green), &blue)) in pixels.as_chunks_mut().0.iter_mut().zip(samples)
            {
                *pixel = [store(red), store(green), store(blue)];
            }
        }
        Ok(())
    }

    /// Puts one component of each pixel of a row on the output's scale.
    fn load(&self, component: usize, row: usize, (zero, scale): (f32, f32), values: &mut [f32]) {
        let (across, down) = if component == 0 { (0, 0) } else { self.subsampling };
        let Plane { bytes, stride } = &self.planes[component];
        let bytes = &bytes[spread(self.height, down)(row) * stride..];
        let (deep, _) = bytes.as_chunks();
        let level = |sample: u16| (f32::from(sample) - zero) * scale;
        // The first two are the usual deep formats, in loops that the compiler vectorises.
        match (self.depth, across) {
            (9.., 0) => {
                values
                    .iter_mut()
                    .zip(deep)
                    .for_each(|(to, &from)| *to = level(u16::from_le_bytes(from)));
            }
            (9.., 1) if self.width.is_multiple_of(2) => {
                let pairs = values.as_chunks_mut().0.iter_mut().zip(deep);
                pairs.for_each(|(to, &from)| *to = [level(u16::from_le_bytes(from)); 2]);
            }
            (depth, _) => {
                let to_column = spread(self.width, across);
                for (column, value) in values.iter_mut().enumerate() {
                    *value = level(match depth {
                        9.. => u16::from_le_bytes(deep[to_column(column)]),
                        _ => bytes[to_column(column)].into(),
                    });
                }
            }
        }
    }
}

/// Turns rows of Y, Cb and Cr into rows of red, green and blue.
fn mix((red, blue): (f32, f32), [y, u, v]: &mut [Vec<f32>; 3]) {
    let (to_red, to_blue) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
    let green = 1.0 - red - blue;
    let (green_from_red, green_from_blue) = (red * to_red / green, blue * to_blue / green);
    for ((y, u), v) in y.iter_mut().zip(u).zip(v) {
        let green = *y - green_from_blue * *u - green_from_red * *v;
        (*y, *u, *v) = (*y + to_red * *v, green, *y + to_blue * *u);
    }
}

/// Clips and rounds. Adding 2^23 leaves the nearest integer in the low bits, in vector code, which
/// a saturating cast is not.
fn round(value: f32, white: f32) -> u16 {
    let value = if value > 0.0 { value } else { 0.0 };
    let value = if value < white { value } else { white };
    (value + (1 << 23) as f32).to_bits() as u16
}

/// Finds the sample for each of `len` pixels. Where halving leaves a remainder, the samples are
/// spread evenly over the picture, as FFmpeg writes and reads them.
fn spread(len: usize, halvings: u32) -> impl Fn(usize) -> usize {
    let step = ((len.div_ceil(1 << halvings) as u64) << 32) / len as u64;
    move |pixel| (((2 * pixel as u64 + 1) * step) >> 33) as usize
}
