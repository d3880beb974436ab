//! Numeric, logical, complex and sparse arrays.

use zt_core::codec::{Decoder, Output};
use zt_core::{Attributes, Context, DType, Entry, Error, Result};

use crate::element::{Element, Elements};
use crate::matrix::Matrix;

/// The numbers of `element` as `class`. MATLAB stores them in the narrowest type that is exact,
/// with the first axis fastest.
pub(crate) fn stored_as(
    elements: &Elements,
    element: Element,
    shape: &[usize],
    class: DType,
) -> Result<Entry> {
    let stored = element.dtype()?;
    if stored.byte_len(shape)? as u64 != element.len {
        let len = element.len;
        return Err(Error::damaged(format!(
            "{len} bytes of {stored} do not make the shape {shape:?}"
        )));
    }
    let layout = elements.layout(element).fortran_order();
    Entry::raw("", stored, shape, layout)?.cast(class)
}

pub(crate) fn dense(elements: &Elements, matrix: &mut Matrix, class: DType) -> Result<Entry> {
    let shape = matrix.shape.clone();
    if matrix.len() == 0 {
        let dtype = if matrix.is_logical { DType::BOOL } else { class };
        let empty = zt_core::Tensor::from_bytes(dtype, &shape, Vec::<u8>::new())?;
        return Ok(Entry::from_tensor("", empty));
    }
    values(elements, matrix, &shape, class, |element| element)
}

/// The real part that comes next in `matrix`, with the imaginary one if it has any. `trim` cuts
/// each element to its values.
fn values(
    elements: &Elements,
    matrix: &mut Matrix,
    shape: &[usize],
    class: DType,
    trim: impl Fn(Element) -> Element,
) -> Result<Entry> {
    let (is_complex, is_logical) = (matrix.is_complex, matrix.is_logical);
    let mut part = |class| stored_as(elements, trim(matrix.take(elements)?), shape, class);
    if !is_complex {
        return part(if is_logical { DType::BOOL } else { class });
    }
    // There are no complex integers outside MATLAB.
    let (float, complex) = match class {
        DType::F32 => (DType::F32, DType::C64),
        _ => (DType::F64, DType::C128),
    };
    Entry::decoded("", complex, shape, Complex([part(float.clone())?, part(float)?]))
}

/// The real and the imaginary part, which are stored apart.
struct Complex([Entry; 2]);

impl Decoder for Complex {
    fn selectable_axes(&self) -> usize {
        0
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        for (index, part) in self.0.iter().enumerate() {
            let (size, values) = (part.dtype()?.size(), part.read()?);
            let slots = output.bytes()?.chunks_exact_mut(size).skip(index).step_by(2);
            slots
                .zip(values.bytes().chunks_exact(size))
                .for_each(|(slot, it)| slot.copy_from_slice(it));
        }
        Ok(())
    }
}

/// The parts of a sparse matrix, under the names that torch gives those of compressed columns.
pub(crate) fn sparse(
    elements: &Elements,
    matrix: &mut Matrix,
) -> Result<[(&'static str, Entry); 3]> {
    let &[_, columns] = &matrix.shape[..] else {
        return Err(Error::damaged("a sparse matrix has more than two axes"));
    };
    let (rows, starts) = (matrix.take(elements)?, matrix.take(elements)?);
    let starts = stored_as(elements, starts, &[columns + 1], DType::I32)?;
    let count = starts.select(-1)?.read()?.as_slice::<i32>()?[0];
    let count = usize::try_from(count)
        .map_err(|_| Error::damaged("a sparse matrix has a negative size"))?;
    // MATLAB writes the spare room that it had allocated too.
    let trim = |element: Element| {
        let used = element.dtype().map_or(0, |stored| stored.size() as u64 * count as u64);
        Element { len: element.len.min(used), ..element }
    };
    let is_logical = matrix.is_logical;
    let values = values(elements, matrix, &[count], DType::F64, |element| {
        // It writes logical values as a byte each, under the tag of doubles.
        let is_mislabelled = is_logical && element.kind == 9 && element.len < 8 * count as u64;
        trim(if is_mislabelled { Element { kind: 2, ..element } } else { element })
    })?;
    let mut attributes = Attributes::new();
    attributes.insert("layout", "sparse_csc");
    attributes.insert("logical_shape", matrix.shape.clone());
    let rows = stored_as(elements, trim(rows), &[count], DType::I32)?;
    let parts = [("ccol_indices", starts), ("row_indices", rows), ("values", values)];
    Ok(parts.map(|(name, entry)| (name, entry.with_attributes(attributes.clone()))))
}
