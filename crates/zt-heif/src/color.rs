//! Turns planes into interleaved pixels, by the equations of ITU-T H.273, section 8.3.

use yuv::{YuvPlanarImage, YuvRange, YuvStandardMatrix};
use zt_core::{Context, Error, Result};
use zt_picture::Region;

use crate::chroma::{SCALE, Upsampler, Upsampling};
use crate::planes::Planes;
use crate::properties::Signal;
use crate::target::Target;

/// A thread takes about so many pixels at once.
const BAND_PIXELS: usize = 256 << 10;

/// Full-size chroma for so many rows stays in the cache.
const STRIP_ROWS: usize = 8;

#[derive(Clone, Copy)]
enum Matrix {
    /// The planes are G, B and R.
    Identity,
    YCgCo,
    /// The shares of red and blue in luma.
    Weights(f32, f32),
}

impl Matrix {
    /// Table 4.
    fn of(signal: Signal) -> Result<Self> {
        Ok(match (signal.matrix, signal.primaries) {
            (0, _) => Self::Identity,
            (1, _) | (12, 1 | 2) => Self::Weights(0.2126, 0.0722),
            // libavif and libheif take an unstated matrix for BT.601.
            (2 | 5 | 6, _) => Self::Weights(0.299, 0.114),
            (4, _) => Self::Weights(0.30, 0.11),
            (7, _) => Self::Weights(0.212, 0.087),
            (8, _) => Self::YCgCo,
            (9, _) | (12, 9) => Self::Weights(0.2627, 0.0593),
            // Equations 39 and 40, for the primaries of Display P3.
            (12, 12) => Self::Weights(0.228_975, 0.079_287),
            (matrix, _) => {
                return Err(Error::unsupported(format!(
                    "colour matrix {matrix} of H.273 is not supported"
                )));
            }
        })
    }

    /// For each of R, G and B, the factors of the three planes.
    fn factors(self) -> [[f32; 3]; 3] {
        match self {
            Self::Identity => [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
            Self::YCgCo => [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
            Self::Weights(red, blue) => {
                let (from_cr, from_cb, green) =
                    (2.0 - 2.0 * red, 2.0 - 2.0 * blue, 1.0 - red - blue);
                let to_green = [1.0, -from_cb * blue / green, -from_cr * red / green];
                [[1.0, 0.0, from_cr], to_green, [1.0, from_cb, 0.0]]
            }
        }
    }
}

/// The level that stands for 0, and how many levels above it stand for 1.
#[derive(Clone, Copy)]
struct Levels {
    zero: f32,
    span: f32,
}

impl Levels {
    fn luma(depth: u32, is_full_range: bool) -> Self {
        let unit = f32::from(1_u16 << (depth - 8));
        match is_full_range {
            true => Self { zero: 0.0, span: 256.0 * unit - 1.0 },
            false => Self { zero: 16.0 * unit, span: 219.0 * unit },
        }
    }

    fn chroma(depth: u32, is_full_range: bool) -> Self {
        let unit = f32::from(1_u16 << (depth - 8));
        Self {
            zero: 128.0 * unit,
            span: if is_full_range { 256.0 * unit - 1.0 } else { 224.0 * unit },
        }
    }

    fn interpolated(self) -> Self {
        Self { zero: self.zero * f32::from(SCALE), span: self.span * f32::from(SCALE) }
    }

    fn normalize(self, samples: &[u16], values: &mut [f32]) {
        let step = self.span.recip();
        for (value, &sample) in values.iter_mut().zip(samples) {
            *value = (f32::from(sample) - self.zero) * step;
        }
    }
}

/// What a picture's planes become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The grey or RGB channels.
    Color,
    /// The last channel, from luma alone.
    Alpha,
}

pub(crate) struct Painter<'a> {
    pub(crate) planes: &'a Planes<'a>,
    pub(crate) signal: Signal,
    pub(crate) upsampling: Upsampling,
    pub(crate) role: Role,
}

