//! Describing a file as the plain records of `zt._results`.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};
use zt::{Archive, DType, Entry, ErrorKind};

use crate::error::exception;
use crate::input::Input;
use crate::interrupt::detach;
use crate::options::Reading;
use crate::{attributes, dtype};

static INFO: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static ENTRY_INFO: PyOnceLock<Py<PyType>> = PyOnceLock::new();

type Description = zt::Result<(DType, Vec<Option<usize>>)>;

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
    let input = Input::new(source, &reading.context)?;
    let (archive, descriptions) = detach(py, || {
        let archive = reading.options.open(input)?;
        let descriptions = describe_all(&archive, exact)?;
        Ok((archive, descriptions))
    })?;
    info(py, &archive, descriptions)
}

pub(crate) fn describe_all(archive: &Archive, exact: bool) -> zt::Result<Vec<Description>> {
    let outcomes = archive.entries().iter().map(|entry| match describe(entry, exact) {
        Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
        description => Ok(description),
    });
    outcomes.collect()
}

fn describe(entry: &Entry, exact: bool) -> Description {
    if exact {
        entry.exact_shape()?;
    }
    Ok((entry.dtype()?.clone(), entry.shape()?))
}

pub(crate) fn info<'py>(
    py: Python<'py>,
    archive: &Archive,
    descriptions: Vec<Description>,
) -> PyResult<Bound<'py, PyAny>> {
    let entry_info = |(entry, description): (&Entry, Description)| {
        let (dtype, shape, error) = match description {
            Ok((dtype, shape)) => {
                (Some(dtype::shown(py, &dtype)), Some(PyTuple::new(py, shape)?), None)
            }
            Err(error) => (None, None, Some(exception(py, &error)?)),
        };
        let attributes = attributes::to_dict(py, entry.attributes())?;
        let class = ENTRY_INFO.import(py, "zt._results", "EntryInfo")?;
        class.call1((entry.name(), dtype, shape, attributes, error))
    };
    let entries = archive.entries().iter().zip(descriptions).map(entry_info);
    INFO.import(py, "zt._results", "Info")?.call1((
        archive.format(),
        entries.collect::<PyResult<Vec<_>>>()?,
        attributes::to_dict(py, archive.attributes())?,
    ))
}
