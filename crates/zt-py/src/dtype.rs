//! Element types, both ways.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use zt::{ByteOrder, DType, Error, Field, Kind};

use crate::error::{invalid, raise, wrong_type};

pub(crate) type Descr<'py> = Bound<'py, PyArrayDescr>;

/// Whether the type comes from ml_dtypes, which has no other byte order than the machine's.
pub(crate) fn is_extension(dtype: &DType) -> bool {
    *dtype == DType::BF16
        || *dtype == DType::C32
        || (dtype.kind() == Kind::Float && dtype.size() == 1)
        || dtype.fields().iter().any(|field| is_extension(field.dtype()))
}

/// What `.dtype` shows: NumPy's type, or the name of one that NumPy lacks.
pub(crate) fn shown<'py>(py: Python<'py>, dtype: &DType) -> Bound<'py, PyAny> {
    let name = || PyString::new(py, &dtype.to_string()).into_any();
    if dtype.kind() == Kind::Block {
        return name();
    }
    to_numpy(py, dtype).map_or_else(|_| name(), Bound::into_any)
}

pub(crate) fn to_numpy<'py>(py: Python<'py>, dtype: &DType) -> PyResult<Descr<'py>> {
    let descr = match dtype.kind() {
        _ if *dtype == DType::U8 => Ok(numpy::dtype::<u8>(py)),
        _ if *dtype == DType::F32 => Ok(numpy::dtype::<f32>(py)),
        Kind::Record => record_to_numpy(py, dtype),
        _ if is_extension(dtype) => py
            .import("ml_dtypes")?
            .getattr(dtype.to_string())
            .and_then(|scalar| PyArrayDescr::new(py, scalar)),
        _ => PyArrayDescr::new(py, dtype.to_string()),
    };
    descr.map_err(|cause| raise(Error::unsupported(format!("NumPy has no {dtype} here: {cause}"))))
}

fn record_to_numpy<'py>(py: Python<'py>, dtype: &DType) -> PyResult<Descr<'py>> {
    let fields = dtype.fields();
    let formats = fields.iter().map(|field| match (to_numpy(py, field.dtype())?, field.shape()) {
        (descr, []) => Ok(descr),
        (descr, shape) => PyArrayDescr::new(py, (descr, PyTuple::new(py, shape)?)),
    });
    let layout = PyDict::new(py);
    layout.set_item("names", fields.iter().map(Field::name).collect::<Vec<_>>())?;
    layout.set_item("titles", fields.iter().map(Field::title).collect::<Vec<_>>())?;
    layout.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
    layout.set_item("offsets", fields.iter().map(|f| f.range().start).collect::<Vec<_>>())?;
    layout.set_item("itemsize", dtype.size())?;
    PyArrayDescr::new(py, layout)
}

/// The type that a caller asks for: one of zt's names, or what NumPy or torch calls a dtype.
pub(crate) fn from_argument(given: &Bound<'_, PyAny>) -> PyResult<DType> {
    let name = given.to_string();
    if let Some(dtype) = DType::from_name(name.strip_prefix("torch.").unwrap_or(&name)) {
        return Ok(dtype);
    }
    let descr = PyArrayDescr::new(given.py(), given).map_err(|_| {
        wrong_type(given.py(), format!("dtype must be a type such as \"float32\", not {given:?}"))
    })?;
    let mut orders = Vec::new();
    let dtype = from_numpy(&descr, &mut orders)?;
    match orders.iter().all(|order| *order == ByteOrder::NATIVE) {
        true => Ok(dtype),
        false => Err(invalid("dtype must be in the machine's byte order")),
    }
}

/// Converts a type, adding the byte order of each of its leaves to `orders`.
pub(crate) fn from_numpy(descr: &Descr<'_>, orders: &mut Vec<ByteOrder>) -> PyResult<DType> {
    let refused = || {
        raise(Error::unsupported(format!(
            "arrays of dtype {descr} cannot be written; use numbers or fixed-length strings"
        )))
    };
    if descr.has_object() {
        return Err(refused());
    }
    if let Some(names) = descr.names() {
        let fields = names.iter().map(|name| field_from_numpy(descr, name, orders));
        return DType::record(fields.collect::<PyResult<_>>()?, descr.itemsize()).map_err(raise);
    }
    orders.push(match descr.byteorder() {
        b'<' => ByteOrder::Little,
        b'>' => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    });
    let size = descr.itemsize();
    let unit = || {
        let typestr: String = descr.getattr("str")?.extract()?;
        PyResult::Ok(typestr.split(['[', ']']).nth(1).unwrap_or_default().to_owned())
    };
    // The types of ml_dtypes borrow the kinds of NumPy's own, so only the name tells them apart.
    let is_builtin = descr.num() < numpy::npyffi::NPY_TYPES::NPY_USERDEF as i32;
    let dtype = match descr.kind() {
        _ if !is_builtin => DType::from_name(&descr.getattr("name")?.extract::<String>()?),
        b'b' => Some(DType::BOOL),
        b'i' => DType::number(Kind::Int, size),
        b'u' => DType::number(Kind::Uint, size),
        b'f' => DType::number(Kind::Float, size),
        b'c' => DType::number(Kind::Complex, size),
        b'S' => Some(DType::bytes(size)),
        b'U' => Some(DType::unicode(size / 4)),
        b'V' => Some(DType::void(size)),
        b'M' => DType::datetime(&unit()?).ok(),
        b'm' => DType::timedelta(&unit()?).ok(),
        _ => None,
    };
    dtype.filter(|dtype| dtype.size() == size).ok_or_else(refused)
}

fn field_from_numpy(
    record: &Descr<'_>,
    name: &str,
    orders: &mut Vec<ByteOrder>,
) -> PyResult<Field> {
    let (mut descr, offset) = record.get_field(name)?;
    let mut shape = Vec::new();
    while descr.has_subarray() {
        shape.extend(descr.shape());
        descr = descr.base();
    }
    let field = Field::new(name, from_numpy(&descr, orders)?, offset).with_shape(&shape);
    let title = record.getattr("fields")?.get_item(name)?.get_item(2).ok();
    let title: Option<String> = title.and_then(|title| title.extract().ok());
    Ok(match title {
        Some(title) => field.with_title(title),
        None => field,
    })
}
