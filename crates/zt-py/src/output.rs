//! Results on their way to NumPy.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use zt::codec::Buffer;
use zt::{ByteOrder, Bytes, DType, Entry, Kind, Stored, Tensor};

use crate::dtype;
use crate::error::invalid;
use crate::interrupt::detach;
use crate::memory::{self, Array};

/// An array that is complete but for the Python object, which needs the GIL.
pub(crate) struct Output {
    dtype: DType,
    shape: Vec<usize>,
    elements: Elements,
}

enum Elements {
    Plain(Bytes),
    Stored(Stored),
}

impl Output {
    /// With `may_share`, what the source holds as it is comes as a read-only view. Everything
    /// else is writable.
    pub(crate) fn read(entry: &Entry, may_share: bool) -> zt::Result<Self> {
        match may_share.then(|| Self::view(entry)).flatten() {
            Some(view) => Ok(view),
            None => Self::of(entry.read()?, may_share),
        }
    }

    /// The entry as it is stored, if that takes no copy.
    pub(crate) fn view(entry: &Entry) -> Option<Self> {
        let (stored, dtype) = (entry.stored().ok()?, entry.dtype().ok()?.clone());
        let is_swapped = stored.byte_order() != ByteOrder::NATIVE;
        if dtype.kind() == Kind::Block || (is_swapped && dtype::is_extension(&dtype)) {
            return None;
        }
        Some(Self { dtype, shape: entry.exact_shape().ok()?, elements: Elements::Stored(stored) })
    }

    pub(crate) fn of(tensor: Tensor, may_share: bool) -> zt::Result<Self> {
        let (dtype, shape) = unpacked(tensor.dtype(), tensor.shape())?;
        let mut bytes = tensor.into_bytes();
        if !may_share && bytes.get_mut().is_none() {
            let mut copy = Buffer::zeroed(bytes.len())?;
            copy.copy_from_slice(&bytes);
            bytes = copy.into();
        }
        Ok(Self { dtype, shape, elements: Elements::Plain(bytes) })
    }
}

impl<'py> IntoPyObject<'py> for Output {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut descr = dtype::to_numpy(py, &self.dtype)?;
        match self.elements {
            Elements::Plain(bytes) => memory::lend(descr, &self.shape, None, bytes),
            Elements::Stored(stored) => {
                if stored.byte_order() != ByteOrder::NATIVE {
                    descr = descr.call_method0("newbyteorder")?.cast_into()?;
                }
                memory::lend(descr, &self.shape, Some(stored.strides()), stored.bytes().clone())
            }
        }
    }
}

/// Blocks come as their bytes, as the gguf package gives them: along the last axis, or flat if they
/// straddle its rows.
fn unpacked(dtype: &DType, shape: &[usize]) -> zt::Result<(DType, Vec<usize>)> {
    Ok(match shape {
        _ if dtype.kind() != Kind::Block => (dtype.clone(), shape.to_vec()),
        [outer @ .., last] if last.is_multiple_of(dtype.block_len()) => {
            (DType::U8, [outer, &[dtype.byte_len(&[*last])?]].concat())
        }
        _ => (DType::U8, vec![dtype.byte_len(shape)?]),
    })
}

/// Reads into the caller's array, which must be just what a plain read would return.
pub(crate) fn read_into(entry: &Entry, out: &Array<'_>) -> PyResult<()> {
    let py = out.py();
    let (dtype, shape) = detach(py, || unpacked(entry.dtype()?, &entry.exact_shape()?))?;
    let descr = dtype::to_numpy(py, &dtype)?;
    if !out.dtype().is_equiv_to(&descr) || out.shape() != shape {
        return Err(invalid(format!(
            "out must be {descr} of shape {}, not {} of shape {}",
            PyTuple::new(py, shape)?,
            out.dtype(),
            PyTuple::new(py, out.shape())?
        )));
    }
    memory::fill(out, |bytes| entry.read_into_bytes(bytes))
}
