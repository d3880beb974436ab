//! `zt diff`.

use std::path::{Path, PathBuf};

use clap::Args;
use zt::{Archive, Entry, Result, Value};

use crate::arguments::Setup;
use crate::comparison::{Comparison, Tolerance, compare};
use crate::inputs::Input;
use crate::json;
use crate::status::Status;
use crate::terminal::{self, escape};

#[derive(Args)]
pub(crate) struct Diff {
    /// The first file
    a: PathBuf,
    /// The second file
    b: PathBuf,
    /// Compare only this entry; a file of one entry gives that one
    #[arg(long)]
    name: Option<String>,
    /// Count numbers as equal that are at most this far apart, whatever their types
    #[arg(long, value_name = "X", value_parser = zt_flags::tolerance)]
    atol: Option<f64>,
    /// As --atol, as a share of the second file's value; the two add up
    #[arg(long, value_name = "X", value_parser = zt_flags::tolerance)]
    rtol: Option<f64>,
    /// Print JSON, with the largest difference of each entry
    #[arg(long)]
    json: bool,
}

type Pair<'a> = (Option<&'a Entry>, Option<&'a Entry>);

impl Diff {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        let (a, b) = (Input::named(&self.a), Input::named(&self.b));
        let (a_name, b_name) = (a.name(), b.name());
        let (a, b) = (setup.opening.open(&a)?, setup.opening.open(&b)?);
        if self.name.is_none() {
            a.check_total_bytes().and_then(|()| b.check_total_bytes())?;
        }
        let tolerance = self.atol.or(self.rtol).map(|_| Tolerance {
            absolute: self.atol.unwrap_or(0.0),
            relative: self.rtol.unwrap_or(0.0),
        });
        let only_in = |file: &Path| Comparison {
            difference: Some(format!("only in {}", file.display())),
            largest: None,
        };
        let found = setup.context.map(self.pair_up(&a, &b)?, |pair| {
            Ok(match pair {
                (Some(a), Some(b)) => (a.name(), compare(a, b, tolerance)?),
                (Some(a), None) => (a.name(), only_in(&a_name)),
                (None, b) => (b.map_or("", Entry::name), only_in(&b_name)),
            })
        })?;
        terminal::warn(a.warnings().iter().chain(&b.warnings()));
        let printed = terminal::print(if self.json { as_json(&found) } else { as_table(&found) });
        if found.iter().any(|(_, comparison)| comparison.difference.is_some()) {
            // The files differ whether or not anyone reads how.
            return Ok(Status::Failed);
        }
        printed.map(|()| Status::Fine)
    }

    /// Entries pair up by name, except that the only ones of two files always do.
    fn pair_up<'a>(&self, a: &'a Archive, b: &'a Archive) -> Result<Vec<Pair<'a>>> {
        if let Some(name) = &self.name {
            let pick = |archive: &'a Archive| match archive.entries() {
                [only] => Ok(only),
                _ => archive.entry(name),
            };
            return Ok(vec![(Some(pick(a)?), Some(pick(b)?))]);
        }
        if let ([a], [b]) = (a.entries(), b.entries()) {
            return Ok(vec![(Some(a), Some(b))]);
        }
        let from_a = a.entries().iter().map(|entry| (Some(entry), b.entry(entry.name()).ok()));
        let only_b = b
            .entries()
            .iter()
            .filter(|entry| a.entry(entry.name()).is_err())
            .map(|entry| (None, Some(entry)));
        Ok(from_a.chain(only_b).collect())
    }
}

fn as_table(found: &[(&str, Comparison)]) -> String {
    let row = |(name, comparison): &(&str, Comparison)| {
        Some([escape(name), escape(comparison.difference.as_ref()?)])
    };
    let rows: Vec<_> = found.iter().filter_map(row).collect();
    let entries = terminal::count(found.len(), "entry", "entries");
    if !rows.is_empty() {
        return format!("{}different: {} of {entries}\n", terminal::table("", &rows), rows.len());
    }
    match found.iter().filter_map(|(_, comparison)| comparison.largest).fold(0.0, f64::max) {
        0.0 => format!("equal: {entries}\n"),
        largest => format!("close: {entries}, at most {} apart\n", terminal::number(largest)),
    }
}

fn as_json(found: &[(&str, Comparison)]) -> String {
    let entry = |(name, comparison): &(&str, Comparison)| {
        json::object(&[
            ("name", &json::string(name)),
            ("equal", &comparison.difference.is_none()),
            ("largest_difference", &Value::from(comparison.largest)),
            ("difference", &Value::from(comparison.difference.clone())),
        ])
    };
    json::object(&[
        ("equal", &found.iter().all(|(_, comparison)| comparison.difference.is_none())),
        ("entries", &json::list(&found.iter().map(entry).collect::<Vec<_>>())),
    ]) + "\n"
}
