//! `zt info`.

use std::fmt::Display;
use std::path::Path;

use clap::Args;
use sha2::{Digest, Sha256};
use zt::{Archive, Attributes, Content, DType, Entry, Error, Result, Value};

use crate::arguments::Setup;
use crate::json;
use crate::statistics::Statistics;
use crate::status::Status;
use crate::survey::{Finding, Manner, Survey};
use crate::terminal::{self, escape};

/// How much of an attribute a table shows; `--json` has all of it.
const VALUE_WIDTH: usize = 72;

#[derive(Args)]
pub(crate) struct Info {
    #[command(flatten)]
    survey: Survey,
    /// Scan for the lengths that headers do not give
    #[arg(long)]
    exact: bool,
    /// Add the SHA-256 of each entry's elements, in C order and little-endian
    #[arg(long)]
    sha256: bool,
    /// Add the minimum, maximum and mean of each entry, and its count of NaN and infinity
    #[arg(long)]
    stats: bool,
}

/// As much as could be learnt about an entry.
struct Listing<'a> {
    entry: &'a Entry,
    dtype: Option<&'a DType>,
    shape: Option<Vec<Option<usize>>>,
    digest: Option<String>,
    statistics: Option<Statistics>,
    error: Option<Error>,
}

impl Info {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        self.survey.run(Manner::default(), setup, |path, archive| {
            let list = |entry| Ok(self.list(entry));
            let listings = if self.sha256 || self.stats {
                archive.check_total_bytes()?;
                setup.context.map(archive.entries(), list)
            } else {
                archive.entries().iter().map(list).collect()
            }?;
            terminal::warn(&archive.warnings());
            let text = if self.survey.json {
                as_json(path, archive, &listings)
            } else {
                as_table(path, archive, &listings)
            };
            Ok(Finding { text, label: "opened" })
        })
    }

    fn list<'a>(&self, entry: &'a Entry) -> Listing<'a> {
        let (mut digest, mut statistics) = (None, None);
        let mut examine = || {
            entry.dtype()?;
            if self.exact {
                entry.exact_shape()?;
            }
            digest = self.sha256.then(|| sha256(entry)).transpose()?;
            if self.stats {
                statistics = Statistics::of(entry)?;
            }
            Ok(())
        };
        let error = examine().err().or_else(|| entry.error());
        let (dtype, shape) = (entry.dtype().ok(), entry.shape().ok());
        Listing { entry, dtype, shape, digest, statistics, error }
    }
}

fn sha256(entry: &Entry) -> Result<String> {
    struct Hasher(Sha256);

    impl std::io::Write for Hasher {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut hasher = Hasher(Sha256::new());
    entry.write_to(&mut hasher)?;
    Ok(hasher.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn as_json(path: &Path, archive: &Archive, listings: &[Listing<'_>]) -> String {
    let entry = |listing: &Listing<'_>| {
        let name = json::string(listing.entry.name());
        let dtype = Value::from(listing.dtype.map(DType::to_string));
        let shape = Value::from(listing.shape.clone());
        let (digest, error) =
            (listing.digest.as_ref().map(json::string), listing.error.as_ref().map(json::error));
        let axes = listing
            .entry
            .axes()
            .map(|axes| Value::from(axes.iter().map(|axis| axis.name()).collect::<Vec<_>>()));
        let statistics = listing.statistics.as_ref().map(Statistics::as_json);
        let mut members: Vec<(&str, &dyn Display)> = vec![
            ("name", &name),
            ("dtype", &dtype),
            ("shape", &shape),
            ("attributes", listing.entry.attributes()),
        ];
        members.extend(axes.as_ref().map(|axes| ("axes", axes as _)));
        members.extend(statistics.as_ref().map(|statistics| ("stats", statistics as _)));
        members.extend(digest.as_ref().map(|digest| ("sha256", digest as _)));
        members.extend(error.as_ref().map(|error| ("error", error as _)));
        json::object(&members)
    };
    json::object(&[
        ("path", &json::string(path.display())),
        ("format", &Value::from(archive.format())),
        ("attributes", archive.attributes()),
        ("entries", &json::list(&listings.iter().map(entry).collect::<Vec<_>>())),
        ("remarks", &Value::from(archive.remarks().to_vec())),
    ]) + "\n"
}

fn as_table(path: &Path, archive: &Archive, listings: &[Listing<'_>]) -> String {
    let mut text =
        format!("{}: {}\n", escape(path.display()), archive.format().unwrap_or_default());
    text.extend(archive.remarks().iter().map(|remark| format!("  note: {}\n", escape(remark))));
    text.extend(attribute_texts(archive.attributes()).map(|attribute| format!("  {attribute}\n")));
    let row = |listing: &Listing<'_>| {
        let mut notes: Vec<String> = listing.digest.iter().cloned().collect();
        notes.extend(listing.statistics.as_ref().map(Statistics::to_string));
        notes.extend(attribute_texts(listing.entry.attributes()));
        notes.extend(
            listing.error.iter().map(|error| format!("unreadable: {}", escape(error.message()))),
        );
        let dtype = listing.dtype.map_or("-".into(), shorten);
        let shape = listing.shape.as_deref().map_or("-".into(), terminal::shape);
        [escape(listing.entry.name()), dtype, shape, notes.join("  ")]
    };
    text + &terminal::table("  ", &listings.iter().map(row).collect::<Vec<_>>())
        + &totals(archive, listings)
}

fn attribute_texts(attributes: &Attributes) -> impl Iterator<Item = String> {
    attributes.iter().map(|(name, value)| match value.as_str() {
        Some(text) => format!("{}={}", escape(name), shorten(text)),
        None => format!("{}={}", escape(name), shorten(value)),
    })
}

fn shorten(value: impl Display) -> String {
    let text = escape(value);
    match text.char_indices().nth(VALUE_WIDTH) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// The closing line of a checkpoint or another collection of arrays.
fn totals(archive: &Archive, listings: &[Listing<'_>]) -> String {
    if archive.format().and_then(Content::of) != Some(Content::Arrays) {
        return String::new();
    }
    let size = |listing: &Listing<'_>| {
        let (dtype, shape) = (listing.dtype?, listing.shape.as_ref()?);
        let shape: Vec<usize> = shape.iter().copied().collect::<Option<_>>()?;
        Some((
            shape.iter().fold(1_u64, |count, &len| count.saturating_mul(len as u64)),
            dtype.byte_len(&shape).ok()? as u64,
        ))
    };
    let add = |sum: (u64, u64), size: (u64, u64)| {
        (sum.0.saturating_add(size.0), sum.1.saturating_add(size.1))
    };
    let (parameters, bytes) = listings.iter().filter_map(size).fold((0, 0), add);
    format!(
        "  {}, {}, {}\n",
        terminal::count(listings.len(), "entry", "entries"),
        terminal::count(parameters, "parameter", "parameters"),
        indicatif::HumanBytes(bytes)
    )
}
