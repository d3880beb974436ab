//! The files inside a folder, a tar or a zip.

use std::sync::{Mutex, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use zt::{Context, IntoSource, Source};

use crate::input::{Given, Input, Prepared, share};
use crate::interrupt::detach;
use crate::options::Reading;

/// One file of a folder, a tar or a zip. It is a source, and `read()` gives its bytes.
#[pyclass(frozen, extends = Prepared, module = "zt")]
pub(crate) struct Member {
    /// The name as stored, or the path below the folder.
    #[pyo3(get)]
    name: String,
}

impl Member {
    fn of(py: Python<'_>, member: zt::Member) -> PyResult<Bound<'_, Self>> {
        let named = Self { name: member.name().to_owned() };
        Bound::new(
            py,
            PyClassInitializer::from(Prepared(Input::Member(member))).add_subclass(named),
        )
    }
}

#[pymethods]
impl Member {
    #[new]
    fn new(name: String, content: &Bound<'_, PyBytes>) -> PyClassInitializer<Self> {
        let source = Source::from_bytes(share(content)).with_name(&name);
        PyClassInitializer::from(Prepared(Input::Memory(source))).add_subclass(Self { name })
    }

    /// All of the content, each time: for a member that is no array, such as a label.
    fn read<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyBytes>> {
        let input = this.as_super().get().0.clone();
        let content = detach(this.py(), || {
            let source = input.into_source(&Context::new())?;
            source.bytes(0, source.size())
        })?;
        Ok(PyBytes::new(this.py(), &content))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        (this.get_type(), (&this.get().name, Self::read(this)?)).into_bound_py_any(this.py())
    }

    fn __repr__(&self) -> String {
        format!("<zt.Member {:?}>", self.name)
    }
}

enum Item {
    Member(zt::Member),
    Sample(zt::Sample),
}

/// An iterator of `(name, member)`, or of samples as dicts.
#[pyclass(frozen, module = "zt._zt")]
pub(crate) struct Members(Mutex<Box<dyn Iterator<Item = zt::Result<Item>> + Send>>);

#[pymethods]
impl Members {
    #[new]
    #[pyo3(signature = (source, as_samples, /, **options))]
    fn new(
        source: &Bound<'_, PyAny>,
        as_samples: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let reading = Reading::of_sources(options)?;
        let (given, context) = (Given::new(source, &reading)?, &reading.context);
        let members = detach(source.py(), || match given {
            Given::Input(Input::Path(path)) => zt::members(path, context),
            Given::File(stream) if stream.size.is_none() => {
                let name = stream.name.clone().unwrap_or_else(|| "<stream>".into());
                zt::Members::from_stream(stream, name, context)
            }
            other => {
                zt::Members::open(reading.options.source(other.settle(false, context)?)?, context)
            }
        })?;
        Ok(Self(Mutex::new(match as_samples {
            true => Box::new(members.samples().map(|sample| sample.map(Item::Sample))),
            false => Box::new(members.map(|member| member.map(Item::Member))),
        })))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let next = || self.0.lock().unwrap_or_else(PoisonError::into_inner).next().transpose();
        Ok(match detach(py, next)? {
            None => None,
            Some(Item::Member(member)) => {
                Some((member.name().to_owned(), Member::of(py, member)?).into_bound_py_any(py)?)
            }
            Some(Item::Sample(sample)) => {
                let dict = PyDict::new(py);
                dict.set_item("__key__", sample.key)?;
                for (suffix, member) in sample.parts {
                    dict.set_item(suffix, Member::of(py, member)?)?;
                }
                Some(dict.into_any())
            }
        })
    }
}
