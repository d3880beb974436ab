//! Describing a file as the plain records of `zt._results`.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};
use zt::{Archive, Axis, DType, Entry, Error, ErrorKind};

use crate::error::exception;
use crate::input::Input;
use crate::interrupt::detach;
use crate::options::Reading;
use crate::{attributes, dtype};

static INFO: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static ENTRY_INFO: PyOnceLock<Py<PyType>> = PyOnceLock::new();

/// What an entry's headers say. One whose codec is lacking has an error beside its shape.
#[derive(Default)]
pub(crate) struct Description {
    dtype: Option<DType>,
    shape: Option<Vec<Option<usize>>>,
    axes: Option<Vec<Axis>>,
    error: Option<Error>,
}

/// Describes a file from its headers: its `format`, `attributes` and `entries`.
///
/// A length that the headers do not give is `None`, unless `exact` has the file scanned for it. An
/// entry that cannot be read is listed with its `error`. The options are those of `load`.
#[pyfunction]
#[pyo3(signature = (source, exact=false, **options))]
pub(crate) fn probe<'py>(
    source: &Bound<'py, PyAny>,
    exact: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = source.py();
    let reading = Reading::new(None, options)?;
    let input = Input::new(source, &reading)?;
    let (archive, descriptions) = detach(py, || {
        let archive = input.open(false, &reading)?;
        let descriptions = describe_all(&archive, exact)?;
        Ok((archive, descriptions))
    })?;
    info(py, &archive, descriptions)
}

pub(crate) fn describe_all(archive: &Archive, exact: bool) -> zt::Result<Vec<Description>> {
    let outcomes = archive.entries().iter().map(|entry| match describe(entry, exact) {
        Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
        Err(error) => Ok(Description { error: Some(error), ..Description::default() }),
        description => description,
    });
    outcomes.collect()
}

fn describe(entry: &Entry, exact: bool) -> zt::Result<Description> {
    if exact {
        entry.exact_shape()?;
    }
    Ok(Description {
        dtype: Some(entry.dtype()?.clone()),
        shape: Some(entry.shape()?),
        axes: entry.axes(),
        error: entry.error(),
    })
}

pub(crate) fn axis_names(
    py: Python<'_>,
    axes: Option<Vec<Axis>>,
) -> PyResult<Option<Bound<'_, PyTuple>>> {
    axes.map(|axes| PyTuple::new(py, axes.into_iter().map(Axis::name))).transpose()
}

pub(crate) fn info<'py>(
    py: Python<'py>,
    archive: &Archive,
    descriptions: Vec<Description>,
) -> PyResult<Bound<'py, PyAny>> {
    let entry_info = |(entry, description): (&Entry, Description)| {
        ENTRY_INFO.import(py, "zt._results", "EntryInfo")?.call1((
            entry.name(),
            description.dtype.map(|dtype| dtype::shown(py, &dtype)),
            description.shape.map(|shape| PyTuple::new(py, shape)).transpose()?,
            attributes::to_dict(py, entry.attributes())?,
            description.error.map(|error| exception(py, &error)).transpose()?,
            axis_names(py, description.axes)?,
        ))
    };
    let entries = archive.entries().iter().zip(descriptions).map(entry_info);
    INFO.import(py, "zt._results", "Info")?.call1((
        archive.format(),
        entries.collect::<PyResult<Vec<_>>>()?,
        attributes::to_dict(py, archive.attributes())?,
        archive.remarks(),
    ))
}
