//! The `zt` command, so that a wheel need not carry the codecs twice.

use std::ffi::OsString;

use pyo3::prelude::*;

/// `arguments` start with the program's name. Gives the exit status.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| zt_cli::run(arguments))
}
