//! The options for reading and writing. Each is a row here and a line in `python/zt/_options.py`.

use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};
use zt::{Context, Http, Limits, OpenOptions, SaveOptions};

use crate::error::{invalid, wrong_type};
use crate::keywords::{Keyword, Keywords, Table, argument};
use crate::{dtype, interrupt};

const READING: &Table<OpenOptions> = &[
    ("format", |options, given| Ok(options.format(&given.text()?))),
    ("salvage", |options, given| Ok(options.salvage(given.flag()?))),
    ("names", names),
    ("strip_prefix", |options, given| Ok(options.strip_prefix(given.flag()?))),
    ("dtype", |options, given| Ok(options.dtype(dtype::from_argument(&given.value)?))),
    ("orient", |options, given| Ok(options.orient(given.flag()?))),
    ("color", |options, given| Ok(options.color(given.choice()?))),
    ("crop", |options, given| region(given).map(|[y, x, h, w]| options.crop(y, x, h, w))),
    ("resize", resize),
    ("filter", |options, given| Ok(options.filter(given.choice()?))),
    ("draft", |options, given| Ok(options.draft(given.flag()?))),
    ("center_crop", |options, given| size(given).map(|[h, w]| options.center_crop(h, w))),
    ("flip", |options, given| Ok(options.flip(given.flag()?))),
    ("normalize", normalize),
    ("channels_first", |options, given| Ok(options.channels_first(given.flag()?))),
    ("masks", |options, given| Ok(options.masks(given.flag()?))),
    ("frame", |options, given| Ok(options.frame(given.count()?))),
    ("frames", |options, given| Ok(options.frames(given.count()?))),
    ("fps", |options, given| Ok(options.fps(given.get("a number")?))),
    ("seconds", |options, given| window(given).map(|(start, end)| options.seconds(start, end))),
    ("rate", |options, given| Ok(options.rate(given.count()?))),
    ("mono", |options, given| Ok(options.mono(given.flag()?))),
    ("rescale", |options, given| Ok(options.rescale(given.flag()?))),
    ("window", grey_window),
];

/// What a batch does not take.
const ONE_FILE: &Table<OpenOptions> = &[("series", series)];

const LIMITS: &Table<Limits> = &[
    ("max_decoded_bytes", |limits, given| Ok(limits.max_decoded_bytes(given.count()?))),
    ("max_header_bytes", |limits, given| Ok(limits.max_header_bytes(given.count()?))),
    ("max_entries", |limits, given| Ok(limits.max_entries(given.count()?))),
    ("max_depth", |limits, given| Ok(limits.max_depth(given.count()?))),
    ("max_pixels", |limits, given| Ok(limits.max_pixels(given.count()?))),
];

const HTTP: &Table<Http> = &[
    ("timeout", |http, given| Ok(http.timeout(timeout(given)?))),
    ("retries", |http, given| Ok(http.retries(given.count()?))),
];

const REMOTE: &Table<Reading> = &[("headers", headers), ("storage_options", storage_options)];

const WRITING: &Table<SaveOptions> = &[
    ("format", |options, given| Ok(options.format(&given.text()?))),
    ("compress", |options, given| Ok(options.compress(given.flag()?))),
    ("quality", |options, given| Ok(options.quality(given.get("from 1 to 100")?))),
    ("level", |options, given| Ok(options.level(given.get("from 0 to 9")?))),
    ("masks", |options, given| Ok(options.masks(given.flag()?))),
    ("rate", |options, given| Ok(options.sample_rate(given.count()?))),
    ("fps", |options, given| Ok(options.fps(given.get("a number")?))),
    ("version", |options, given| Ok(options.version(&given.get::<String>("\"2\" or \"1.2\"")?))),
    ("affine", affine),
    ("max_shard_bytes", |options, given| Ok(options.max_shard_bytes(given.count()?))),
    ("chunks", |options, given| Ok(options.chunks(&given.get::<Vec<usize>>("a list of lengths")?))),
];

fn names(options: OpenOptions, given: &Keyword<'_>) -> PyResult<OpenOptions> {
    Ok(match given.value.is_instance_of::<PyString>() {
        true => options.names([given.text()?]),
        false => options.names(given.get::<Vec<String>>("a string or a list of strings")?),
    })
}

fn resize(options: OpenOptions, given: &Keyword<'_>) -> PyResult<OpenOptions> {
    const EXPECTED: &str = "(height, width) or the shorter side";
    match given.value.len() {
        Ok(_) => {
            given.get::<[usize; 2]>(EXPECTED).map(|[height, width]| options.resize(height, width))
        }
        Err(_) => Ok(options.resize_shorter(given.get(EXPECTED)?)),
    }
}

/// One number stands for a square, as in torchvision.
fn size(given: &Keyword<'_>) -> PyResult<[usize; 2]> {
    match given.value.len() {
        Ok(_) => given.get("(height, width)"),
        Err(_) => given.get("(height, width)").map(|side| [side; 2]),
    }
}

pub(crate) fn region(given: &Keyword<'_>) -> PyResult<[usize; 4]> {
    given.get("(top, left, height, width)")
}

pub(crate) fn window(given: &Keyword<'_>) -> PyResult<(f64, Option<f64>)> {
    let [start, end]: [Option<f64>; 2] = given.get("(start, end)")?;
    Ok((start.unwrap_or(0.0), end))
}

