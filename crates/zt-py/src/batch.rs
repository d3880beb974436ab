//! Many files as one array, at once or as a stream.

use std::sync::{Mutex, PoisonError};

use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
use zt::{BatchOptions, BatchStream, ByteOrder, Error, ErrorKind, OpenOptions};

use crate::error::{carry, exception, invalid};
use crate::input::{Given, Input};
use crate::interrupt::detach;
use crate::keywords::{Keyword, Keywords, Table, argument};
use crate::memory::{self, Array};
use crate::options::{self, Reading};
use crate::output::Output;
use crate::{dtype, warning};

const BATCHING: &Table<BatchOptions> = &[
    ("name", |options, given| Ok(options.name(&given.text()?))),
    ("on_error", |options, given| Ok(options.stop_on_error(given.text()? == "raise"))),
    ("random_crop", |options, given| {
        let [min, max]: [f64; 2] = given.get("(least, most) of the area")?;
        Ok(options.random_crop(min, max))
    }),
    ("random_flip", |options, given| Ok(options.random_flip(given.flag()?))),
    ("seed", |options, given| Ok(options.seed(given.count()?))),
];

/// The options that have a value for each source.
#[derive(Default)]
struct Columns {
    crops: Vec<Option<[usize; 4]>>,
    flips: Vec<Option<bool>>,
    windows: Vec<Option<(f64, Option<f64>)>>,
    /// The name and length of each that was given.
    lengths: Vec<(&'static str, usize)>,
}

impl Columns {
    fn take(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let mut lengths = Vec::new();
        Ok(Self {
            crops: column(keywords, &mut lengths, "crop", options::region)?,
            flips: column(keywords, &mut lengths, "flip", |given| given.flag())?,
            windows: column(keywords, &mut lengths, "seconds", options::window)?,
            lengths,
        })
    }

