//! Reading Python's file objects from Rust. `python/zt/_sources.py` prepares them.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use zt::{Context, ReadAt, Source};

use crate::error::from_python;

/// The most that a file object is asked for at once, which bounds the copy in Python's memory.
const READ_LEN: usize = 8 << 20;

/// A `FileObject` of the Python half.
pub(crate) struct FileObject {
    file: Py<PyAny>,
    pub(crate) name: Option<PathBuf>,
    /// `None` if it has to be read in order.
    pub(crate) size: Option<u64>,
    pub(crate) seeks_slowly: bool,
}

impl FileObject {
    pub(crate) fn new(file: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self {
            name: file.getattr("name")?.extract()?,
            size: file.getattr("size")?.extract()?,
            seeks_slowly: file.getattr("seeks_slowly")?.extract()?,
            file: file.unbind(),
        })
    }

    /// With `is_whole`, or if it cannot seek well, the file is read now and not touched again.
    pub(crate) fn into_source(self, is_whole: bool, context: &Context) -> zt::Result<Source> {
        let name = self.name.clone();
        let source = match self.size {
            None => Source::from_stream(self, context)?,
            Some(size) if is_whole || self.seeks_slowly => {
                context.check_decoded_bytes(size)?;
                Source::from_bytes(Source::from_reader(self).bytes(0, size)?)
            }
            Some(_) => Source::from_reader(self),
        };
        Ok(match name {
            Some(name) => source.with_name(name),
            None => source,
        })
    }
}

impl ReadAt for FileObject {
    fn size(&self) -> u64 {
        self.size.unwrap_or(0)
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

impl Read for FileObject {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(fill(buffer, |py, len| self.file.bind(py).call_method1("read", (len,)))?)
    }
}

/// Opens the URL of an fsspec filesystem. Its shards and sidecars are opened when they are read.
pub(crate) fn open_url(
    url: &str,
    storage_options: Option<&Py<PyAny>>,
    context: &Context,
) -> zt::Result<Source> {
    let open = |url: &str| open_file(url, storage_options, context);
    // In a chain such as `zip://a.zarr::s3://b.zip`, the end of the URL is not that of the path.
    #[cfg(feature = "full")]
    if url.split_once("://").is_some_and(|(_, rest)| !rest.contains("::"))
        && let Some(root) = zt_paths::zarr::root_at(url, url.ends_with('/'), open)?
    {
        return Ok(root);
    }
    open(url)
}

fn open_file(
    url: &str,
    storage_options: Option<&Py<PyAny>>,
    context: &Context,
) -> zt::Result<Source> {
    let name = without_secrets(url);
    let open = || -> zt::Result<Source> {
        let store: Py<PyAny> = attached(|py| {
            Ok(py.import("zt._fsspec")?.call_method1("Store", (url, storage_options))?.unbind())
        })?;
        let (store, context) = (Arc::new(store), context.clone());
        let open = move |relative: Option<&str>| -> zt::Result<Source> {
            attached(|py| FileObject::new(store.bind(py).call_method1("open", (relative,))?))?
                .into_source(false, &context)
        };
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        Ok(open(None)?.with_siblings(move |relative| {
            let name = format!("{folder}/{relative}");
            Ok(open(Some(relative)).map_err(|error| error.with_path(&name))?.with_name(name))
        }))
    };
    Ok(open().map_err(|error| error.with_path(&name))?.with_name(&name))
}

/// Each link of a chain such as `zip://a.npy::ftp://user:password@host/b.zip` may have credentials.
fn without_secrets(url: &str) -> String {
    let links = url.split('?').next().unwrap_or_default().split("::");
    let clean = |link: &str| {
        if link.contains("://") { zt_paths::without_secrets(link) } else { link.into() }
    };
    links.map(clean).collect::<Vec<_>>().join("::")
}

/// Calls into Python from any thread.
fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> zt::Result<T> {
    let outcome = Python::try_attach(|py| call(py).map_err(|raised| from_python(py, raised)));
    outcome.ok_or_else(|| io::Error::other("the interpreter is shutting down"))?
}

/// Copies what `read` returns to the front of `buffer`, and gives its length.
fn fill(
    buffer: &mut [u8],
    read: impl for<'py> FnOnce(Python<'py>, usize) -> PyResult<Bound<'py, PyAny>>,
) -> zt::Result<usize> {
    let len = buffer.len().min(READ_LEN);
    let bytes = attached(|py| Ok(read(py, len)?.extract::<PyBackedBytes>()?))?;
    let front = buffer.get_mut(..bytes.len());
    front
        .ok_or_else(|| io::Error::other("read() gave more than was asked"))?
        .copy_from_slice(&bytes);
    Ok(bytes.len())
}
