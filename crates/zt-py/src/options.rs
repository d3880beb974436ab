//! Keyword arguments.

use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use zt::{Context, Limits, OpenOptions, SaveOptions};

use crate::error::{invalid, raise, wrong_type};
use crate::interrupt;

/// Extracts an argument, or says what it should have been.
pub(crate) fn argument<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Bound<'py, PyAny>,
    expected: &str,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let given: String = format!("{value:?}").chars().take(60).collect();
        let message = format!("{name} must be {expected}, not {given}");
        if error.into().is_instance_of::<PyTypeError>(value.py()) {
            wrong_type(value.py(), message)
        } else {
            invalid(message)
        }
    })
}

struct Keyword<'py> {
    name: String,
    value: Bound<'py, PyAny>,
}

impl<'py> Keyword<'py> {
    fn all(keywords: Option<&Bound<'py, PyDict>>) -> impl Iterator<Item = Self> {
        let pairs = keywords.into_iter().flat_map(|keywords| keywords.iter());
        let given = pairs.filter(|(_, value)| !value.is_none());
        given.map(|(name, value)| Self { name: name.to_string(), value })
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> PyResult<T> {
        argument(&self.name, &self.value, expected)
    }

    fn flag(&self) -> PyResult<bool> {
        self.get("True or False")
    }

    fn count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        self.get("an integer of 0 or more")
    }

    fn unknown(&self) -> PyErr {
        wrong_type(self.value.py(), format!("there is no option {:?}", self.name))
    }
}

fn context(threads: Option<&Bound<'_, PyAny>>) -> PyResult<Context> {
    let threads = threads.map(|threads| argument("threads", threads, "a number of threads"));
    Ok(interrupt::context().with_threads(threads.transpose()?.unwrap_or(0)))
}

/// How to read.
pub(crate) struct Reading {
    pub(crate) options: OpenOptions,
    pub(crate) context: Context,
}

impl Reading {
    pub(crate) fn new(
        threads: Option<&Bound<'_, PyAny>>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let (mut options, mut limits) = (OpenOptions::new(), Limits::new());
        for keyword in Keyword::all(keywords) {
            match keyword.name.as_str() {
                "color" => {
                    let name: String = keyword.get("gray, rgb, rgba or index")?;
                    options = options.color(name.parse().map_err(raise)?);
                }
                "resize" => {
                    let [height, width] = keyword.get("(height, width)")?;
                    options = options.resize(height, width);
                }
                "draft" => options = options.draft(keyword.flag()?),
                "orient" => options = options.orient(keyword.flag()?),
                "masks" => options = options.masks(keyword.flag()?),
                "seconds" => {
                    let [start, end]: [Option<f64>; 2] = keyword.get("(start, end)")?;
                    options = options.seconds(start.unwrap_or(0.0), end);
                }
                "rate" => options = options.rate(keyword.count()?),
                "mono" => options = options.mono(keyword.flag()?),
                "max_decoded_bytes" => limits = limits.max_decoded_bytes(keyword.count()?),
                "max_header_bytes" => limits = limits.max_header_bytes(keyword.count()?),
                "max_entries" => limits = limits.max_entries(keyword.count()?),
                "max_depth" => limits = limits.max_depth(keyword.count()?),
                _ => return Err(keyword.unknown()),
            }
        }
        let context = context(threads)?.with_limits(limits);
        Ok(Self { options: options.context(context.clone()), context })
    }
}

pub(crate) fn saving(
    threads: Option<&Bound<'_, PyAny>>,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<SaveOptions> {
    Keyword::all(keywords).try_fold(
        SaveOptions::new().context(context(threads)?),
        |options, keyword| {
            Ok(match keyword.name.as_str() {
                "format" => options.format(&keyword.get::<String>("a format's name")?),
                "compress" => options.compress(keyword.flag()?),
                "quality" => options.quality(keyword.get("from 1 to 100")?),
                "level" => options.level(keyword.get("from 0 to 9")?),
                "masks" => options.masks(keyword.flag()?),
                "rate" => options.sample_rate(keyword.count()?),
                "version" => options.version(&keyword.get::<String>("\"2\" or \"1.2\"")?),
                _ => return Err(keyword.unknown()),
            })
        },
    )
}

/// Raises now what a read with these arguments would raise later, on another machine.
#[pyfunction]
#[pyo3(signature = (threads, **options))]
pub(crate) fn check_options(
    threads: Option<&Bound<'_, PyAny>>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<()> {
    Reading::new(threads, options).map(drop)
}
