//! Runs a command over many files in parallel, and prints the results in order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use zt::{Archive, Context, OpenOptions, Result};

use crate::inputs::{self, Input};
use crate::{Status, json, terminal};

/// What a command has to say about a file that is fine.
pub(crate) struct Finding {
    pub(crate) text: String,
    /// What the closing count calls such a file.
    pub(crate) label: &'static str,
}

const FAILED: &str = "failed";
const SKIPPED: &str = "skipped as no known format";

#[derive(Default)]
struct Printer {
    waiting: BTreeMap<usize, Result<Finding>>,
    printed: usize,
    tally: BTreeMap<&'static str, usize>,
}

impl Printer {
    fn print(&mut self, input: &Input, outcome: Result<Finding>, as_json: bool) -> Result<()> {
        let label = match &outcome {
            Ok(finding) => finding.label,
            Err(error) if input.is_stray(error) => SKIPPED,
            Err(_) => FAILED,
        };
        *self.tally.entry(label).or_default() += 1;
        self.printed += 1;
        match outcome {
            Ok(finding) => terminal::print(&finding.text),
            Err(error) => {
                if label == FAILED {
                    terminal::complain(&error);
                }
                if as_json { terminal::print(json::failure(&input.name(), &error)) } else { Ok(()) }
            }
        }
    }

    fn closing_count(&self) -> String {
        let mut tally: Vec<_> = self.tally.iter().collect();
        tally.sort_by_key(|(label, _)| [FAILED, SKIPPED].iter().position(|last| last == *label));
        let parts: Vec<String> =
            tally.iter().map(|(label, files)| format!("{files} {label}")).collect();
        let total = terminal::count(self.printed, "file", "files");
        if parts.is_empty() { total } else { format!("{total}: {}", parts.join(", ")) }
    }
}

pub(crate) fn run(
    paths: &[PathBuf],
    as_json: bool,
    context: &Context,
    examine: impl Fn(&Path, &Archive) -> Result<Finding> + Sync,
) -> Result<Status> {
    let inputs = inputs::expand(paths);
    let options = OpenOptions::new().context(context.clone());
    let bar = terminal::progress(inputs.len());
    let printer = Mutex::new(Printer::default());
    let walked = context.for_each(inputs.iter().enumerate(), |(position, input)| {
        let outcome = options.open(input).and_then(|archive| examine(&input.name(), &archive));
        let printer = &mut *printer.lock().unwrap_or_else(PoisonError::into_inner);
        printer.waiting.insert(position, outcome);
        bar.inc(1);
        while let Some(outcome) = printer.waiting.remove(&printer.printed) {
            bar.suspend(|| printer.print(&inputs[printer.printed], outcome, as_json))?;
        }
        Ok(())
    });
    bar.finish_and_clear();
    let printer = printer.into_inner().unwrap_or_else(PoisonError::into_inner);
    if printer.tally.contains_key(FAILED) && walked.is_err() {
        return Ok(Status::Failed);
    }
    walked?;
    match paths {
        [only] if !only.is_dir() => {}
        _ if as_json => terminal::note(printer.closing_count()),
        _ => terminal::print(printer.closing_count() + "\n")?,
    }
    Ok(if printer.tally.contains_key(FAILED) { Status::Failed } else { Status::Fine })
}
