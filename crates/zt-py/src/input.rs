//! Sources: paths, URLs, bytes, members and file objects.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};
use zt::{Archive, Bytes, Context, Error, IntoSource, Source};

use crate::file_object::{self, FileObject};
use crate::interrupt::detach;
use crate::memory::{self, Array};
use crate::options::Reading;

/// A source that is ready to be opened without the GIL.
#[derive(Clone)]
pub(crate) enum Input {
    Path(PathBuf),
    Http(String),
    /// A URL that fsspec reads, with its `storage_options`.
    Fsspec(String, Option<Arc<Py<PyAny>>>),
    Memory(Source),
    /// Read by ranges, as a file object is.
    Ranges(Source),
    Member(zt::Member),
    /// What is no source, but costs a batch only its own row.
    Failed(Error),
}

/// An [`Input`], or a file object that has not been read from yet.
pub(crate) enum Given {
    Input(Input),
    File(FileObject),
}

impl Given {
    pub(crate) fn new(source: &Bound<'_, PyAny>, reading: &Reading) -> PyResult<Self> {
        let py = source.py();
        Ok(Self::Input(if let Ok(text) = source.cast::<PyString>() {
            match text.extract() {
                Ok(text) => Input::of_text(text, reading),
                // A name that is not UTF-8 arrives with lone surrogates.
                Err(_) => Input::Path(text.extract()?),
            }
        } else if let Ok(bytes) = source.cast::<PyBytes>() {
            Input::Memory(Source::from_bytes(share(bytes)))
        } else if let Ok(prepared) = source.cast::<Prepared>() {
            prepared.get().0.clone()
        } else if source.hasattr(pyo3::intern!(py, "__fspath__"))? {
            Input::Path(source.extract()?)
        } else {
            let adapted = py.import("zt._sources")?.call_method1("adapt", (source,))?;
            return match adapted.is_instance_of::<PyBytes>() {
                true => Self::new(&adapted, reading),
                false => FileObject::new(adapted).map(Self::File),
            };
        }))
    }

    /// With `is_whole`, a file object is read now, and its owner may then move or close it.
    pub(crate) fn settle(self, is_whole: bool, context: &Context) -> zt::Result<Input> {
        match self {
            Self::Input(input) => Ok(input),
            Self::File(file) => file.into_source(is_whole, context).map(Input::Ranges),
        }
    }
}

impl Input {
    pub(crate) fn new(source: &Bound<'_, PyAny>, reading: &Reading) -> PyResult<Self> {
        match Given::new(source, reading)? {
            Given::Input(input) => Ok(input),
            file => detach(source.py(), || file.settle(false, &reading.context)),
        }
    }

    fn of_text(text: String, reading: &Reading) -> Self {
        // fsspec joins filesystems with `::`, as in `simplecache::s3://`.
        let is_scheme = |scheme: &&str| {
            !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == ':')
        };
        let scheme = text.split_once("://").map(|(scheme, _)| scheme).filter(is_scheme);
        match (scheme.map(str::to_ascii_lowercase).as_deref(), &reading.storage_options) {
            (None, _) => Self::Path(text.into()),
            (Some("http" | "https"), None) => Self::Http(text),
            (Some(_), storage_options) => Self::Fsspec(text, storage_options.clone()),
        }
    }

    pub(crate) fn open(self, mmap: bool, reading: &Reading) -> zt::Result<Archive> {
        match self {
            #[allow(unsafe_code)]
            // SAFETY: `mmap=True` is the caller's promise, as documented, to leave the file alone.
            Self::Path(path) if mmap => unsafe { reading.options.map(path) },
            Self::Path(path) => reading.options.open(path),
            Self::Member(member) => match member.path() {
                Some(path) => Self::Path(path.into()).open(mmap, reading),
                None => reading.options.open(member),
            },
            Self::Http(_) | Self::Fsspec(..) | Self::Ranges(_) if mmap => {
                Err(Error::invalid("mmap needs a path or bytes, not a URL or a file object"))
            }
            other => reading.options.open(other),
        }
    }
}

impl IntoSource for Input {
    fn into_source(self, context: &Context) -> zt::Result<Source> {
        match self {
            Self::Path(path) => path.into_source(context),
            Self::Http(url) => url.into_source(context),
            Self::Fsspec(url, options) => file_object::open_url(&url, options.as_deref(), context),
            Self::Memory(source) | Self::Ranges(source) => Ok(source),
            Self::Member(member) => member.into_source(context),
            Self::Failed(error) => Err(error),
        }
    }

    fn as_location(&self) -> Option<&str> {
        match self {
            Self::Http(url) => Some(url),
            _ => None,
        }
    }
}

pub(crate) fn share(bytes: &Bound<'_, PyBytes>) -> Bytes {
    Bytes::from_owner(PyBackedBytes::from(bytes.clone()))
}

/// A source that Python has no object for.
#[pyclass(frozen, subclass, module = "zt._zt")]
pub(crate) struct Prepared(pub(crate) Input);

#[pymethods]
impl Prepared {
    /// The bytes from `start` up to `end` of an Arrow column, which never change, in place.
    #[staticmethod]
    fn cell(column: Array<'_>, start: u64, end: u64) -> PyResult<Self> {
        let column = Source::from_bytes(memory::borrow(&column)?.0);
        let cell = column.slice(start, end.saturating_sub(start));
        Ok(Self(cell.map_or_else(Input::Failed, Input::Memory)))
    }

    /// A null of an Arrow column.
    #[staticmethod]
    fn null() -> Self {
        Self(Input::Failed(Error::invalid("the source is null")))
    }

    /// The bytes from `start` up to `end` of another source.
    #[staticmethod]
    fn part(source: &Bound<'_, PyAny>, start: u64, end: u64) -> PyResult<Self> {
        let reading = Reading::new(None, None)?;
        let whole = Input::new(source, &reading)?;
        let part = || reading.options.source(whole)?.slice(start, end.saturating_sub(start));
        Ok(Self(Input::Ranges(detach(source.py(), part)?)))
    }
}
