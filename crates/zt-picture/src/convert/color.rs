//! Converts pixels to 8-bit grey, RGB or RGBA, with Pillow's arithmetic, or to 16-bit RGB.

use zt_core::{DType, Error, Result};

use super::depth::Depth;
use super::sample::{samples, samples_mut};
use super::view::View;
use crate::picture::{Model, Picture};

const BLACK: [u8; 4] = [0, 0, 0, u8::MAX];

/// How many pixels are scaled to another depth at a time.
const RUN: usize = 1024;

pub(super) fn convert(
    from: &Picture,
    source: View<'_>,
    to: &Picture,
    target: &mut [u8],
) -> Result<()> {
    match to.model {
        _ if to.dtype == DType::U16 => to_rgb16(from, source, target),
        Model::Gray => convert_with(from, source, target, |rgba| [luma(rgba)]),
        Model::Rgb => convert_with(from, source, target, |[r, g, b, _]| [r, g, b]),
        _ => {
            convert_with(from, source, target, |rgba| rgba)?;
            let Some(key) = from.color_key else { return Ok(()) };
            let mut rows = source.rows().zip(target.chunks_exact_mut(4 * from.width));
            rows.try_for_each(|(source, rgba)| apply_key(from, source, key, rgba))
        }
    }
}

/// Takes every pixel through RGBA, which `pack` turns into the wanted channels.
fn convert_with<const N: usize>(
    from: &Picture,
    source: View<'_>,
    target: &mut [u8],
    pack: impl Fn([u8; 4]) -> [u8; N] + Copy,
) -> Result<()> {
    let rows = source.rows().zip(target.as_chunks_mut().0.chunks_exact_mut(from.width));
    if let Model::Palette(colors) = &from.model {
        let color = |index: usize| pack(*colors.get(index).unwrap_or(&BLACK));
        let table: [[u8; N]; 256] = std::array::from_fn(color);
        for (source, target) in rows {
            if from.dtype.size() == 1 {
                map(source, target, |[index]| table[usize::from(index)]);
            } else {
                map(source, target, |index| color(u16::from_ne_bytes(index).into()));
            }
        }
        return Ok(());
    }
    let convert = |source: &[u8], target: &mut [[u8; N]]| match from.model {
        Model::Gray => map(source, target, |[v]| pack([v, v, v, u8::MAX])),
        Model::GrayAlpha => map(source, target, |[v, a]| pack([v, v, v, a])),
        Model::Rgb => map(source, target, |[r, g, b]| pack([r, g, b, u8::MAX])),
        Model::Cmyk => map(source, target, |inks| pack(from_cmyk(inks))),
        _ => map(source, target, pack),
    };
    let Some(depth) = Depth::of(from, source, &DType::U8)? else {
        rows.for_each(|(source, target)| convert(source, target));
        return Ok(());
    };
    let mut scaled = [0_u8; 4 * RUN];
    for (source, target) in rows {
        for (source, target) in source.chunks(RUN * from.pixel_len()).zip(target.chunks_mut(RUN)) {
            depth.scale(source, &mut scaled)?;
            convert(&scaled, target);
        }
    }
    Ok(())
}

fn to_rgb16(from: &Picture, source: View<'_>, target: &mut [u8]) -> Result<()> {
    // Colours of 8 bits are those of `rgb`, each byte repeated to reach the whole range.
    if matches!(from.model, Model::Palette(_)) || from.bits == 8 && from.dtype == DType::U8 {
        return convert_with(from, source, target, |[r, g, b, _]| [r, r, g, g, b, b]);
    }
    let (depth, channels) = (Depth::of(from, source, &DType::U16)?, from.model.channels());
    let rows = samples_mut::<u16>(target)?.as_chunks_mut().0.chunks_exact_mut(from.width);
    let mut scaled = [0_u16; 4 * RUN];
    for (source, target) in source.rows().zip(rows) {
        for (source, target) in source.chunks(RUN * from.pixel_len()).zip(target.chunks_mut(RUN)) {
            let samples = match &depth {
                Some(depth) => depth.scale(source, &mut scaled).map(|()| &scaled[..])?,
                None => samples::<u16>(source)?,
            };
            for (pixel, rgb) in samples.chunks_exact(channels).zip(target) {
                *rgb = match *pixel {
                    [c, m, y, k] if from.model == Model::Cmyk => [c, m, y].map(|ink| {
                        !k - ((u32::from(ink) * u32::from(!k) + 0x7FFF) / 0xFFFF) as u16
                    }),
                    [r, g, b, ..] => [r, g, b],
                    _ => [pixel[0]; 3],
                };
            }
        }
    }
    Ok(())
}

fn map<const M: usize, const N: usize>(
    source: &[u8],
    target: &mut [[u8; N]],
    convert: impl Fn([u8; M]) -> [u8; N],
) {
    for (source, target) in source.as_chunks().0.iter().zip(target) {
        *target = convert(*source);
    }
}

/// ITU-R BT.601's weights in 16-bit fixed point.
fn luma([r, g, b, _]: [u8; 4]) -> u8 {
    ((u32::from(r) * 19595 + u32::from(g) * 38470 + u32::from(b) * 7471 + 0x8000) >> 16) as u8
}

fn from_cmyk([c, m, y, k]: [u8; 4]) -> [u8; 4] {
    let light = |ink: u8| !k - ((u16::from(ink) * u16::from(!k) + 127) / 255) as u8;
    [light(c), light(m), light(y), u8::MAX]
}

/// Makes the pixels transparent whose stored samples are `key`.
fn apply_key(from: &Picture, source: &[u8], key: [u16; 3], rgba: &mut [u8]) -> Result<()> {
    fn clear<T: Copy + Into<u16>>(source: &[T], key: &[u16], rgba: &mut [u8]) {
        for (pixel, rgba) in source.chunks_exact(key.len()).zip(rgba.as_chunks_mut::<4>().0) {
            if pixel.iter().zip(key).all(|(&sample, &key)| sample.into() == key) {
                rgba[3] = 0;
            }
        }
    }
    let key = &key[..from.model.channels().min(key.len())];
    match from.dtype {
        DType::BOOL | DType::U8 => clear(source, key, rgba),
        DType::U16 => clear(samples::<u16>(source)?, key, rgba),
        ref other => return Err(Error::invalid(format!("{other} pixels have no colour key"))),
    }
    Ok(())
}
