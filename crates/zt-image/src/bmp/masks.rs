//! Pixels that hold their colours in bit fields.

use zt_core::{DType, Error, Result};

use crate::scanline::swap_red_blue;

const RGB555: [u32; 3] = [0x7c00, 0x03e0, 0x001f];
const RGB888: [u32; 3] = [0xff_0000, 0x00_ff00, 0x00_00ff];

/// The bits of red, green, blue and alpha, each one run of at most 16.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Masks(pub(super) [u32; 4]);

impl Masks {
    pub(super) const BGRA: Self = Self::with_alpha(RGB888, 0xff00_0000);
    const BGR: Self = Self::with_alpha(RGB888, 0);

    const fn with_alpha([red, green, blue]: [u32; 3], alpha: u32) -> Self {
        Self([red, green, blue, alpha])
    }

    /// The layout of a bitmap that states none.
    pub(super) fn implied(bits: usize) -> Self {
        if bits == 16 { Self::with_alpha(RGB555, 0) } else { Self::BGR }
    }

    pub(super) fn stated(masks: [u32; 4], bits: usize) -> Result<Self> {
        let [rgb @ .., alpha] = masks;
        match bits {
            32 if masks == [0; 4] => return Ok(Self::BGRA),
            // Pillow, like Windows, takes the spare bit of these pixels as padding.
            16 if rgb == RGB555 => return Ok(Self::implied(bits)),
            _ => {}
        }
        let in_pixel = u32::MAX >> (32 - bits);
        let is_run = |mask: u32| mask == 0 || mask >> mask.trailing_zeros() == top(mask);
        if rgb == [0; 3]
            || rgb.iter().any(|&mask| mask > in_pixel)
            || !masks.into_iter().all(is_run)
        {
            return Err(Error::damaged(format!("the masks {masks:x?} do not describe a pixel")));
        }
        if masks.iter().any(|mask| mask.count_ones() > 16) {
            return Err(Error::unsupported("channels of more than 16 bits are not supported"));
        }
        Ok(Self::with_alpha(rgb, alpha & in_pixel))
    }

    pub(super) fn channels(self) -> usize {
        if self.0[3] == 0 { 3 } else { 4 }
    }

    pub(super) fn dtype(self) -> DType {
        if self.0.iter().any(|mask| mask.count_ones() > 8) { DType::U16 } else { DType::U8 }
    }
}

/// The largest value of a field.
fn top(mask: u32) -> u32 {
    u32::MAX.unbounded_shr(32 - mask.count_ones())
}

/// One channel: where it is, and what each of its values scales to.
struct Field {
    mask: u32,
    shift: u32,
    levels: Vec<u16>,
}

impl Field {
    fn new(mask: u32, white: u32) -> Self {
        // Rounded down, as Pillow does.
        let levels = (0..=top(mask)).map(|value| (value * white / top(mask).max(1)) as u16);
        Self { mask, shift: mask.trailing_zeros() % 32, levels: levels.collect() }
    }

    fn level(&self, pixel: u32) -> u16 {
        self.levels[((pixel & self.mask) >> self.shift) as usize]
    }
}

/// Turns stored rows into samples of the full range.
pub(super) struct Splitter {
    masks: Masks,
    bits: usize,
    fields: Vec<Field>,
}

impl Splitter {
    pub(super) fn new(masks: Masks, bits: usize) -> Self {
        let white = if masks.dtype() == DType::U8 { u8::MAX.into() } else { u16::MAX.into() };
        let fields = masks.0[..masks.channels()].iter().map(|&mask| Field::new(mask, white));
        Self { masks, bits, fields: fields.collect() }
    }

    pub(super) fn split(&self, stored: &[u8], row: &mut [u8]) {
        match (self.bits, self.masks) {
            (24, Masks::BGR) => swap_red_blue::<3, 3>(stored, row),
            (32, Masks::BGR) => swap_red_blue::<4, 3>(stored, row),
            (32, Masks::BGRA) => swap_red_blue::<4, 4>(stored, row),
            _ if self.masks.dtype() == DType::U8 => self.scale(stored, row, |level| [level as u8]),
            _ => self.scale(stored, row, u16::to_ne_bytes),
        }
    }

    fn scale<const N: usize>(&self, stored: &[u8], row: &mut [u8], store: impl Fn(u16) -> [u8; N]) {
        let pixels = row.as_chunks_mut().0.chunks_exact_mut(self.fields.len());
        for (bytes, samples) in stored.chunks_exact(self.bits / 8).zip(pixels) {
            let pixel = bytes.iter().rfold(0, |pixel, &byte| pixel << 8 | u32::from(byte));
            for (field, sample) in self.fields.iter().zip(samples) {
                *sample = store(field.level(pixel));
            }
        }
    }
}
