//! Luma and chroma (TIFF 6.0 sections 20 and 21).

use zt_core::{Error, Result};

use super::directory::Directory;
use super::tag;

const BT_601: [f64; 3] = [0.299, 0.587, 0.114];
const FULL_RANGE: [f64; 6] = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];

const FRACTION_BITS: u32 = 16;
const HALF: i32 = 1 << (FRACTION_BITS - 1);

/// Expands data units, each some luma samples and one pair of chroma, to three bytes a pixel.
pub(super) fn upsample(units: &[u8], [across, down]: [usize; 2], width: usize, output: &mut [u8]) {
    let lumas = across * down;
    let units_len = width.div_ceil(across) * (lumas + 2);
    for (y, row) in output.as_chunks_mut::<3>().0.chunks_exact_mut(width).enumerate() {
        let units = units[y / down * units_len..].chunks_exact(lumas + 2);
        for (pixels, unit) in row.chunks_mut(across).zip(units) {
            for (pixel, &luma) in pixels.iter_mut().zip(&unit[y % down * across..]) {
                *pixel = [luma, unit[lumas], unit[lumas + 1]];
            }
        }
    }
}

/// Converts bytes to RGB, rounding as libtiff does.
#[derive(Clone, Debug)]
pub(super) struct Converter {
    /// The level of each code of Y, Cb and Cr.
    levels: [[i16; 256]; 3],
    /// In fixed point: Cr in red, Cr in green, Cb in green and Cb in blue.
    gains: [i32; 4],
}

impl Converter {
    pub(super) fn read(directory: &Directory) -> Result<Self> {
        let [red, green, blue] =
            directory.reals(tag::YCBCR_COEFFICIENTS)?.unwrap_or(BT_601).map(|v| v as f32);
        let reference =
            directory.reals(tag::REFERENCE_BLACK_WHITE)?.unwrap_or(FULL_RANGE).map(|v| v as f32);
        if green == 0.0 {
            return Err(Error::damaged("the luma has no green"));
        }
        let levels = std::array::from_fn(|channel| {
            let (black, white) = (reference[2 * channel], reference[2 * channel + 1]);
            let span = if white == black { 1.0 } else { white - black };
            let range = if channel == 0 { 255.0 } else { 127.0 };
            std::array::from_fn(|code| {
                ((code as f32 - black.trunc()) * range / span).clamp(-4096.0, 4096.0) as i16
            })
        });
        let (from_cr, from_cb) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
        let gains = [from_cr, red * from_cr / green, blue * from_cb / green, from_cb]
            .map(|gain| (gain.clamp(0.0, 2.0) * (1 << FRACTION_BITS) as f32).round() as i32);
        Ok(Self { levels, gains })
    }

    /// Converts the first three of every `channels` bytes.
    pub(super) fn convert(&self, pixels: &mut [u8], channels: usize) {
        let [red_cr, green_cr, green_cb, blue_cb] = self.gains;
        for pixel in pixels.chunks_exact_mut(channels) {
            let [y, cb, cr] = [0, 1, 2].map(|c| i32::from(self.levels[c][usize::from(pixel[c])]));
            let shifts = [red_cr * cr, -green_cr * cr - green_cb * cb, blue_cb * cb];
            let rgb =
                shifts.map(|shift| (y + ((shift + HALF) >> FRACTION_BITS)).clamp(0, 255) as u8);
            pixel[..3].copy_from_slice(&rgb);
        }
    }
}
