//! Reading in one call.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use zt::{Archive, Context, Entry, Error, ErrorKind};

use crate::input::Input;
use crate::interrupt::detach;
use crate::keywords::{Keywords, argument};
use crate::memory::Array;
use crate::options::Reading;
use crate::output::{self, Output};
use crate::{dtype, warning};

/// Below this, starting a thread costs more than it saves.
const PARALLEL_BYTES: usize = 2 << 20;

/// Reads one array from a path, a URL, bytes or a binary file object.
///
/// With no `name` it takes the file's only entry, or a movie's video. The result is writable and
/// in C order. With `mmap=True`, an entry stored raw comes instead as a read-only view of the
/// file, which must not change while the view lives, and its checksum is not checked. `out` is an
/// array of the right dtype and shape to fill and return. `threads` defaults to all cores.
///
/// The `options` are listed with their types in `zt._options`, and explained in the manual.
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
    let input = Input::new(source, &reading)?;
    let open = || {
        let archive = input.open(mmap, &reading)?;
        let entry = name.map_or_else(|| archive.primary(), |name| archive.entry(&name))?.clone();
        Ok((archive, entry))
    };
    let (warnings, array) = if let Some(out) = out {
        let (archive, entry) = detach(py, open)?;
        output::read_into(&entry, &out)?;
        (archive.warnings(), out.into_any())
    } else {
        let (array, warnings) = detach(py, || {
            let (archive, entry) = open()?;
            Ok((Output::read(&entry, mmap)?, archive.warnings()))
        })?;
        (warnings, array.into_pyobject(py)?)
    };
    warning::issue(py, &warnings).map(|()| array)
}

/// Reads every array of a file into a dict, in the file's order.
///
/// The arguments are those of `load`. `names` keeps the entries with a name, a prefix or a glob,
/// and a float `dtype` leaves integers alone. An entry that cannot be read fails the call, unless
/// its headers tell so and `skip_unreadable` is set.
#[pyfunction]
#[pyo3(signature = (source, *, mmap=false, threads=None, skip_unreadable=false, **options))]
pub(crate) fn load_all<'py>(
    source: &Bound<'py, PyAny>,
    mmap: bool,
    threads: Option<&Bound<'py, PyAny>>,
    skip_unreadable: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = source.py();
    let mut keywords = Keywords::new(options);
    // As an option of opening, a float type would change the integers too.
    let cast = keywords.take_if("dtype", |_| true).map(|given| dtype::from_argument(&given.value));
    let (cast, reading) = (cast.transpose()?, Reading::take_for_one(threads, &mut keywords)?);
    keywords.finish()?;
    let input = Input::new(source, &reading)?;
    let (entries, arrays, warnings) = detach(py, || {
        let mut archive = input.open(mmap, &reading)?;
        if let Some(dtype) = cast {
            archive = archive.cast(dtype);
        }
        archive.check_total_bytes()?;
        let entries = if skip_unreadable { readable(&archive) } else { archive.entries().to_vec() };
        let context = across_entries(&entries, reading.context)?;
        let arrays = context.map(&entries, |entry| Output::read(entry, mmap))?;
        Ok((entries, arrays, archive.warnings()))
    })?;
    warning::issue(py, &warnings)?;
    let dict = PyDict::new(py);
    for (entry, array) in entries.iter().zip(arrays) {
        dict.set_item(entry.name(), array)?;
    }
    Ok(dict)
}

/// A failed request or a missing shard says nothing of the entry, so it is not passed over.
fn readable(archive: &Archive) -> Vec<Entry> {
    let is_passing = |error: Error| matches!(error.kind(), ErrorKind::Io | ErrorKind::Interrupted);
    archive.entries().iter().filter(|entry| entry.error().is_none_or(is_passing)).cloned().collect()
}

/// Threads go to several entries at once, unless one is most of the work and needs them itself.
fn across_entries(entries: &[Entry], context: Context) -> zt::Result<Context> {
    if context.threads() == 1 {
        return Ok(context);
    }
    let size = |entry: &Entry| entry.dtype()?.byte_len(&entry.exact_shape()?);
    let sizes = entries.iter().map(size).collect::<zt::Result<Vec<_>>>()?;
    let total = sizes.iter().copied().fold(0, usize::saturating_add);
    let is_spread = total >= PARALLEL_BYTES && sizes.iter().all(|&size| size <= total / 3 * 2);
    Ok(if is_spread { context } else { context.with_threads(1) })
}
