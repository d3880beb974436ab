//! An open file, behind `zt.Archive` and `zt.Entry`.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice, PyTuple};
use zt::{Archive, Entry, Index, Integrity, Selection, Warning};

use crate::error::{exception, raise};
use crate::input::Input;
use crate::interrupt::detach;
use crate::options::Reading;
use crate::output::Output;
use crate::{attributes, dtype, probe, warning};

/// How much iteration decodes at a time.
const BATCH_BYTES: usize = 8 << 20;

type Finding<'py> = (String, &'static str, Option<Bound<'py, PyAny>>);

/// An open file. Its methods name an entry, or take the primary one for `None`.
#[pyclass(frozen, module = "zt._zt")]
pub(crate) struct File {
    pub(crate) archive: Archive,
    pub(crate) mmap: bool,
    /// How much a loop over rows reads at a time.
    batch_bytes: usize,
}

impl File {
    pub(crate) fn of(archive: Archive, mmap: bool, context: &zt::Context) -> Self {
        let mut batch_bytes = BATCH_BYTES;
        while batch_bytes > 0 && context.check_decoded_bytes(batch_bytes as u64).is_err() {
            batch_bytes /= 2;
        }
        Self { archive, mmap, batch_bytes }
    }

    pub(crate) fn entry(&self, name: Option<&str>) -> PyResult<&Entry> {
        name.map_or_else(|| self.archive.primary(), |name| self.archive.entry(name)).map_err(raise)
    }
}

#[pymethods]
impl File {
    #[new]
    #[pyo3(signature = (source, mmap=false, threads=None, /, **options))]
    fn new(
        source: &Bound<'_, PyAny>,
        mmap: bool,
        threads: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let reading = Reading::new(threads, options)?;
        let input = Input::new(source, &reading)?;
        Ok(Self::of(detach(source.py(), || input.open(mmap, &reading))?, mmap, &reading.context))
    }

