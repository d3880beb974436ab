//! Sources: paths, URLs, bytes and file objects.

use std::io::{self, Read};
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};
use zt::{Bytes, Context, Error, IntoSource, ReadAt, Source};

use crate::error::from_python;
use crate::interrupt::detach;

/// The most that a file object is asked for at once, which bounds the copy in Python's memory.
const READ_LEN: usize = 8 << 20;

/// A source that is ready to be opened without the GIL.
pub(crate) enum Input {
    /// A path or a URL.
    Text(String),
    Path(PathBuf),
    Memory(Source),
    FileObject(Source),
}

impl Input {
    pub(crate) fn new(source: &Bound<'_, PyAny>, context: &Context) -> PyResult<Self> {
        let py = source.py();
        if let Ok(text) = source.cast::<PyString>() {
            // A name that is not UTF-8 arrives with lone surrogates.
            return text.extract().map(Self::Text).or_else(|_| text.extract().map(Self::Path));
        }
        if let Ok(bytes) = source.cast::<PyBytes>() {
            return Ok(Self::Memory(Source::from_bytes(share(bytes))));
        }
        if source.hasattr(pyo3::intern!(py, "__fspath__"))? {
            return source.extract().map(Self::Path);
        }
        let adapted = py.import("zt._sources")?.call_method1("adapt", (source,))?;
        if adapted.is_instance_of::<PyBytes>() {
            return Self::new(&adapted, context);
        }
        let name: Option<PathBuf> = adapted.getattr("name")?.extract()?;
        let source = match adapted.getattr("size")?.extract()? {
            Some(size) => Source::from_reader(Seekable { file: adapted.unbind(), size }),
            None => {
                let stream = Stream(adapted.unbind());
                detach(py, || Source::from_stream(stream, context))?
            }
        };
        Ok(Self::FileObject(name.into_iter().fold(source, Source::with_name)))
    }

    pub(crate) fn open(self, mmap: bool, context: &Context) -> zt::Result<Source> {
        match self {
            _ if !mmap => self.into_source(context),
            Self::Text(text) if !is_url(&text) => Self::Path(text.into()).open(mmap, context),
            #[allow(unsafe_code)]
            // SAFETY: `mmap=True` is the caller's promise, as documented, to leave the file alone.
            Self::Path(path) => unsafe { Source::map(path) },
            Self::Memory(source) => Ok(source),
            Self::Text(_) | Self::FileObject(_) => {
                Err(Error::invalid("mmap needs a path or bytes, not a URL or a file object"))
            }
        }
    }
}

impl IntoSource for Input {
    fn into_source(self, context: &Context) -> zt::Result<Source> {
        match self {
            Self::Text(text) => text.into_source(context),
            Self::Path(path) => path.into_source(context),
            Self::Memory(source) | Self::FileObject(source) => Ok(source),
        }
    }
}

pub(crate) fn share(bytes: &Bound<'_, PyBytes>) -> Bytes {
    Bytes::from_owner(PyBackedBytes::from(bytes.clone()))
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Copies what `read` returns to the front of `buffer`, and gives its length.
fn fill(
    buffer: &mut [u8],
    read: impl for<'py> FnOnce(Python<'py>, usize) -> PyResult<Bound<'py, PyAny>>,
) -> zt::Result<usize> {
    let len = buffer.len().min(READ_LEN);
    let bytes = Python::try_attach(|py| {
        let bytes = read(py, len).and_then(|bytes| Ok(bytes.extract::<PyBackedBytes>()?));
        bytes.map_err(|raised| from_python(py, raised))
    });
    let bytes = bytes.ok_or_else(|| io::Error::other("the interpreter is shutting down"))??;
    let front = buffer.get_mut(..bytes.len());
    front
        .ok_or_else(|| io::Error::other("read() gave more than was asked"))?
        .copy_from_slice(&bytes);
    Ok(bytes.len())
}

struct Seekable {
    file: Py<PyAny>,
    size: u64,
}

impl ReadAt for Seekable {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> zt::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            let position = offset + filled as u64;
            filled += match fill(&mut buffer[filled..], |py, len| {
                self.file.bind(py).call_method1("read_at", (position, len))
            })? {
                0 => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
                len => len,
            };
        }
        Ok(())
    }
}

struct Stream(Py<PyAny>);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(fill(buffer, |py, len| self.0.bind(py).call_method1("read", (len,)))?)
    }
}
