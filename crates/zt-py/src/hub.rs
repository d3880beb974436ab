//! What `zt.compression` needs besides reading and writing files.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zt::image::{Color, Gif, Transform};
use zt::lz4::Lz4;
use zt::{Entry, Format, Source};

use crate::file::File;
use crate::input::{Input, share};
use crate::interrupt::{self, detach};
use crate::memory::Array;
use crate::options::Reading;
use crate::output::Output;
use crate::save::entry_of;

/// The format of a file that starts with `head` and is called `name`.
#[pyfunction]
pub(crate) fn detect(head: &Bound<'_, PyBytes>, name: &str) -> PyResult<&'static str> {
    let source = Source::from_bytes(share(head)).with_name(name);
    detach(head.py(), || zt::detect(source))
}

#[pyfunction]
pub(crate) fn pack<'py>(
    py: Python<'py>,
    arrays: Vec<Array<'py>>,
    format: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    let entries = arrays.iter().map(|array| entry_of("data", array));
    let entries = entries.collect::<PyResult<Vec<_>>>()?;
    let packed = detach(py, || {
        zt::pack(&entries.iter().map(Entry::read).collect::<zt::Result<Vec<_>>>()?, format)
    })?;
    Ok(PyBytes::new(py, &packed))
}

/// A GIF as the palette indices of its first frame.
#[pyfunction]
pub(crate) fn gif_indices(source: &Bound<'_, PyAny>) -> PyResult<File> {
    let reading = Reading::new(None, None)?;
    let input = Input::new(source, &reading)?;
    let gif = Gif::new().transform(Transform::new().color(Color::Index).frame(0));
    let archive =
        detach(source.py(), || gif.open(&reading.options.source(input)?, &reading.context))?;
    Ok(File::of(archive, false, &zt::Context::new()))
}

/// Cuts a canvas apart.
#[pyfunction]
pub(crate) fn unpack(
    buffer: &Bound<'_, PyBytes>,
    format: &str,
    shapes: Vec<Vec<usize>>,
) -> PyResult<Vec<Output>> {
    let bytes = share(buffer);
    detach(buffer.py(), || {
        let arrays = zt::unpack(bytes, format, &shapes, None, &interrupt::context())?;
        arrays.into_iter().map(|array| Output::of(array, false)).collect()
    })
}

/// Decompresses straight into the `bytes` object.
#[pyfunction]
pub(crate) fn decompress_lz4<'py>(buffer: &Bound<'py, PyBytes>) -> PyResult<Bound<'py, PyBytes>> {
    let (py, source) = (buffer.py(), Source::from_bytes(share(buffer)));
    let (entry, len) = detach(py, || {
        let context = interrupt::context();
        let entry = Lz4::new().open(&source, &context)?.primary()?.clone();
        let len = entry.exact_shape()?.iter().product();
        context.check_decoded_bytes(len as u64)?;
        Ok((entry, len))
    })?;
    PyBytes::new_with(py, len, |bytes| detach(py, || entry.read_into_bytes(bytes)))
}
