//! Changes to the samples of a frame, which are native integers that need not be aligned.

use zt_core::Kind;

use crate::pixels::Pixels;

/// Writes `values` as samples of `size` bytes, which is at least two.
pub(crate) fn widen(values: impl Iterator<Item = u16>, output: &mut [u8], size: usize) {
    fn put<const N: usize>(values: impl Iterator<Item = [u8; N]>, output: &mut [u8]) {
        output.as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    }
    match size {
        2 => put(values.map(u16::to_ne_bytes), output),
        4 => put(values.map(|value| u32::from(value).to_ne_bytes()), output),
        _ => put(values.map(|value| u64::from(value).to_ne_bytes()), output),
    }
}

/// Spreads bits, the lowest of each byte first, over one byte each.
pub(crate) fn unpack_bits(packed: &[u8], first: usize, output: &mut [u8]) {
    for (bit, sample) in (first..).zip(output) {
        *sample = packed[bit / 8] >> (bit % 8) & 1;
    }
}

/// Replaces all but the low `bits` with zeros, or with the sign: old files keep overlays there.
pub(crate) fn trim(frame: &mut [u8], pixels: &Pixels, bits: u32) {
    macro_rules! shift {
        ($type:ty) => {
            for sample in frame.as_chunks_mut().0 {
                let unused = <$type>::BITS - bits;
                *sample = (<$type>::from_ne_bytes(*sample) << unused >> unused).to_ne_bytes();
            }
        };
    }
    match (pixels.dtype.kind(), pixels.sample_size) {
        (_, size) if bits as usize >= 8 * size => {}
        (Kind::Int, 1) => shift!(i8),
        (Kind::Int, 2) => shift!(i16),
        (Kind::Int, 4) => shift!(i32),
        (Kind::Int, _) => shift!(i64),
        (_, 1) => shift!(u8),
        (_, 2) => shift!(u16),
        (_, 4) => shift!(u32),
        (_, _) => shift!(u64),
    }
}

/// Converts YBR_FULL of one or two unsigned bytes to RGB (PS3.3 C.7.6.3.1.2).
pub(crate) fn ybr_to_rgb(frame: &mut [u8], pixels: &Pixels) {
    const GREEN_FROM_CB: f32 = 0.114 * 1.772 / 0.587;
    const GREEN_FROM_CR: f32 = 0.299 * 1.402 / 0.587;
    let middle = f32::from(1_u16 << (pixels.bits_stored - 1));
    let convert = |[y, cb, cr]: [f32; 3]| {
        let (cb, cr) = (cb - middle, cr - middle);
        let rgb = [y + 1.402 * cr, y - GREEN_FROM_CB * cb - GREEN_FROM_CR * cr, y + 1.772 * cb];
        rgb.map(|value| (value + 0.5).min(2.0 * middle - 1.0) as u16)
    };
    if pixels.sample_size == 1 {
        for pixel in frame.as_chunks_mut::<3>().0 {
            *pixel = convert(pixel.map(f32::from)).map(|value| value as u8);
        }
    } else {
        for pixel in frame.as_chunks_mut::<2>().0.as_chunks_mut::<3>().0 {
            *pixel = convert(pixel.map(|sample| u16::from_ne_bytes(sample).into()))
                .map(u16::to_ne_bytes);
        }
    }
}
