//! The interleaved pixels that a decode fills.

/// Packed pixels to fill, of `uint8` or `uint16` over the full range.
pub(crate) struct Target<'a> {
    pub(crate) pixels: &'a mut [u8],
    pub(crate) channels: usize,
    pub(crate) sample_len: usize,
}

impl Target<'_> {
    pub(crate) fn pixel_len(&self) -> usize {
        self.channels * self.sample_len
    }

    fn full_scale(&self) -> f32 {
        if self.sample_len == 1 { 255.0 } else { 65535.0 }
    }

    /// Rounds values from 0 to 1 to levels of the full range.
    pub(crate) fn quantize(&self, values: impl Iterator<Item = f32>, levels: &mut [u16]) {
        let full_scale = self.full_scale();
        for (level, value) in levels.iter_mut().zip(values) {
            // Adding 2^23 leaves the rounded integer in the low bits, and unlike `as` it vectorises.
            *level = ((value * full_scale).clamp(0.0, full_scale) + 8_388_608.0).to_bits() as u16;
        }
    }

    /// Puts `N` runs of levels into the channels of a row from `first` on.
    pub(crate) fn store<const N: usize>(&mut self, row: usize, first: usize, levels: [&[u16]; N]) {
        let start = row * levels[0].len() * self.pixel_len();
        let row = &mut self.pixels[start..];
        if self.sample_len == 1 {
            interleave(levels, |level| level as u8, row, first, self.channels);
        } else {
            interleave(levels, u16::to_ne_bytes, row.as_chunks_mut().0, first, self.channels);
        }
    }

    /// Divides colour by the alpha in the last channel.
    pub(crate) fn unpremultiply(&mut self) {
        let (len, full_scale) = (self.sample_len, self.full_scale() as u32);
        let get = |sample: &[u8]| match *sample {
            [first, second] => u32::from(u16::from_ne_bytes([first, second])),
            _ => sample[0].into(),
        };
        let pixel_len = self.pixel_len();
        for pixel in self.pixels.chunks_exact_mut(pixel_len) {
            let (color, alpha) = pixel.split_at_mut(pixel_len - len);
            let alpha = get(alpha);
            for sample in color.chunks_exact_mut(len) {
                let level = (get(sample) * full_scale + alpha / 2)
                    .checked_div(alpha)
                    .unwrap_or(0)
                    .min(full_scale);
                match sample {
                    [byte] => *byte = level as u8,
                    _ => sample.copy_from_slice(&(level as u16).to_ne_bytes()),
                }
            }
        }
    }
}

fn interleave<T: Copy, const N: usize>(
    levels: [&[u16]; N],
    sample: impl Fn(u16) -> T,
    row: &mut [T],
    first: usize,
    channels: usize,
) {
    let width = levels[0].len();
    let levels = levels.map(|levels| &levels[..width]);
    let fill = |(column, pixel): (usize, &mut [T])| {
        for channel in 0..N {
            pixel[channel] = sample(levels[channel][column]);
        }
    };
    // With the length of a pixel known, the loop vectorises.
    if channels == N {
        (0..width).zip(row[..width * N].chunks_exact_mut(N)).for_each(fill);
    } else {
        (0..width).zip(row[first..].chunks_mut(channels)).for_each(fill);
    }
}