    fn apply(&self, position: usize, mut options: OpenOptions) -> OpenOptions {
        if let Some(&Some([top, left, height, width])) = self.crops.get(position) {
            options = options.crop(top, left, height, width);
        }
        if let Some(&Some(flip)) = self.flips.get(position) {
            options = options.flip(flip);
        }
        if let Some(&Some((start, end))) = self.windows.get(position) {
            options = options.seconds(start, end);
        }
        options
    }
}

/// Takes the keyword `name` if it is a sequence that is not itself one value for all.
fn column<T>(
    keywords: &mut Keywords<'_>,
    lengths: &mut Vec<(&'static str, usize)>,
    name: &'static str,
    parse: fn(&Keyword<'_>) -> PyResult<T>,
) -> PyResult<Vec<Option<T>>> {
    let is_column = |given: &Keyword<'_>| match given.value.len() {
        // NumPy makes a truth value of an array of one.
        Ok(_) => name == "flip" || parse(given).is_err(),
        Err(_) => false,
    };
    let Some(given) = keywords.take_if(name, is_column) else { return Ok(Vec::new()) };
    let items = given.value.try_iter()?.map(|item| {
        let item = Some(item?).filter(|item| !item.is_none());
        item.map(|value| parse(&Keyword { name: name.to_owned(), value })).transpose()
    });
    let items: Vec<_> = items.collect::<PyResult<_>>()?;
    lengths.push((name, items.len()));
    Ok(items)
}

/// The arguments of a batch, and the sources that it has yet to take.
struct Feed {
    sources: Py<PyIterator>,
    reading: Reading,
    lengths: Vec<(&'static str, usize)>,
    taken: usize,
    /// Whether file objects are read at once, since the caller goes on while they are decoded.
    reads_whole: bool,
}

impl Feed {
    fn new(
        sources: &Bound<'_, PyAny>,
        threads: Option<&Bound<'_, PyAny>>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<(Self, BatchOptions)> {
        let mut keywords = Keywords::new(keywords);
        let columns = Columns::take(&mut keywords)?;
        let reading = Reading::take(threads, &mut keywords)?;
        let mut options = keywords.apply(BATCHING, BatchOptions::new(reading.options.clone()))?;
        keywords.finish()?;
        let lengths = columns.lengths.clone();
        if !lengths.is_empty() {
            options = options.each(move |position, options| columns.apply(position, options));
        }
        let sources = sources.try_iter()?.unbind();
        Ok((Self { sources, reading, lengths, taken: 0, reads_whole: false }, options))
    }

    /// Each source is prepared before the next is asked for, as a streamed tar requires.
    fn next_input(&mut self, py: Python<'_>) -> PyResult<Option<Input>> {
        let source = self.sources.bind(py).clone().next().transpose()?;
        self.taken += usize::from(source.is_some());
        let is_wrong = |len| len < self.taken || (source.is_none() && len > self.taken);
        if let Some((name, len)) = self.lengths.iter().find(|(_, len)| is_wrong(*len)) {
            let sources = if source.is_some() { "more".into() } else { self.taken.to_string() };
            return Err(invalid(format!(
                "{name} has {len} values, but there are {sources} sources"
            )));
        }
        let Some(source) = source else { return Ok(None) };
        Ok(Some(match Given::new(&source, &self.reading)? {
            Given::Input(input) => input,
            file => detach(py, || match file.settle(self.reads_whole, &self.reading.context) {
                Err(error) if error.kind() != ErrorKind::Interrupted => Ok(Input::Failed(error)),
                outcome => outcome,
            })?,
        }))
    }
}

impl Iterator for Feed {
    type Item = zt::Result<Input>;

    fn next(&mut self) -> Option<Self::Item> {
        Python::try_attach(|py| self.next_input(py).map_err(carry).transpose()).flatten()
    }
}

/// A `zt.Batch`, over `out` if the rows are there.
fn present<'py>(
    py: Python<'py>,
    batch: zt::Batch,
    out: Option<Array<'py>>,
) -> PyResult<Bound<'py, PyAny>> {
    let array = match out {
        Some(out) => out.into_any(),
        None => detach(py, || Output::of(batch.array, false))?.into_pyobject(py)?,
    };
    let error = |(index, error): &(usize, Error)| Ok((*index, exception(py, error)?));
    let errors = batch.errors.iter().map(error).collect::<PyResult<Vec<_>>>()?;
    let warning = |(index, found): &(usize, _)| Ok((*index, warning::to_object(py, found)?));
    let warnings = batch.warnings.iter().map(warning).collect::<PyResult<Vec<_>>>()?;
    let parts = (array, batch.indices, errors, warnings, batch.crops, batch.flips, batch.lengths);
    py.import("zt._results")?.call_method1("assemble_batch", parts)
}

#[pyfunction]
#[pyo3(signature = (sources, out, threads, /, **options))]
pub(crate) fn load_batch<'py>(
    sources: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
    threads: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = sources.py();
    let out: Option<Array<'_>> = out.map(|out| argument("out", out, "an ndarray")).transpose()?;
    let (mut feed, options) = Feed::new(sources, threads, options)?;
    let inputs =
        std::iter::from_fn(|| feed.next_input(py).transpose()).collect::<PyResult<Vec<_>>>()?;
    let Some(out) = out else { return present(py, detach(py, || options.load(inputs))?, None) };
    let mut orders = Vec::new();
    let (dtype, shape) = (dtype::from_numpy(&out.dtype(), &mut orders)?, out.shape().to_vec());
    if orders.iter().any(|order| *order != ByteOrder::NATIVE) {
        return Err(invalid("out must be in the machine's byte order"));
    }
    let batch = memory::fill(&out, |bytes| options.load_into(inputs, &dtype, &shape, bytes))?;
    present(py, batch, Some(out))
}

/// Batches that are decoded ahead. Dropping it stops its threads.
#[pyclass(frozen, module = "zt._zt")]
pub(crate) struct Batches(Mutex<Option<BatchStream<Feed, Input>>>);

#[pymethods]
impl Batches {
    #[new]
    #[pyo3(signature = (sources, size, threads, /, **options))]
    fn new(
        sources: &Bound<'_, PyAny>,
        size: &Bound<'_, PyAny>,
        threads: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let size = argument("size", size, "a number of rows")?;
        let (feed, options) = Feed::new(sources, threads, options)?;
        let feed = Feed { reads_whole: true, ..feed };
        Ok(Self(Mutex::new(Some(detach(sources.py(), || options.stream(feed, size))?))))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let batch = detach(py, || {
            let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            stream.as_mut().and_then(Iterator::next).transpose()
        })?;
        batch.map(|batch| present(py, batch, None)).transpose()
    }

    /// The threads may be reading through fsspec, and so need the GIL in order to end.
    fn close(&self, py: Python<'_>) {
        // At exit a daemon thread may be inside `__next__`, waiting on its sources for ever.
        py.detach(|| drop(self.0.try_lock().map(|mut stream| stream.take())));
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        if Python::try_attach(|py| self.close(py)).is_none() {
            // The interpreter is shutting down, and a thread that waits for it would never end.
            std::mem::forget(self.0.get_mut().map(Option::take));
        }
    }
}
