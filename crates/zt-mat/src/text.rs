//! Arrays of characters, as strings along their last axis.

use zt_core::{Context, DType, Entry, Error, Result, Tensor};

use crate::element::{Elements, UTF8};
use crate::matrix::Matrix;
use crate::numbers;

pub(crate) fn strings(
    elements: &Elements,
    matrix: &mut Matrix,
    context: &Context,
) -> Result<Entry> {
    let (width, mut shape) = (matrix.shape[matrix.shape.len() - 1], matrix.shape.clone());
    shape.pop();
    if matrix.len() == 0 {
        // As in SciPy, a string with no characters is no string.
        if width == 0 {
            shape[matrix.shape.len() - 2] = 0;
        }
        let empty = Tensor::from_bytes(DType::unicode(width.max(1)), &shape, Vec::<u8>::new())?;
        return Ok(Entry::from_tensor("", empty));
    }
    let units = code_units(elements, matrix, context)?;
    let mut bytes = context.allocate(4 * units.len())?;
    // The first axis is fastest, so the characters of one string lie far apart.
    let strings = units.len() / width;
    for (position, slots) in bytes.chunks_exact_mut(4 * width).enumerate() {
        let first = reversed_position(position, &shape);
        let text = join_surrogates(units[first..].iter().step_by(strings).copied());
        slots
            .chunks_exact_mut(4)
            .zip(text)
            .for_each(|(slot, it)| slot.copy_from_slice(&it.to_ne_bytes()));
    }
    Ok(Entry::from_tensor("", Tensor::from_bytes(DType::unicode(width), &shape, bytes)?))
}

/// One number for each element of the matrix.
fn code_units(elements: &Elements, matrix: &mut Matrix, context: &Context) -> Result<Vec<u32>> {
    let element = matrix.take(elements)?;
    let units: Vec<u32> = if element.kind == UTF8 {
        let bytes = elements.bytes(element, context)?;
        let text = String::from_utf8_lossy(&bytes);
        // MATLAB counts the units of UTF-16, and SciPy whole characters.
        if text.chars().count() == matrix.len() {
            text.chars().map(u32::from).collect()
        } else {
            text.encode_utf16().map(u32::from).collect()
        }
    } else {
        context.limits().check_header_bytes(element.len)?;
        let element = crate::element::Element { kind: element.kind.max(2), ..element };
        let count = element.len as usize / element.dtype()?.size();
        numbers::stored_as(elements, element, &[count], DType::U32)?.read()?.as_slice()?.to_vec()
    };
    match (units.len(), matrix.len()) {
        // Old versions store a lone blank as nothing.
        (0, 1) => Ok(vec![u32::from(b' ')]),
        (held, wanted) if held == wanted => Ok(units),
        (held, _) => Err(Error::damaged(format!(
            "{held} characters do not make the shape {:?}",
            matrix.shape
        ))),
    }
}

/// The position, with the first axis fastest, of what is at `position` with the last fastest.
fn reversed_position(mut position: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |reversed, &len| {
        let index = position % len;
        position /= len;
        reversed * len + index
    })
}

fn join_surrogates(units: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    let mut units = units.peekable();
    std::iter::from_fn(move || {
        let unit = units.next()?;
        let is_pair =
            |low: &u32| (0xd800..0xdc00).contains(&unit) && (0xdc00..0xe000).contains(low);
        Some(match units.next_if(is_pair) {
            Some(low) => 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00),
            None => unit.min(char::MAX.into()),
        })
    })
}
