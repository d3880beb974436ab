//! Attributes as dictionaries, both ways.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use zt::{Attributes, Limits, Value};

use crate::error::{raise, wrong_type};
use crate::keywords::argument;

pub(crate) fn to_dict<'py>(
    py: Python<'py>,
    attributes: &Attributes,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    attributes.iter().try_for_each(|(name, value)| dict.set_item(name, to_object(py, value)?))?;
    Ok(dict)
}

fn to_object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(wide) => match i64::try_from(*wide) {
            Ok(narrow) => narrow.into_bound_py_any(py),
            Err(_) => wide.into_bound_py_any(py),
        },
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::List(items) => {
            let items = items.iter().map(|item| to_object(py, item));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Map(attributes) => to_dict(py, attributes).map(Bound::into_any),
        other => other.to_string().into_bound_py_any(py),
    }
}

pub(crate) fn from_mapping(mapping: &Bound<'_, PyAny>, depth: usize) -> PyResult<Attributes> {
    let mapping: Bound<'_, PyMapping> = argument("attributes", mapping, "a mapping")?;
    let pair = |item: Bound<'_, PyAny>| {
        let name: String = argument("an attribute's name", &item.get_item(0)?, "a string")?;
        Ok((name, from_object(&item.get_item(1)?, depth + 1)?))
    };
    mapping.items()?.iter().map(pair).collect()
}

fn from_object(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    // A list can hold itself.
    Limits::new().check_depth(depth).map_err(raise)?;
    Ok(if object.is_none() {
        Value::Null
    } else if object.is_instance_of::<PyBool>() {
        Value::Bool(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        Value::Int(argument("an integer attribute", object, "under 128 bits")?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(argument("a text attribute", object, "valid Unicode")?)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec())
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| from_object(&item?, depth + 1)).collect::<PyResult<_>>()?
    } else if object.cast::<PyMapping>().is_ok() {
        Value::Map(from_mapping(object, depth)?)
    } else if object.hasattr("tolist")? {
        from_object(&object.call_method0("tolist")?, depth + 1)?
    } else {
        let name = object.get_type().name()?;
        return Err(wrong_type(object.py(), format!("an attribute cannot be of type {name}")));
    })
}
