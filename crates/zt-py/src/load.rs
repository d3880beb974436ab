//! Reading in one call.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use zt::{Archive, Context, Entry};

use crate::error::exception;
use crate::input::Input;
use crate::interrupt::detach;
use crate::memory::Array;
use crate::options::{Reading, argument};
use crate::output::{self, Output};

/// Below this, starting a thread costs more than it saves.
const PARALLEL_BYTES: usize = 2 << 20;

/// Reads one array from a path, a URL, bytes or a binary file object.
///
/// With no `name` it takes the file's only entry, or a movie's video. The result is writable and
/// in C order. With `mmap=True`, an entry stored raw comes instead as a read-only view of the
/// file, which must not change while the view lives, and its checksum is not checked. `out` is an
/// array of the right dtype and shape to fill and return. `threads` defaults to all cores.
///
/// Options for images and video: `color` ("gray", "rgb", "rgba" or "index"), `resize` (height,
/// width), `draft`, `orient`, `masks`. For audio and video: `seconds` (start, end), `rate`, `mono`.
/// Limits: `max_decoded_bytes`, `max_header_bytes`, `max_entries`, `max_depth`.
#[pyfunction]
#[pyo3(signature = (source, name=None, *, mmap=false, out=None, threads=None, **options))]
pub(crate) fn load<'py>(
    source: &Bound<'py, PyAny>,
    name: Option<&Bound<'py, PyAny>>,
    mmap: bool,
    out: Option<&Bound<'py, PyAny>>,
    threads: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = source.py();
    let name: Option<String> = name.map(|name| argument("name", name, "a string")).transpose()?;
    let out: Option<Array<'_>> = out.map(|out| argument("out", out, "an ndarray")).transpose()?;
    let reading = Reading::new(threads, options)?;
    let input = Input::new(source, &reading.context)?;
    let open = || {
        let archive = reading.options.open(input.open(mmap, &reading.context)?)?;
        name.map_or_else(|| archive.primary(), |name| archive.entry(&name)).cloned()
    };
    match out {
        Some(out) => output::read_into(&detach(py, open)?, &out).map(|()| out.into_any()),
        None => detach(py, || Output::read(&open()?, mmap))?.into_pyobject(py),
    }
}

/// Reads every array of a file into a dict, in the file's order.
///
/// The arguments are those of `load`. If one entry cannot be read the call fails; `open` reaches
/// the others.
#[pyfunction]
#[pyo3(signature = (source, *, mmap=false, threads=None, **options))]
pub(crate) fn load_all<'py>(
    source: &Bound<'py, PyAny>,
    mmap: bool,
    threads: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = source.py();
    let reading = Reading::new(threads, options)?;
    let input = Input::new(source, &reading.context)?;
    let (archive, arrays) = detach(py, || {
        let archive = reading.options.open(input.open(mmap, &reading.context)?)?;
        let context = across_entries(&archive, reading.context)?;
        let arrays = context.map(archive.entries(), |entry| Output::read(entry, mmap))?;
        Ok((archive, arrays))
    })?;
    let dict = PyDict::new(py);
    for (entry, array) in archive.entries().iter().zip(arrays) {
        dict.set_item(entry.name(), array)?;
    }
    Ok(dict)
}

/// Threads go to several entries at once, unless one is most of the work and needs them itself.
fn across_entries(archive: &Archive, context: Context) -> zt::Result<Context> {
    if context.threads() == 1 {
        return Ok(context);
    }
    let size = |entry: &Entry| entry.dtype()?.byte_len(&entry.exact_shape()?);
    let sizes = archive.entries().iter().map(size).collect::<zt::Result<Vec<_>>>()?;
    let total = sizes.iter().copied().fold(0, usize::saturating_add);
    let is_spread = total >= PARALLEL_BYTES && sizes.iter().all(|&size| size <= total / 3 * 2);
    Ok(if is_spread { context } else { context.with_threads(1) })
}

type Failures<'py> = Vec<(usize, Bound<'py, PyAny>)>;

/// The array, the position of each of its rows among `sources`, and the failures.
#[pyfunction]
#[pyo3(signature = (sources, threads, **options))]
pub(crate) fn load_batch<'py>(
    py: Python<'py>,
    sources: Vec<Bound<'py, PyAny>>,
    threads: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<(Output, Vec<usize>, Failures<'py>)> {
    let reading = Reading::new(threads, options)?;
    let inputs = sources.iter().map(|source| Input::new(source, &reading.context));
    let inputs = inputs.collect::<PyResult<Vec<_>>>()?;
    let (array, indices, errors) = detach(py, || {
        let batch = reading.options.load_batch(inputs)?;
        Ok((Output::of(batch.array, false)?, batch.indices, batch.errors))
    })?;
    let errors = errors.iter().map(|(index, error)| Ok((*index, exception(py, error)?)));
    Ok((array, indices, errors.collect::<PyResult<_>>()?))
}