fn normalize(options: OpenOptions, given: &Keyword<'_>) -> PyResult<OpenOptions> {
    let [mean, std]: [Bound<'_, PyAny>; 2] = given.get("(mean, std)")?;
    let numbers = |name, value: &Bound<'_, PyAny>| match value.len() {
        // A torch tensor is no sequence, but it iterates.
        Ok(_) => value
            .try_iter()?
            .map(|item| argument(name, &item?, "a number for each channel"))
            .collect::<PyResult<Vec<f64>>>(),
        Err(_) => argument(name, value, "a number").map(|number| vec![number]),
    };
    Ok(options.normalize(&numbers("the mean", &mean)?, &numbers("the std", &std)?))
}

fn grey_window(options: OpenOptions, given: &Keyword<'_>) -> PyResult<OpenOptions> {
    if given.text().is_ok_and(|text| text == "stored") {
        return Ok(options.window(zt::dicom::Window::Stored));
    }
    let [center, width] = given.get("(center, width) or \"stored\"")?;
    Ok(options.window(zt::dicom::Window::At { center, width }))
}

fn series(options: OpenOptions, given: &Keyword<'_>) -> PyResult<OpenOptions> {
    Ok(match (given.flag(), given.get::<i64>("True, a number or a UID")) {
        (Ok(true), _) => options.series(None),
        (Ok(false), _) => options,
        (_, Ok(number)) => options.series(Some(&number.to_string())),
        _ => options.series(Some(&given.get::<String>("True, a number or a UID")?)),
    })
}

fn affine(options: SaveOptions, given: &Keyword<'_>) -> PyResult<SaveOptions> {
    match given.get::<Vec<[f64; 4]>>("4 rows of 4 numbers")?[..] {
        [x, y, z] | [x, y, z, [0.0, 0.0, 0.0, 1.0]] => Ok(options.affine([x, y, z])),
        _ => Err(invalid("affine must be 4 rows of 4 numbers, the last 0, 0, 0, 1")),
    }
}

fn timeout(given: &Keyword<'_>) -> PyResult<Duration> {
    let timeout = Duration::try_from_secs_f64(given.get("a number of seconds")?).ok();
    timeout.filter(|time| !time.is_zero()).ok_or_else(|| invalid("timeout must be above 0 seconds"))
}

/// Unlike that of [`argument`], the message does not show the value, which may hold a secret.
fn not_a_mapping(given: &Keyword<'_>, of: &str) -> PyErr {
    wrong_type(given.value.py(), format!("{} must be a mapping of {of}", given.name))
}

fn headers(mut reading: Reading, given: &Keyword<'_>) -> PyResult<Reading> {
    let items = given.value.cast::<PyMapping>().ok().and_then(|mapping| mapping.items().ok());
    let pairs: Option<Vec<(String, String)>> = items.and_then(|items| items.extract().ok());
    for (name, value) in pairs.ok_or_else(|| not_a_mapping(given, "strings"))? {
        reading.options = reading.options.header(&name, &value);
    }
    Ok(reading)
}

fn storage_options(reading: Reading, given: &Keyword<'_>) -> PyResult<Reading> {
    given.value.cast::<PyMapping>().map_err(|_| not_a_mapping(given, "fsspec's options"))?;
    Ok(Reading { storage_options: Some(Arc::new(given.value.clone().unbind())), ..reading })
}

fn context(threads: Option<&Bound<'_, PyAny>>) -> PyResult<Context> {
    let threads = threads.map(|threads| argument("threads", threads, "a number of threads"));
    Ok(interrupt::context().with_threads(threads.transpose()?.unwrap_or(0)))
}

/// How to read.
pub(crate) struct Reading {
    pub(crate) options: OpenOptions,
    pub(crate) context: Context,
    pub(crate) storage_options: Option<Arc<Py<PyAny>>>,
}

impl Reading {
    pub(crate) fn new(
        threads: Option<&Bound<'_, PyAny>>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        if keywords.is_none() {
            // Passing the options through every table would be a twentieth of a probe.
            let context = context(threads)?;
            let options = OpenOptions::new().context(context.clone());
            return Ok(Self { options, context, storage_options: None });
        }
        let mut keywords = Keywords::new(keywords);
        let reading = Self::take_for_one(threads, &mut keywords)?;
        keywords.finish().map(|()| reading)
    }

    /// For a call that decodes nothing, and so takes only the limits and the options of URLs.
    pub(crate) fn of_sources(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let mut keywords = Keywords::new(keywords);
        let reading = Self::take_for_sources(None, &mut keywords)?;
        keywords.finish().map(|()| reading)
    }

    pub(crate) fn take_for_one(
        threads: Option<&Bound<'_, PyAny>>,
        keywords: &mut Keywords<'_>,
    ) -> PyResult<Self> {
        let reading = Self::take(threads, keywords)?;
        Ok(Self { options: keywords.apply(ONE_FILE, reading.options)?, ..reading })
    }

    pub(crate) fn take(
        threads: Option<&Bound<'_, PyAny>>,
        keywords: &mut Keywords<'_>,
    ) -> PyResult<Self> {
        let reading = Self::take_for_sources(threads, keywords)?;
        Ok(Self { options: keywords.apply(READING, reading.options)?, ..reading })
    }

    fn take_for_sources(
        threads: Option<&Bound<'_, PyAny>>,
        keywords: &mut Keywords<'_>,
    ) -> PyResult<Self> {
        let context = context(threads)?.with_limits(keywords.apply(LIMITS, Limits::new())?);
        let http = keywords.apply(HTTP, Http::new())?;
        let options = OpenOptions::new().context(context.clone()).http(http);
        keywords.apply(REMOTE, Self { options, context, storage_options: None })
    }
}

pub(crate) fn saving(
    threads: Option<&Bound<'_, PyAny>>,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<SaveOptions> {
    let mut keywords = Keywords::new(keywords);
    let options = keywords.apply(WRITING, SaveOptions::new().context(context(threads)?))?;
    keywords.finish().map(|()| options)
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
