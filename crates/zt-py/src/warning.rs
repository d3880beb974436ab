//! From zt's warnings to `zt.DamageWarning`.

use pyo3::prelude::*;
use zt::Warning;

pub(crate) fn to_object<'py>(py: Python<'py>, warning: &Warning) -> PyResult<Bound<'py, PyAny>> {
    let object = py.import("zt._errors")?.call_method1("DamageWarning", (warning.to_string(),))?;
    object.setattr("path", warning.path().map(|path| path.as_os_str()))?;
    Ok(object)
}

/// Hands each to Python's `warnings`, whose filters may turn it into an exception.
pub(crate) fn issue(py: Python<'_>, warnings: &[Warning]) -> PyResult<()> {
    for warning in warnings {
        py.import("zt._errors")?.call_method1("warn", (to_object(py, warning)?,))?;
    }
    Ok(())
}
