//! Writing one file, with the affine as its sform.

use std::io::Write;

use zt_core::codec::{Buffer, Layout, Sink};
use zt_core::{
    Attributes, Axis, ByteOrder, Context, DType, Entry, Error, Index, Result, Selection, Source,
    Value,
};

use crate::datatype;
use crate::header::{
    BITPIX, DATATYPE, DIM, Header, INTENT_CODE, PIXDIM, SCALING, SFORM_CODE, SROW, VOX_OFFSET,
    Version, XYZT_UNITS,
};
use crate::space::{self, Affine};

/// How much of the volume is turned to the file's order at a time.
const SLAB_BYTES: usize = 256 << 20;

/// The share of one thread in compressing.
const SEGMENT_BYTES: usize = 1 << 20;

/// Deflate, with no name and no time, from an unknown system (RFC 1952).
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

const IDENTITY: Affine = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

pub(crate) fn write(
    entry: &Entry,
    affine: Option<Affine>,
    compress: bool,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let (mut dtype, mut shape) = (entry.dtype()?.clone(), entry.exact_shape()?);
    let has_channels = entry.axes().is_some_and(|axes| axes.last() == Some(&Axis::Channel));
    if let (true, &DType::U8, Some(&channels @ (3 | 4))) = (has_channels, &dtype, shape.last()) {
        dtype = datatype::color(channels)?;
        shape.pop();
    }
    let mut header = header(&dtype, &shape, affine, entry.attributes())?.bytes;
    header.extend([0; 4]);

    let mut checksum = crc32fast::Hasher::new();
    let mut len = 0_u32;
    if compress {
        sink.write_all(&GZIP_HEADER)?;
    }
    let mut put = |bytes: &[u8]| {
        if !compress {
            return Ok(sink.write_all(bytes)?);
        }
        checksum.update(bytes);
        len = len.wrapping_add(bytes.len() as u32);
        let deflate = |segment| zt_deflate::deflate_segment(segment, false);
        for segment in context.map(bytes.chunks(SEGMENT_BYTES), deflate)? {
            sink.write_all(&segment)?;
        }
        Ok::<(), Error>(())
    };
    put(&header)?;
    let (last, inner) = (shape[shape.len() - 1], &shape[..shape.len() - 1]);
    let step = (SLAB_BYTES / dtype.byte_len(inner)?.max(1)).max(1);
    for start in (0..last).step_by(step) {
        put(&slab(entry, &dtype, inner, start, step.min(last - start))?)?;
    }
    if compress {
        sink.write_all(&zt_deflate::deflate_segment(&[], true)?)?;
        sink.write_all([checksum.finalize(), len].map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}

/// `count` positions of the last axis from `start`, with the first axis fastest.
fn slab(
    entry: &Entry,
    voxel: &DType,
    inner: &[usize],
    start: usize,
    count: usize,
) -> Result<Buffer> {
    let slice = |start, stop| Index::Slice { start, stop, step: 1 };
    let wanted = slice(Some(start as i64), Some((start + count) as i64));
    let selection: Selection = inner.iter().map(|_| slice(None, None)).chain([wanted]).collect();
    let values = entry.select(selection)?.read()?;
    // The same bytes, seen with their axes reversed.
    let reversed: Vec<usize> = [count].into_iter().chain(inner.iter().rev().copied()).collect();
    let layout = Layout::new(Source::from_bytes(values.bytes().clone()));
    let layout = layout.fortran_order().byte_order(ByteOrder::NATIVE);
    let mut bytes = Buffer::zeroed(values.bytes().len())?;
    Entry::raw("", voxel.clone(), &reversed, layout)?.write_to(&mut bytes[..])?;
    Ok(bytes)
}

fn header(
    dtype: &DType,
    shape: &[usize],
    affine: Option<Affine>,
    attributes: &Attributes,
) -> Result<Header> {
    if !(1..=7).contains(&shape.len()) {
        return Err(Error::unsupported(format!("NIfTI holds 1 to 7 axes, not {}", shape.len())));
    }
    let number = |name| attributes.get(name).and_then(Value::as_float);
    let text = |name| attributes.get(name).and_then(Value::as_str).unwrap_or_default();
    let is_large = shape.iter().any(|&len| i16::try_from(len).is_err());
    let is_second = is_large || number("nifti_version") == Some(2.0);
    let mut header = Header::new(if is_second { Version::Two } else { Version::One });
    header.set(DATATYPE, 0, datatype::code(dtype)? as f64);
    header.set(BITPIX, 0, 8.0 * dtype.size() as f64);
    header.set(VOX_OFFSET, 0, header.version.len() as f64 + 4.0);

    let stated = attributes.get("affine").map(parse_affine);
    let affine = affine.map(Ok).or(stated).transpose()?.unwrap_or(IDENTITY);
    if !affine.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(Error::invalid("the affine must be finite"));
    }
    affine.as_flattened().iter().enumerate().for_each(|(at, &value)| header.set(SROW, at, value));
    // An affine of no stated space is "aligned", as in nibabel.
    let space = space::SPACES.iter().position(|name| *name == text("space")).unwrap_or(1);
    header.set(SFORM_CODE, 0, space as f64 + 1.0);

    header.set(DIM, 0, shape.len() as f64);
    header.set(PIXDIM, 0, 1.0);
    let spacing = attributes.get("spacing").and_then(Value::as_list).unwrap_or_default();
    for axis in 0..7 {
        let zoom = match axis {
            0..3 => affine.iter().map(|row| row[axis] * row[axis]).sum::<f64>().sqrt(),
            _ => spacing.get(axis).and_then(Value::as_float).unwrap_or(1.0),
        };
        header.set(DIM, axis + 1, shape.get(axis).map_or(1.0, |&len| len as f64));
        header.set(PIXDIM, axis + 1, zoom);
    }
    let unit = |table: &[(u8, &str)], name| {
        table.iter().find(|(_, known)| *known == text(name)).map_or(0, |(code, _)| *code)
    };
    let units = unit(&space::SPACE_UNITS, "space_unit") | unit(&space::TIME_UNITS, "time_unit");
    header.set(XYZT_UNITS, 0, units.into());
    header.set(INTENT_CODE, 0, number("intent_code").unwrap_or(0.0));
    header.set_description(text("description"));

    if ["rescale_slope_by_frame", "rescale_intercept_by_frame"]
        .iter()
        .any(|name| attributes.get(name).is_some())
    {
        return Err(Error::unsupported(
            "the slices have slopes or intercepts of their own, and NIfTI has one; read them with rescale",
        ));
    }
    header.set(SCALING, 0, number("rescale_slope").unwrap_or(1.0));
    header.set(SCALING, 1, number("rescale_intercept").unwrap_or(0.0));
    Ok(header)
}

fn parse_affine(value: &Value) -> Result<Affine> {
    let row = |row: &Value| {
        let numbers = row.as_list()?.iter().map(Value::as_float).collect::<Option<Vec<_>>>()?;
        <[f64; 4]>::try_from(numbers).ok()
    };
    let rows = value.as_list().and_then(|rows| rows.iter().map(row).collect::<Option<Vec<_>>>());
    match rows.as_deref() {
        Some(&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]]) => Ok([x, y, z]),
        _ => Err(Error::invalid(
            "the affine attribute must be 4 rows of 4 numbers, the last 0, 0, 0, 1",
        )),
    }
}
