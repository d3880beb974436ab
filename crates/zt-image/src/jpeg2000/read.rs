//! From a codestream's stored values to a picture.

use zt_core::{Context, DType, Entry, Error, Kind, Result, Source};

use super::boxes::{Header, space};
use super::codestream::Jpeg2000Stream;
use super::markers::Component;
use zt_picture::Transform;
use zt_picture::{Model, Picture};

pub(super) fn entry(source: &Source, transform: Transform, context: &Context) -> Result<Entry> {
    let stream = Jpeg2000Stream::parse(source, context)?;
    let [height, width, channels] = stream.shape();
    let (bits, signed) = (stream.bits(), stream.is_signed());
    let size = bits.div_ceil(8).next_power_of_two() as usize;
    let model = match (&stream.header.palette, stream.header.space, channels) {
        (Some(_), ..) => palette(&stream)?,
        (_, Some(space::CMYK), 4) => Model::Cmyk,
        (_, Some(space::LAB), 3) => Model::Other { name: "lab", channels },
        _ => Model::of_channels(channels),
    };
    let is_indexed = matches!(model, Model::Palette(_));
    let is_bilevel = bits == 1 && !is_indexed;
    let dtype = DType::number(if is_bilevel { Kind::Bool } else { Kind::Uint }, size);
    let picture = Picture::new(height, width, dtype.unwrap_or(DType::U32), model);

    let entry = picture.still_by_rows(transform, move |pixels, intact, context| {
        let losses = stream.decode_tiles(pixels, context)?;
        match size {
            _ if is_indexed => {}
            1 if is_bilevel => pixels.iter_mut().for_each(|v| *v = u8::from((*v != 0) != signed)),
            1 => finish(&stream, pixels, u32::from, |value| value as u8),
            2 => {
                let load = |bytes| u16::from_ne_bytes(bytes).into();
                finish(&stream, pixels.as_chunks_mut().0, load, |v| (v as u16).to_ne_bytes());
            }
            _ => finish(&stream, pixels.as_chunks_mut().0, u32::from_ne_bytes, u32::to_ne_bytes),
        }
        losses.report_rows(pixels, intact, context)
    })?;
    let mut attributes = entry.attributes().clone();
    attributes.insert("stored_bits", bits);
    if signed {
        attributes.insert("signed", true);
    }
    Ok(entry.with_attributes(attributes))
}

/// Makes every channel unsigned and as deep as its type, and turns luma and chroma into RGB.
fn finish<T: Copy>(
    stream: &Jpeg2000Stream,
    samples: &mut [T],
    load: impl Fn(T) -> u32,
    store: impl Fn(u32) -> T,
) {
    let depth = 8 * size_of::<T>() as u32;
    let [.., channels] = stream.shape();
    for (channel, &Component { bits, signed, .. }) in stream.channels().enumerate() {
        if bits == depth && !signed {
            continue;
        }
        let (most, offset) = (u32::MAX >> (32 - bits), u32::from(signed) << (bits - 1));
        for sample in samples[channel..].iter_mut().step_by(channels) {
            let value = load(*sample).wrapping_add(offset) & most;
            *sample = store(if depth == 8 {
                (value * 255 + most / 2) / most
            } else {
                value << (depth - bits)
            });
        }
    }
    if stream.is_ycbcr() {
        let middle = f64::from(1_u32 << (depth - 1));
        for pixel in samples.chunks_exact_mut(channels) {
            let [y, cb, cr] = [0, 1, 2].map(|channel| f64::from(load(pixel[channel])));
            let (cb, cr) = (cb - middle, cr - middle);
            let rgb = [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb];
            pixel[..3]
                .copy_from_slice(&rgb.map(|v| store((v + 0.5).min(2.0 * middle - 1.0) as u32)));
        }
    }
}

/// The palette box (I.5.3.4), with its columns in the order of the channels (I.5.3.5).
fn palette(stream: &Jpeg2000Stream) -> Result<Model> {
    const THROUGH_PALETTE: u8 = 1;
    const UNSIGNED_BYTE: u8 = 7;
    let Header { palette, mapping, order, space } = &stream.header;
    let malformed = || Error::damaged("the palette is malformed");
    let Some([len0, len1, columns @ 1..=u8::MAX, rest @ ..]) = palette.as_deref() else {
        return Err(malformed());
    };
    let (len, columns) = (usize::from(u16::from_be_bytes([*len0, *len1])), usize::from(*columns));
    let (depths, table) = rest.split_at_checked(columns).ok_or_else(malformed)?;
    let (mapping, _) = mapping.as_chunks::<4>();
    if stream.shape()[2] != 1
        || stream.bits() > 16
        || *space == Some(space::CMYK)
        || depths.iter().any(|&depth| depth != UNSIGNED_BYTE)
        || mapping.iter().any(|[.., how, _]| *how != THROUGH_PALETTE)
    {
        return Err(Error::unsupported(
            "a JPEG 2000 palette is read only from one channel to 8-bit grey or RGB",
        ));
    }
    let mut picks: Vec<usize> = mapping.iter().map(|[.., column]| usize::from(*column)).collect();
    if order.len() == picks.len() {
        picks =
            order.iter().map(|&channel| picks.get(channel).copied().unwrap_or(columns)).collect();
    }
    let color = |row: &[u8]| match picks
        .iter()
        .map(|&column| row.get(column).copied())
        .collect::<Option<Vec<_>>>()?[..]
    {
        [gray] => Some([gray, gray, gray, u8::MAX]),
        [gray, alpha] => Some([gray, gray, gray, alpha]),
        [red, green, blue] => Some([red, green, blue, u8::MAX]),
        [red, green, blue, alpha] => Some([red, green, blue, alpha]),
        _ => None,
    };
    let table = table.get(..len * columns).ok_or_else(malformed)?;
    table
        .chunks_exact(columns)
        .map(color)
        .collect::<Option<_>>()
        .map(Model::Palette)
        .ok_or_else(malformed)
}