impl Painter<'_> {
    /// Fills `target` with a region of the picture, which the planes must hold.
    pub(crate) fn paint(
        &self,
        region: Region,
        target: &mut Target<'_>,
        context: &Context,
    ) -> Result<()> {
        let has_chroma = self.role == Role::Color && self.planes.sampling.chroma.is_some();
        let matrix = has_chroma.then(|| Matrix::of(self.signal)).transpose()?;
        let (top, left) =
            (region.top - self.planes.region.top, region.left - self.planes.region.left);
        let (channels, sample_len) = (target.channels, target.sample_len);
        let (band_rows, row_len) =
            (BAND_PIXELS.div_ceil(region.width), region.width * target.pixel_len());
        context.for_each(
            target.pixels.chunks_mut(band_rows * row_len).enumerate(),
            |(index, pixels)| {
                let band = Region {
                    top: top + index * band_rows,
                    left,
                    height: pixels.len() / row_len,
                    width: region.width,
                };
                let mut target = Target { pixels, channels, sample_len };
                match matrix {
                    Some(Matrix::Weights(red, blue)) if sample_len == 1 => {
                        return self.paint_bytes(
                            band,
                            YuvStandardMatrix::Custom(red, blue),
                            &mut target,
                        );
                    }
                    Some(matrix) => self.paint_any(band, matrix, &mut target),
                    None => self.paint_luma(band, &mut target),
                }
                Ok(())
            },
        )
    }

    fn paint_luma(&self, band: Region, target: &mut Target<'_>) {
        let levels = Levels::luma(self.planes.sampling.depth, self.signal.is_full_range);
        let (mut samples, mut values) = (vec![0; band.width], vec![0.0; band.width]);
        for row in 0..band.height {
            self.planes.load(0, band.top + row, band.left, &mut samples);
            levels.normalize(&samples, &mut values);
            target.quantize(values.iter().copied(), &mut samples);
            match (self.role, target.channels) {
                (Role::Alpha, channels) => target.store(row, channels - 1, [&samples]),
                (Role::Color, 1 | 2) => target.store(row, 0, [&samples]),
                (Role::Color, _) => target.store(row, 0, [&samples[..]; 3]),
            }
        }
    }

    fn paint_any(&self, band: Region, matrix: Matrix, target: &mut Target<'_>) {
        let (depth, is_full_range) = (self.planes.sampling.depth, self.signal.is_full_range);
        let luma = Levels::luma(depth, is_full_range);
        let chroma = match matrix {
            Matrix::Identity => luma,
            // Equations 44 to 50 transform samples that have luma's range.
            Matrix::YCgCo => Levels { span: luma.span, ..Levels::chroma(depth, is_full_range) },
            Matrix::Weights(..) => Levels::chroma(depth, is_full_range),
        };
        let mut upsampler = Upsampler::new(self.planes, self.upsampling);
        let mut samples = vec![0; band.width];
        let [mut y, mut cb, mut cr] = [(); 3].map(|()| vec![0.0; band.width]);
        let mut rgb = [(); 3].map(|()| vec![0; band.width]);
        for row in 0..band.height {
            self.planes.load(0, band.top + row, band.left, &mut samples);
            luma.normalize(&samples, &mut y);
            for (plane, values) in [(1, &mut cb), (2, &mut cr)] {
                chroma
                    .interpolated()
                    .normalize(&upsampler.row(plane, band.top + row)[band.left..], values);
            }
            for (levels, [of_y, of_cb, of_cr]) in rgb.iter_mut().zip(matrix.factors()) {
                let planes = y.iter().zip(&cb).zip(&cr);
                target.quantize(
                    planes.map(|((y, cb), cr)| of_y * y + of_cb * cb + of_cr * cr),
                    levels,
                );
            }
            target.store(row, 0, rgb.each_ref().map(Vec::as_slice));
        }
    }

    /// Nearly every file takes this path, on the `yuv` crate's vector code.
    fn paint_bytes(
        &self,
        band: Region,
        matrix: YuvStandardMatrix,
        target: &mut Target<'_>,
    ) -> Result<()> {
        let range = if self.signal.is_full_range { YuvRange::Full } else { YuvRange::Limited };
        let convert = if target.channels == 3 { yuv::yuv444_to_rgb } else { yuv::yuv444_to_rgba };
        let mut upsampler = Upsampler::new(self.planes, self.upsampling);
        let [mut y, mut cb, mut cr] = [(); 3].map(|()| vec![0; STRIP_ROWS * band.width]);
        let row_len = band.width * target.channels;
        let strips = target.pixels.chunks_mut(STRIP_ROWS * row_len);
        for (top, strip) in (band.top..).step_by(STRIP_ROWS).zip(strips) {
            let height = strip.len() / row_len;
            for row in 0..height {
                let columns = row * band.width..(row + 1) * band.width;
                y[columns.clone()]
                    .copy_from_slice(&self.planes.row(0, top + row)[band.left..][..band.width]);
                for (plane, bytes) in [(1, &mut cb), (2, &mut cr)] {
                    let wide = &upsampler.row(plane, top + row)[band.left..];
                    for (byte, sample) in bytes[columns.clone()].iter_mut().zip(wide) {
                        *byte = ((sample + SCALE / 2) / SCALE) as u8;
                    }
                }
            }
            let (len, width) = (height * band.width, band.width as u32);
            let image = YuvPlanarImage {
                y_plane: &y[..len],
                y_stride: width,
                u_plane: &cb[..len],
                u_stride: width,
                v_plane: &cr[..len],
                v_stride: width,
                width,
                height: height as u32,
            };
            convert(&image, strip, row_len as u32, range, matrix).map_err(Error::damaged)?;
        }
        Ok(())
    }
}
