//! Arguments, and keywords that are looked up in tables.

use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{invalid, raise, wrong_type};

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

/// The names of some options, each with how its value changes a `T`.
pub(crate) type Table<T> = [(&'static str, fn(T, &Keyword<'_>) -> PyResult<T>)];

pub(crate) struct Keyword<'py> {
    pub(crate) name: String,
    pub(crate) value: Bound<'py, PyAny>,
}

impl<'py> Keyword<'py> {
    pub(crate) fn get<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> PyResult<T> {
        argument(&self.name, &self.value, expected)
    }

    pub(crate) fn flag(&self) -> PyResult<bool> {
        self.get("True or False")
    }

    pub(crate) fn count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        self.get("an integer of 0 or more")
    }

    pub(crate) fn text(&self) -> PyResult<String> {
        self.get("a string")
    }

    /// One of the names that `T` knows.
    pub(crate) fn choice<T: std::str::FromStr<Err = zt::Error>>(&self) -> PyResult<T> {
        self.text()?.parse().map_err(raise)
    }
}

/// The keywords of a call that no table has taken yet. `None` stands for an option's default.
pub(crate) struct Keywords<'py> {
    left: Vec<Keyword<'py>>,
    known: Vec<&'static str>,
}

impl<'py> Keywords<'py> {
    pub(crate) fn new(keywords: Option<&Bound<'py, PyDict>>) -> Self {
        let pairs = keywords.into_iter().flat_map(|keywords| keywords.iter());
        let given = pairs.filter(|(_, value)| !value.is_none());
        let left = given.map(|(name, value)| Keyword { name: name.to_string(), value }).collect();
        Self { left, known: Vec::new() }
    }

    /// Takes the keywords that `table` names, and applies them to `target`.
    pub(crate) fn apply<T>(&mut self, table: &Table<T>, mut target: T) -> PyResult<T> {
        for (name, set) in table {
            if self.left.is_empty() {
                break;
            }
            self.known.push(name);
            if let Some(given) = self.take_if(name, |_| true) {
                target = set(target, &given)?;
            }
        }
        Ok(target)
    }

    pub(crate) fn take_if(
        &mut self,
        name: &str,
        is_wanted: impl Fn(&Keyword<'py>) -> bool,
    ) -> Option<Keyword<'py>> {
        let position = self.left.iter().position(|given| given.name == name && is_wanted(given))?;
        Some(self.left.remove(position))
    }

    /// Fails if a keyword is in none of the tables.
    pub(crate) fn finish(mut self) -> PyResult<()> {
        let Some(Keyword { name, value }) = self.left.first() else { return Ok(()) };
        self.known.sort_unstable();
        let known = self.known.join(", ");
        Err(wrong_type(value.py(), format!("there is no option {name:?}; the options are {known}")))
    }
}
