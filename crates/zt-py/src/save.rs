//! Writing.

use std::path::PathBuf;

use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use zt::codec::Layout;
use zt::{Archive, Attributes, Entry, Index, Selection, Source};

use crate::error::raise;
use crate::file::File;
use crate::interrupt::detach;
use crate::keywords::argument;
use crate::memory::{self, Array};
use crate::options::saving;
use crate::{attributes, dtype};

/// An entry over the array's own memory, whatever its strides and byte order.
pub(crate) fn entry_of(name: &str, array: &Array<'_>) -> PyResult<Entry> {
    let mut orders = Vec::new();
    let dtype = dtype::from_numpy(&array.dtype(), &mut orders)?;
    let (bytes, strides) = memory::borrow(array)?;
    let layout = Layout::new(Source::from_bytes(bytes)).strides(strides).field_orders(orders);
    let entry = Entry::raw(name, dtype, array.shape(), layout).map_err(raise)?;
    if array.strides().iter().all(|&stride| stride >= 0) {
        return Ok(entry);
    }
    let direction = |&stride: &isize| Index::Slice {
        start: None,
        stop: None,
        step: if stride < 0 { -1 } else { 1 },
    };
    entry.select(array.strides().iter().map(direction).collect::<Selection>()).map_err(raise)
}

/// An array, or a lazy entry as its file and name.
fn entry(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Entry> {
    if let Ok(array) = value.cast() {
        return entry_of(name, array);
    }
    let (file, stored_name): (Bound<'_, File>, String) = value.extract()?;
    Ok(file.get().entry(Some(&stored_name))?.clone().with_name(name))
}

/// `data` is an open file, a dict of what [`entry`] takes, or one such value. The attributes go to
/// the file, and to a lone array too, since that is where formats of one array look.
fn archive(data: &Bound<'_, PyAny>, attributes: Option<&Bound<'_, PyAny>>) -> PyResult<Archive> {
    let given = attributes.map(|given| attributes::from_mapping(given, 0)).transpose()?;
    let given = given.unwrap_or_default();
    let add_given = |attributes: &mut Attributes| {
        for (name, value) in given.iter() {
            attributes.insert(name, value.clone());
        }
    };
    let mut archive = Archive::new();
    if let Ok(file) = data.cast::<File>() {
        archive = file.get().archive.clone();
    } else if let Ok(dict) = data.cast::<PyDict>() {
        for (name, value) in dict {
            let name: String = argument("an array's name", &name, "a string")?;
            archive.push(entry(&name, &value)?).map_err(raise)?;
        }
    } else {
        let lone = entry("data", data)?;
        let mut own = lone.attributes().clone();
        add_given(&mut own);
        archive = lone.with_attributes(own).into();
    }
    add_given(archive.attributes_mut());
    Ok(archive)
}

#[pyfunction]
#[pyo3(signature = (path, data, attributes, threads, **options))]
pub(crate) fn save(
    path: &Bound<'_, PyAny>,
    data: &Bound<'_, PyAny>,
    attributes: Option<&Bound<'_, PyAny>>,
    threads: Option<&Bound<'_, PyAny>>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<()> {
    let path: PathBuf = argument("path", path, "a path")?;
    let (options, archive) = (saving(threads, options)?, archive(data, attributes)?);
    detach(data.py(), || options.save(path, archive))
}

#[pyfunction]
#[pyo3(signature = (data, attributes, threads, **options))]
pub(crate) fn encode<'py>(
    data: &Bound<'py, PyAny>,
    attributes: Option<&Bound<'py, PyAny>>,
    threads: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (options, archive) = (saving(threads, options)?, archive(data, attributes)?);
    let encoded = detach(data.py(), || options.encode(archive))?;
    // Unlike `new`, this raises MemoryError and does not panic.
    PyBytes::new_with(data.py(), encoded.len(), |bytes| {
        bytes.copy_from_slice(&encoded);
        Ok(())
    })
}

#[pyfunction]
pub(crate) fn append(path: &Bound<'_, PyAny>, data: &Bound<'_, PyAny>) -> PyResult<()> {
    let (path, rows): (PathBuf, _) = (argument("path", path, "a path")?, archive(data, None)?);
    detach(data.py(), || zt::npy::append(path, rows))
}
