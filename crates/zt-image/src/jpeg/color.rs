//! From components to pixels: JFIF's YCbCr, and Adobe's inverted CMYK and YCCK.

use super::fixed_point::{BLUE_CB, GREEN_CB, GREEN_CR, RED_CR};
use super::header::{Coding, Frame, Header};
use super::simd;

/// What to make of a JPEG stream's components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JpegColor {
    /// Grey, RGB or CMYK, going by the stream's own markers.
    Declared,
    /// The components as they are stored, each brought to full size.
    Stored,
    /// RGB from three components that are YCbCr whatever the markers say.
    FromYcc,
}

impl JpegColor {
    /// libjpeg's rules, in its order.
    pub(super) fn declared(frame: &Frame, header: &Header) -> Option<Self> {
        let [first, second, third] = frame.components[..] else { return None };
        match header.adobe_transform {
            _ if header.is_jfif => Some(Self::FromYcc),
            Some(0) => Some(Self::Stored),
            Some(_) => Some(Self::FromYcc),
            None => ([first.id, second.id, third.id] == *b"RGB").then_some(Self::Stored),
        }
    }
}

/// A sample: `u8`, or `u16` beyond 8 bits.
pub(super) trait Level: Copy + Send {
    /// The precision of a DCT frame with such samples.
    const DCT_PRECISION: u32;

    fn new(value: u16) -> Self;

    fn get(self) -> u16;

    fn pair(first: u16, second: u16) -> [Self; 2] {
        [Self::new(first), Self::new(second)]
    }

    fn as_bytes(_: &[Self]) -> Option<&[u8]> {
        None
    }

    fn as_bytes_mut(_: &mut [Self]) -> Option<&mut [u8]> {
        None
    }
}

impl Level for u8 {
    const DCT_PRECISION: u32 = 8;

    fn new(value: u16) -> Self {
        value as Self
    }

    fn get(self) -> u16 {
        self.into()
    }

    /// As one 16-bit number, a pair needs no shuffle in vector code.
    fn pair(first: u16, second: u16) -> [Self; 2] {
        (first | second << 8).to_le_bytes()
    }

    fn as_bytes(samples: &[Self]) -> Option<&[u8]> {
        Some(samples)
    }

    fn as_bytes_mut(samples: &mut [Self]) -> Option<&mut [u8]> {
        Some(samples)
    }
}

impl Level for u16 {
    const DCT_PRECISION: u32 = 12;

    fn new(value: u16) -> Self {
        value
    }

    fn get(self) -> u16 {
        self
    }
}

/// How the components of a frame become its pixels.
#[derive(Clone, Copy)]
pub(super) struct Mixing {
    /// Whether the first three are YCbCr.
    from_ycc: bool,
    /// Whether four are inks, which Adobe stores inverted and every reader takes to be so.
    inverted_inks: bool,
    largest: u16,
}

impl Mixing {
    pub(super) fn new(color: JpegColor, frame: &Frame, header: &Header) -> Self {
        let components = frame.components.len();
        let from_ycc = match (color, components) {
            (JpegColor::FromYcc, 3) => true,
            (JpegColor::Declared, 3) => match JpegColor::declared(frame, header) {
                Some(declared) => declared == JpegColor::FromYcc,
                None => frame.coding != Coding::Lossless,
            },
            (JpegColor::Declared, 4) => header.adobe_transform.is_some_and(|value| value != 0),
            _ => false,
        };
        let inverted_inks = color == JpegColor::Declared && components == 4;
        Self { from_ycc, inverted_inks, largest: u16::MAX >> (16 - frame.precision) }
    }

    /// Whether three components are YCbCr of eight bits, as vector code takes them.
    pub(super) fn is_plain_ycc(self) -> bool {
        self.from_ycc && !self.inverted_inks && self.largest == 0xFF
    }

    /// Makes a row of pixels from a row of each component.
    pub(super) fn mix_planes<T: Level>(self, planes: &[&[T]], pixels: &mut [T]) {
        let mut done = 0;
        match *planes {
            [gray] => return pixels.copy_from_slice(gray),
            [y, cb, cr] if self.is_plain_ycc() => {
                if let Some(vectors) = simd::detect()
                    && let [Some(y), Some(cb), Some(cr)] = [y, cb, cr].map(T::as_bytes)
                    && let Some(pixels) = T::as_bytes_mut(pixels)
                {
                    done = vectors.ycc_to_rgb([y, cb, cr], pixels);
                }
            }
            _ => {}
        }
        let pixels = &mut pixels[done * planes.len()..];
        for (index, plane) in planes.iter().enumerate() {
            for (pixel, &sample) in pixels.chunks_exact_mut(planes.len()).zip(&plane[done..]) {
                pixel[index] = sample;
            }
        }
        self.mix_in_place(pixels);
    }

    /// Makes pixels from interleaved components.
    pub(super) fn mix_in_place<T: Level>(self, pixels: &mut [T]) {
        let invert = |sample: T| T::new(self.largest.saturating_sub(sample.get()));
        match (self.from_ycc, self.inverted_inks) {
            (true, true) => {
                // YCCK codes the complement of the inks, so those two inversions cancel.
                for pixel in pixels.as_chunks_mut().0 {
                    let [y, cb, cr, black] = *pixel;
                    let [c, m, y] = self.rgb([y, cb, cr]);
                    *pixel = [c, m, y, invert(black)];
                }
            }
            (true, false) => pixels.as_chunks_mut().0.iter_mut().for_each(|p| *p = self.rgb(*p)),
            (false, true) => pixels.iter_mut().for_each(|sample| *sample = invert(*sample)),
            (false, false) => {}
        }
    }

    /// JFIF's matrix in 16-bit fixed point, with its whole parts taken out so that no product of
    /// 16-bit samples overflows.
    #[inline(always)]
    fn rgb<T: Level>(self, ycc: [T; 3]) -> [T; 3] {
        let [y, cb, cr] = ycc.map(|sample| i32::from(sample.get()));
        let middle = i32::from(self.largest / 2) + 1;
        let [cb, cr] = [cb, cr].map(|chroma| (chroma - middle).min(middle));
        let round = |product: i32| (product + (1 << 15)) >> 16;
        let red = y + cr + round(RED_CR * cr);
        let green = y - cr + round(GREEN_CB * cb + GREEN_CR * cr);
        let blue = y + 2 * cb + round(BLUE_CB * cb);
        [red, green, blue].map(|value| T::new(value.max(0).min(self.largest.into()) as u16))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_conversion_is_that_of_the_portable_code_for_every_chroma() {
        let mixing = Mixing { from_ycc: true, inverted_inks: false, largest: 0xFF };
        let cb: Vec<u8> = (0..=u16::MAX).map(|pair| pair as u8).collect();
        let cr: Vec<u8> = (0..=u16::MAX).map(|pair| (pair >> 8) as u8).collect();
        for luma in [0, 128, 255] {
            let mut fast = vec![0; 3 * cb.len()];
            mixing.mix_planes(&[&vec![luma; cb.len()], &cb, &cr], &mut fast);
            let portable = cb.iter().zip(&cr).flat_map(|(&cb, &cr)| mixing.rgb([luma, cb, cr]));
            assert!(portable.eq(fast));
        }
    }
}
