//! From zt's errors to the exceptions of `zt._errors`.

use std::fmt::Display;
use std::io;

use pyo3::exceptions::{PyException, PyKeyboardInterrupt};
use pyo3::prelude::*;
use zt::{Error, ErrorKind};

pub(crate) fn raise(error: Error) -> PyErr {
    Python::attach(|py| exception(py, &error).map_or_else(|failure| failure, PyErr::from_value))
}

pub(crate) fn invalid(message: impl Display) -> PyErr {
    raise(Error::invalid(message))
}

pub(crate) fn wrong_type(py: Python<'_>, message: String) -> PyErr {
    let exception = class(py, "ArgumentTypeError").and_then(|class| class.call1((message,)));
    exception.map_or_else(|failure| failure, PyErr::from_value)
}

/// Ends the call with `raised` itself, which [`exception`] finds again.
pub(crate) fn carry(raised: PyErr) -> Error {
    Error::new(ErrorKind::Interrupted, "interrupted").with_cause(io::Error::other(raised))
}

/// A failure to read, whose cause is what a file object or a filesystem raised.
pub(crate) fn from_python(py: Python<'_>, raised: PyErr) -> Error {
    if !raised.is_instance_of::<PyException>(py) {
        return carry(raised);
    }
    if class(py, "UnsupportedError").is_ok_and(|class| raised.is_instance(py, &class)) {
        return Error::unsupported(raised.value(py));
    }
    // The conversion keeps the exception, and tells a missing file from a forbidden one.
    Error::new(ErrorKind::Io, format!("the file object raised {raised}"))
        .with_cause(io::Error::from(raised))
}

pub(crate) fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let cause = error.io_error().and_then(|io| io.get_ref()?.downcast_ref::<PyErr>());
    if error.kind() == ErrorKind::Interrupted {
        return Err(cause.map_or_else(|| PyKeyboardInterrupt::new_err(()), |e| e.clone_ref(py)));
    }
    let path = error.path().map(|path| path.as_os_str());
    let class = class(py, class_name(error))?;
    let errno = error.io_error().and_then(io::Error::raw_os_error);
    let exception = match errno.filter(|_| cfg!(unix) && error.kind() == ErrorKind::Io) {
        Some(errno) => {
            class.call1((errno, py.import("os")?.call_method1("strerror", (errno,))?, path))?
        }
        None => class.call1((error.to_string(),))?,
    };
    exception.setattr("path", path)?;
    exception.setattr("format", error.format())?;
    exception.setattr("entry", error.entry())?;
    if let Some(cause) = cause {
        exception.setattr("__cause__", cause.value(py))?;
    }
    Ok(exception)
}

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("zt._errors")?.getattr(name)
}

fn class_name(error: &Error) -> &'static str {
    let cause = error.io_error().map(io::Error::kind);
    match error.kind() {
        ErrorKind::Io => match cause {
            Some(io::ErrorKind::NotFound) => "NotFoundError",
            Some(io::ErrorKind::PermissionDenied) => "AccessError",
            Some(io::ErrorKind::IsADirectory) => "IsAFolderError",
            Some(io::ErrorKind::NotADirectory) => "NotAFolderError",
            Some(io::ErrorKind::TimedOut) => "TimedOutError",
            _ => "IoError",
        },
        ErrorKind::UnknownFormat => "UnknownFormatError",
        ErrorKind::Damaged => "DamagedError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::LimitExceeded if cause == Some(io::ErrorKind::OutOfMemory) => "OutOfMemoryError",
        ErrorKind::LimitExceeded => "LimitError",
        ErrorKind::NoSuchEntry => "NoSuchEntryError",
        ErrorKind::OutOfRange => "OutOfRangeError",
        ErrorKind::InvalidArgument => "ArgumentError",
        _ => "Error",
    }
}
