//! Memory that Rust and NumPy share. All pointer work is here.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::{ptr, slice};

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use zt::{Bytes, Error};

use crate::dtype::Descr;
use crate::error::{invalid, raise};
use crate::interrupt::detach;

pub(crate) type Array<'py> = Bound<'py, PyUntypedArray>;

/// The `base` of an array from zt, which keeps its allocation or mapping alive.
#[pyclass(frozen, module = "zt._zt")]
struct Memory(#[expect(dead_code, reason = "held only to be dropped")] Bytes);

/// An array over `bytes`, writable if nothing else shares them. `strides` default to C order.
pub(crate) fn lend<'py>(
    descr: Descr<'py>,
    shape: &[usize],
    strides: Option<&[u64]>,
    mut bytes: Bytes,
) -> PyResult<Bound<'py, PyAny>> {
    let py = descr.py();
    let cannot_hold = |reason: &dyn std::fmt::Display| {
        raise(Error::unsupported(format!(
            "NumPy cannot hold an array of shape {shape:?}: {reason}"
        )))
    };
    if extent(descr.itemsize(), shape, strides).is_none_or(|extent| extent > bytes.len()) {
        return Err(cannot_hold(&"its elements have another size there"));
    }
    let (data, flags) = match bytes.get_mut() {
        Some(unshared) => (unshared.as_mut_ptr(), NPY_ARRAY_WRITEABLE),
        None => (bytes.as_ptr().cast_mut(), 0),
    };
    let base = Bound::new(py, Memory(bytes))?;
    let mut lengths: Vec<npy_intp> = shape.iter().map(|&len| len as npy_intp).collect();
    let mut strides: Option<Vec<npy_intp>> =
        strides.map(|strides| strides.iter().map(|&stride| stride as npy_intp).collect());
    // SAFETY: every element lies within the bytes, as checked above. They stay where they are
    // while `base` lives, Rust never looks at them again, and they are writable only if unshared.
    // The two calls take over the references to `descr` and `base`.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descr.into_dtype_ptr(),
            lengths.len() as c_int,
            lengths.as_mut_ptr(),
            strides.as_mut().map_or(ptr::null_mut(), Vec::as_mut_ptr),
            data.cast(),
            flags,
            ptr::null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array).map_err(|e| cannot_hold(&e))?;
        match PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), base.into_ptr()) {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

/// The bytes from the first element to the end of the last.
fn extent(item_size: usize, shape: &[usize], strides: Option<&[u64]>) -> Option<usize> {
    match strides {
        _ if shape.contains(&0) => Some(0),
        None => shape.iter().try_fold(item_size, |size, &len| size.checked_mul(len)),
        Some(strides) if strides.len() != shape.len() => None,
        Some(strides) => shape.iter().zip(strides).try_fold(item_size, |end, (&len, &stride)| {
            end.checked_add((len - 1).checked_mul(usize::try_from(stride).ok()?)?)
        }),
    }
}

fn data_and_flags(array: &Array<'_>) -> (*mut u8, c_int) {
    // SAFETY: `array` is a live ndarray, and the thread is attached.
    let fields = unsafe { &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
    (fields.data.cast(), fields.flags)
}

struct Borrowed {
    _array: Py<PyUntypedArray>,
    start: *const u8,
    len: usize,
}

// SAFETY: the pointer is only read through, and `_array` keeps its memory alive on any thread.
unsafe impl Send for Borrowed {}
// SAFETY: as for `Send`.
unsafe impl Sync for Borrowed {}

impl AsRef<[u8]> for Borrowed {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the range is that of the array's elements, which NumPy does not move while it is
        // referenced. As for NumPy's own functions, the caller must not write to it meanwhile.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

/// Shares an array's memory from its lowest address on, and gives the size of each stride.
pub(crate) fn borrow(array: &Array<'_>) -> PyResult<(Bytes, Vec<u64>)> {
    let strides: Vec<u64> = array.strides().iter().map(|step| step.unsigned_abs() as u64).collect();
    let len = extent(array.dtype().itemsize(), array.shape(), Some(&strides))
        .ok_or_else(|| invalid("the array's strides reach past all memory"))?;
    if len == 0 {
        return Ok((Vec::<u8>::new().into(), strides));
    }
    let axes = array.shape().iter().zip(array.strides());
    let lowest = axes.map(|(&len, &stride)| (len - 1) as isize * stride.min(0)).sum();
    let start = data_and_flags(array).0.wrapping_offset(lowest).cast_const();
    Ok((Bytes::from_owner(Borrowed { _array: array.clone().unbind(), start, len }), strides))
}

/// Has `write` fill the caller's `out` array, with the GIL released.
pub(crate) fn fill<T: Send>(
    out: &Array<'_>,
    write: impl FnOnce(&mut [u8]) -> zt::Result<T> + Send,
) -> PyResult<T> {
    let (data, flags) = data_and_flags(out);
    let is_plain = out.is_c_contiguous() && out.is_aligned() && !out.dtype().has_object();
    if flags & NPY_ARRAY_WRITEABLE == 0 || !is_plain {
        return Err(invalid("out must be writable, aligned and contiguous in C order"));
    }
    let bytes = match out.len() * out.dtype().itemsize() {
        0 => &mut [],
        // SAFETY: these are the plain, writable elements of an array that outlives the call. As for
        // NumPy's own `out`, the caller must leave it alone meanwhile.
        len => unsafe { slice::from_raw_parts_mut(data, len) },
    };
    detach(out.py(), || write(bytes))
}
