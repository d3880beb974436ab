//! Many arrays in one buffer, laid out as Activeloop Hub stores them.

use zt_core::codec::Buffer;
use zt_core::{Bytes, Context, DType, Entry, Error, Result, Selection, Source, Tensor};

use crate::catalog::{self, Follows, Row};
use crate::{OpenOptions, SaveOptions};

/// Packs arrays of one dtype into one buffer, which keeps neither their shapes nor their number.
///
/// With `lz4` their bytes are joined in one block. With a still-image format they are laid left to
/// right along the top of a canvas of zeros, and must have the same number of channels. If all
/// are empty, so is the buffer.
///
/// # Errors
/// If `format` is neither of those, the arrays do not go together, or it cannot hold them.
pub fn pack(arrays: &[Tensor], format: &str) -> Result<Vec<u8>> {
    let format = resolve(format)?;
    let arrays: Vec<&Tensor> = arrays.iter().filter(|array| !array.shape().contains(&0)).collect();
    let Some(first) = arrays.first() else { return Ok(Vec::new()) };
    if let Some(other) = arrays.iter().find(|array| array.dtype() != first.dtype()) {
        return Err(Error::invalid(format!(
            "{} and {} cannot share a buffer",
            first.dtype(),
            other.dtype()
        )));
    }
    #[cfg(feature = "lz4")]
    if format.follows(Follows::PackBytes) {
        let parts: Vec<&[u8]> = arrays.iter().map(|array| &**array.bytes()).collect();
        return match parts[..] {
            [only] => zt_lz4::compress(only, zt_lz4::Framing::Block),
            _ => zt_lz4::compress(&parts.concat(), zt_lz4::Framing::Block),
        };
    }
    SaveOptions::new().format(format.name).encode(paint(&arrays)?)
}

/// Takes apart a buffer that [`pack`] or Hub wrote, given the shapes that were packed.
///
/// An image knows its `dtype`; lz4 needs to be told. Empty arrays are `uint8` if nothing tells.
///
/// # Errors
/// If the buffer is damaged, or does not hold arrays of those shapes and that type.
pub fn unpack<S: AsRef<[usize]>>(
    buffer: impl Into<Bytes>,
    format: &str,
    shapes: &[S],
    dtype: Option<&DType>,
    context: &Context,
) -> Result<Vec<Tensor>> {
    let format = resolve(format)?;
    let source = Source::from_bytes(buffer);
    let options = OpenOptions::new().context(context.clone());
    let shapes: Vec<&[usize]> = shapes.iter().map(AsRef::as_ref).collect();
    let Some(sample) = shapes.iter().find(|shape| !shape.contains(&0)) else {
        return shapes.iter().map(|shape| empty(dtype.unwrap_or(&DType::U8), shape)).collect();
    };
    if format.follows(Follows::PackBytes) {
        let dtype = dtype
            .ok_or_else(|| Error::invalid("an lz4 buffer does not store its dtype; give one"))?;
        return split(&read(&options, format, &source)?.into_bytes(), &shapes, dtype);
    }
    let canvas = read_canvas(options, format, &source, picture_shape(sample)?[2])?;
    match dtype {
        Some(dtype) if dtype != canvas.dtype() => {
            Err(Error::invalid(format!("the buffer holds {}, not {dtype}", canvas.dtype())))
        }
        _ => cut(canvas, &shapes),
    }
}

fn resolve(format: &str) -> Result<&'static Row> {
    let options = OpenOptions::new();
    let row = options.configured().by_name(format).and_then(|found| catalog::row(found.name()));
    match row.filter(|row| row.follows(Follows::PackBytes) || catalog::is_still(row.name)) {
        Some(row) if row.is_built => Ok(row),
        Some(absent) => Err(absent.refusal()),
        None => Err(Error::invalid(format!(
            "arrays are packed as lz4 or a still image, not {format:?}"
        ))),
    }
}

fn empty(dtype: &DType, shape: &[usize]) -> Result<Tensor> {
    Tensor::from_bytes(dtype.clone(), shape, Vec::<u8>::new())
}

fn read(options: &OpenOptions, format: &Row, source: &Source) -> Result<Tensor> {
    options.clone().format(format.name).open(source)?.primary()?.read()
}

