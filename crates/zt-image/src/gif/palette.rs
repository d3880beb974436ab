//! Finds the exact palette of a frame.

use zt_core::{Error, Result};

use crate::scanline::{BLACK, is_gray_ramp};

/// Four times the most colours, so that a search for one is short and meets a free slot.
const SLOT_BITS: u32 = 10;
/// Knuth's multiplier for hashing 32 bits.
const GOLDEN_RATIO: u32 = 0x9e37_79b1;

fn cannot_hold(what: &str) -> Error {
    Error::unsupported(format!(
        "GIF cannot hold {what}; give a quality to allow the loss, or write PNG, APNG or WebP"
    ))
}

/// The colours of a frame in order of appearance, with a hash table of their indices.
struct Colors {
    palette: Vec<[u8; 4]>,
    slots: Vec<Option<([u8; 4], u8)>>,
}

impl Colors {
    fn new() -> Self {
        Self { palette: Vec::new(), slots: vec![None; 1 << SLOT_BITS] }
    }

    fn index(&mut self, color: [u8; 4]) -> Result<u8> {
        let mut slot = u32::from_le_bytes(color).wrapping_mul(GOLDEN_RATIO) >> (32 - SLOT_BITS);
        while let Some((known, index)) = self.slots[slot as usize] {
            if known == color {
                return Ok(index);
            }
            slot = (slot + 1) % (1 << SLOT_BITS);
        }
        let index = u8::try_from(self.palette.len())
            .map_err(|_| cannot_hold("more than 256 colours in a frame, transparency included"))?;
        self.slots[slot as usize] = Some((color, index));
        self.palette.push(color);
        Ok(index)
    }
}

/// The palette and indices of pixels with 2 to 4 `channels`. `hole` gets an index even if unused.
pub(super) fn index_pixels(
    pixels: &[u8],
    channels: usize,
    hole: Option<[u8; 4]>,
) -> Result<(Vec<[u8; 4]>, Vec<u8>)> {
    let mut colors = Colors::new();
    if let Some(hole) = hole {
        colors.index(hole)?;
    }
    let indices = pixels.chunks_exact(channels).map(|pixel| colors.index(rgba(pixel)));
    let mut indices = indices.collect::<Result<Vec<u8>>>()?;
    let mut palette = colors.palette;
    // A ramp would read back as a grey picture.
    if palette.len() > 1 && is_gray_ramp(&palette) {
        let last = (palette.len() - 1) as u8;
        palette.reverse();
        indices.iter_mut().for_each(|index| *index = last - *index);
    }
    Ok((palette, indices))
}

/// The colour of the first fully transparent pixel.
pub(super) fn find_hole(pixels: &[u8], channels: usize) -> Option<[u8; 4]> {
    pixels.chunks_exact(channels).map(rgba).find(|color| color[3] == 0)
}

pub(super) fn rgba(pixel: &[u8]) -> [u8; 4] {
    match *pixel {
        [gray, alpha] => [gray, gray, gray, alpha],
        [red, green, blue] => [red, green, blue, u8::MAX],
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => BLACK,
    }
}

/// The index of the one colour that is not opaque.
pub(super) fn transparent_index(palette: &[[u8; 4]]) -> Result<Option<u8>> {
    let mut clear = (0..=u8::MAX).zip(palette).filter(|(_, color)| color[3] < u8::MAX);
    if clear.clone().any(|(_, color)| color[3] > 0) {
        return Err(cannot_hold("partly transparent pixels"));
    }
    match (clear.next(), clear.next()) {
        (first, None) => Ok(first.map(|(index, _)| index)),
        _ => Err(cannot_hold("transparent pixels of more than one colour")),
    }
}