    #[getter]
    fn format(&self) -> Option<&'static str> {
        self.archive.format()
    }

    fn names(&self) -> Vec<&str> {
        self.archive.entries().iter().map(Entry::name).collect()
    }

    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        attributes::to_dict(py, self.archive.attributes())
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        probe::info(py, &self.archive, detach(py, || probe::describe_all(&self.archive, false))?)
    }

    fn verify<'py>(&self, py: Python<'py>) -> PyResult<(Vec<Finding<'py>>, Vec<String>)> {
        let report = detach(py, || self.archive.verify())?;
        let finding = |(name, integrity): (&str, &Integrity)| {
            let reason = match integrity {
                Integrity::NotChecked(reason) => Some(exception(py, reason)?),
                _ => None,
            };
            Ok((name.to_owned(), integrity.name(), reason))
        };
        Ok((report.entries().map(finding).collect::<PyResult<_>>()?, report.remarks().to_vec()))
    }

    fn entry_attributes<'py>(
        &self,
        py: Python<'py>,
        name: Option<&str>,
    ) -> PyResult<Bound<'py, PyDict>> {
        attributes::to_dict(py, self.entry(name)?.attributes())
    }

    /// Issues the warnings of every read so far, such as those that a save has made.
    fn issue_warnings(&self, py: Python<'_>) -> PyResult<()> {
        warning::issue(py, &self.archive.warnings())
    }

    /// Raises if there is no such entry.
    fn require(&self, name: &str) -> PyResult<()> {
        self.entry(Some(name)).map(drop)
    }

    fn dtype<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        let entry = self.entry(name)?;
        Ok(dtype::shown(py, detach(py, || entry.dtype())?))
    }

    /// The shape as far as the headers give it.
    fn stated_shape<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyTuple>> {
        let entry = self.entry(Some(name))?;
        PyTuple::new(py, detach(py, || entry.shape())?)
    }

    fn axes<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let entry = self.entry(Some(name))?;
        probe::axis_names(py, detach(py, || Ok(entry.axes()))?)
    }

    fn shape<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyTuple>> {
        let entry = self.entry(name)?;
        PyTuple::new(py, detach(py, || entry.exact_shape())?)
    }

    /// The whole entry as a view of the mapping, if it can be one.
    fn view(&self, py: Python<'_>, name: Option<&str>) -> PyResult<Option<Output>> {
        let entry = self.entry(name)?;
        let view = if self.mmap { detach(py, || Ok(Output::view(entry)))? } else { None };
        if view.is_some() {
            warning::issue(py, &self.archive.warnings())?;
        }
        Ok(view)
    }

    /// Reads what is left after applying each of `selections` in turn.
    #[pyo3(signature = (name, *selections))]
    fn read(&self, name: Option<&str>, selections: &Bound<'_, PyTuple>) -> PyResult<Output> {
        let (py, entry) = (selections.py(), self.entry(name)?.clone());
        let selection = |key: Bound<'_, PyAny>| key.try_iter()?.map(|item| index(&item?)).collect();
        let selections: Vec<Selection> =
            selections.iter().map(selection).collect::<PyResult<_>>()?;
        let array = detach(py, || {
            let part = selections.into_iter().try_fold(entry, |part, next| part.select(next))?;
            Output::read(&part, self.mmap)
        })?;
        warning::issue(py, &self.archive.warnings()).map(|()| array)
    }

    /// Whether the entry is read as something other than its values.
    fn is_quantized(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        let entry = self.entry(Some(name))?;
        detach(py, || Ok(entry.is_quantized()))
    }

    fn read_as(&self, name: &str, dtype: &Bound<'_, PyAny>) -> PyResult<Output> {
        let (py, entry, dtype) =
            (dtype.py(), self.entry(Some(name))?, dtype::from_argument(dtype)?);
        detach(py, || Output::read(&entry.cast(dtype)?, false))
    }

    /// Groups of names whose elements are stored once.
    fn tied_names(&self, py: Python<'_>) -> PyResult<Vec<Vec<&str>>> {
        detach(py, || Ok(self.archive.tied_entries()))
    }

    fn parts(&self, py: Python<'_>, name: Option<&str>) -> PyResult<Parts> {
        let entry = self.entry(name)?;
        let batches = detach(py, || {
            let row_len = entry.dtype()?.byte_len(entry.exact_shape()?.get(1..).unwrap_or(&[]))?;
            entry.batches((self.batch_bytes / row_len.max(1)).max(1))
        })?;
        Ok(Parts(Mutex::new((batches, Vec::new()))))
    }
}

fn index(item: &Bound<'_, PyAny>) -> PyResult<Index> {
    if item.is(item.py().Ellipsis()) {
        return Ok(Index::Ellipsis);
    }
    if item.is_instance_of::<PySlice>() {
        let part = |name| item.getattr(name)?.extract::<Option<i64>>();
        let (start, stop, step) = (part("start")?, part("stop")?, part("step")?.unwrap_or(1));
        return Ok(Index::Slice { start, stop, step });
    }
    item.extract().map(Index::At).or_else(|_| item.extract().map(Index::List))
}

/// Consecutive parts of an entry's first axis, and the warnings that they have issued.
#[pyclass(frozen, module = "zt._zt")]
struct Parts(Mutex<(zt::Batches, Vec<Warning>)>);

#[pymethods]
impl Parts {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Output>> {
        let (part, fresh) = detach(py, || {
            let (parts, issued) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(part) = parts.next().transpose()? else { return Ok((None, Vec::new())) };
            let mut fresh = part.warnings().to_vec();
            fresh.retain(|found| issued.iter().all(|old| old.message() != found.message()));
            issued.extend_from_slice(&fresh);
            Ok((Some(Output::of(part, false)?), fresh))
        })?;
        warning::issue(py, &fresh).map(|()| part)
    }
}