fn split(bytes: &Bytes, shapes: &[&[usize]], dtype: &DType) -> Result<Vec<Tensor>> {
    let mismatch = || {
        Error::invalid(format!(
            "the buffer holds {} bytes, which is not what the shapes take",
            bytes.len()
        ))
    };
    let mut end = 0_usize;
    let mut arrays = Vec::new();
    for shape in shapes {
        let start = end;
        end = start.saturating_add(dtype.byte_len(shape)?);
        arrays.push(Tensor::from_bytes(
            dtype.clone(),
            shape,
            bytes.slice(start..end).ok_or_else(mismatch)?,
        )?);
    }
    if end == bytes.len() { Ok(arrays) } else { Err(mismatch()) }
}

/// Height, width and channels.
fn picture_shape(shape: &[usize]) -> Result<[usize; 3]> {
    match *shape {
        [height, width] => Ok([height, width, 1]),
        [height, width, channels] => Ok([height, width, channels]),
        _ => Err(Error::invalid(format!("shape {shape:?} is not that of a picture"))),
    }
}

fn paint(arrays: &[&Tensor]) -> Result<Tensor> {
    let shapes =
        arrays.iter().map(|array| picture_shape(array.shape())).collect::<Result<Vec<_>>>()?;
    let (dtype, channels) = (arrays[0].dtype(), shapes[0][2]);
    if shapes.iter().any(|shape| shape[2] != channels) {
        return Err(Error::invalid(
            "pictures that share a buffer must have the same number of channels",
        ));
    }
    let height = shapes.iter().map(|shape| shape[0]).max().unwrap_or(0);
    let shape = [height, shapes.iter().map(|shape| shape[1]).sum(), channels];
    let mut canvas = Buffer::zeroed(dtype.byte_len(&shape)?)?;
    let canvas_row = canvas.len() / height;
    let mut left = 0;
    for (array, [height, ..]) in arrays.iter().zip(shapes) {
        let row_len = array.bytes().len() / height;
        for (to, from) in
            canvas.chunks_exact_mut(canvas_row).zip(array.bytes().chunks_exact(row_len.max(1)))
        {
            to[left..left + row_len].copy_from_slice(from);
        }
        left += row_len;
    }
    Tensor::from_bytes(dtype.clone(), &shape, canvas)
}

/// Of a format that does not keep every channel count, the one that was packed is asked for.
fn read_canvas(
    options: OpenOptions,
    format: &Row,
    source: &Source,
    channels: usize,
) -> Result<Tensor> {
    let canvas = read(&options, format, source)?;
    match (picture_shape(canvas.shape())?[2], channels) {
        (found, wanted) if found == wanted => Ok(canvas),
        #[cfg(feature = "_image")]
        (_, 1 | 3 | 4) if format.follows(Follows::PackRecolored) => {
            use zt_image::Color::{Gray, Rgb, Rgba};
            read(&options.color([Gray, Gray, Rgb, Rgba][channels - 1]), format, source)
        }
        (found, wanted) => {
            Err(Error::invalid(format!("the buffer holds {found} channels, not {wanted}")))
        }
    }
}

fn cut(canvas: Tensor, shapes: &[&[usize]]) -> Result<Vec<Tensor>> {
    let dtype = canvas.dtype().clone();
    let [canvas_height, canvas_width, _] = picture_shape(canvas.shape())?;
    let canvas = Entry::from_tensor("canvas", canvas);
    let mut right = 0_usize;
    let mut arrays = Vec::new();
    for shape in shapes {
        if shape.contains(&0) {
            arrays.push(empty(&dtype, shape)?);
            continue;
        }
        let ([height, width, _], left) = (picture_shape(shape)?, right);
        right = left.saturating_add(width);
        if height > canvas_height || right > canvas_width {
            return Err(Error::invalid(format!(
                "the shapes do not fit the {canvas_height} by {canvas_width} picture"
            )));
        }
        let area = Selection::from_iter([0..height, left..right]);
        arrays.push(canvas.select(area)?.read()?.reshape(shape)?);
    }
    Ok(arrays)
}
