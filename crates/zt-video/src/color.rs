//! The one path from a decoder's planes to RGB.

use yuv::{YuvPlanarImage, YuvRange, YuvStandardMatrix};
use zt_core::{Error, Result};

/// What a bitstream or a container says about colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ColorTags {
    /// A code of ITU-T H.273, table 4.
    matrix: Option<u64>,
    is_full_range: Option<bool>,
}

impl ColorTags {
    pub(crate) const UNSPECIFIED: u64 = 2;

    pub(crate) fn new(matrix: u64, is_full_range: Option<bool>) -> Self {
        // Writers that zero the field do not mean RGB, and decoders give true RGB as such.
        let is_stated = matches!(matrix, 1 | 4..=17);
        Self { matrix: is_stated.then_some(matrix), is_full_range }
    }

    /// Takes from `fallback` what these tags leave unsaid.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            matrix: self.matrix.or(fallback.matrix),
            is_full_range: self.is_full_range.or(fallback.is_full_range),
        }
    }

    /// The shares of red and of blue in luma.
    fn weights(self) -> Result<(f32, f32)> {
        match self.matrix {
            None | Some(5 | 6) => Ok((0.299, 0.114)),
            Some(1) => Ok((0.2126, 0.0722)),
            Some(4) => Ok((0.30, 0.11)),
            Some(7) => Ok((0.212, 0.087)),
            Some(9) => Ok((0.2627, 0.0593)),
            Some(code) => {
                Err(Error::unsupported(format!("colour matrix {code} of H.273; re-encode it")))
            }
        }
    }
}

/// One component. Its first byte is the top left sample.
#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) stride: usize,
}

/// A picture as Y, Cb and Cr. Samples of more than 8 bits are 16-bit, little-endian.
pub(crate) struct Planes<'a> {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) depth: u32,
    /// How many times chroma is halved, across and down.
    pub(crate) subsampling: (u32, u32),
    pub(crate) planes: [Plane<'a>; 3],
}

impl Planes<'_> {
    pub(crate) fn write_rgb(&self, tags: ColorTags, rgb: &mut [u8]) -> Result<()> {
        let (weights, is_full_range) = (tags.weights()?, tags.is_full_range == Some(true));
        let convert = match (self.depth, self.subsampling) {
            (8, (1, 1)) if self.height.is_multiple_of(2) => yuv::yuv420_to_rgb,
            (8, (1, 0)) => yuv::yuv422_to_rgb,
            (8, (0, 0)) => yuv::yuv444_to_rgb,
            _ => {
                self.write_any(weights, is_full_range, rgb);
                return Ok(());
            }
        };
        let [y, u, v] = self.planes;
        let image = YuvPlanarImage {
            y_plane: y.bytes,
            y_stride: y.stride as u32,
            u_plane: u.bytes,
            u_stride: u.stride as u32,
            v_plane: v.bytes,
            v_stride: v.stride as u32,
            width: self.width as u32,
            height: self.height as u32,
        };
        let range = if is_full_range { YuvRange::Full } else { YuvRange::Limited };
        let matrix = YuvStandardMatrix::Custom(weights.0, weights.1);
        convert(&image, rgb, 3 * image.width, range, matrix).map_err(Error::damaged)
    }

    /// Converts any depth and subsampling, by the equations of H.273, section 8.3.
    fn write_any(&self, (red, blue): (f32, f32), is_full_range: bool, rgb: &mut [u8]) {
        let unit = (1 << (self.depth - 8)) as f32;
        let top = 256.0 * unit - 1.0;
        let (black, luma_span, chroma_span) =
            if is_full_range { (0.0, top, top) } else { (16.0 * unit, 219.0 * unit, 224.0 * unit) };
        let (to_red, to_blue) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
        let green = 1.0 - red - blue;
        let (green_from_red, green_from_blue) = (red * to_red / green, blue * to_blue / green);
        let mut rows = [(); 3].map(|()| vec![0.0; self.width]);
        for (row, pixels) in rgb.chunks_exact_mut(3 * self.width).enumerate() {
            let [y, u, v] = &mut rows;
            self.load(0, row, (black, 255.0 / luma_span), y);
            self.load(1, row, (128.0 * unit, 255.0 / chroma_span), u);
            self.load(2, row, (128.0 * unit, 255.0 / chroma_span), v);
            for (((pixel, y), u), v) in
                pixels.as_chunks_mut().0.iter_mut().zip(&*y).zip(&*u).zip(&*v)
            {
                let green = y - green_from_blue * u - green_from_red * v;
                *pixel = [y + to_red * v, green, y + to_blue * u].map(|value| (value + 0.5) as u8);
            }
        }
    }

    /// Puts one component of each pixel of a row on a scale of 255.
    fn load(&self, component: usize, row: usize, (zero, scale): (f32, f32), values: &mut [f32]) {
        let (across, down) = if component == 0 { (0, 0) } else { self.subsampling };
        let Plane { bytes, stride } = self.planes[component];
        let (to_row, to_column) = (spread(self.height, down), spread(self.width, across));
        let bytes = &bytes[to_row(row) * stride..];
        for (column, value) in values.iter_mut().enumerate() {
            let sample = match self.depth {
                8 => bytes[to_column(column)].into(),
                _ => u16::from_le_bytes(bytes.as_chunks().0[to_column(column)]),
            };
            *value = (f32::from(sample) - zero) * scale;
        }
    }
}

/// Finds the sample for each of `len` pixels. Where halving leaves a remainder, the samples are
/// spread evenly over the picture, as FFmpeg writes and reads them.
fn spread(len: usize, halvings: u32) -> impl Fn(usize) -> usize {
    let step = ((len.div_ceil(1 << halvings) as u64) << 32) / len as u64;
    move |pixel| (((2 * pixel as u64 + 1) * step) >> 33) as usize
}
