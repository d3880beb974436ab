//! Runs a command over many files in parallel, and prints the results in order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;
use zt::{Archive, Error, ErrorKind, Members, Result};

use crate::arguments::Setup;
use crate::inputs::{self, Input};
use crate::status::Status;
use crate::{json, terminal};

/// The files of `info` and `verify`, and how to report on them.
#[derive(Args)]
pub(crate) struct Survey {
    /// Files, folders, URLs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one line of JSON a file
    #[arg(long)]
    pub(crate) json: bool,
    /// Look inside tar, tar.gz and zip files
    #[arg(long)]
    pub(crate) members: bool,
}

/// How an audit differs from a listing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    /// Says nothing of a file that is fine.
    pub(crate) is_quiet: bool,
    /// Fails a file of no known format.
    pub(crate) is_strict: bool,
    /// The exit status vouches for every file, so the work goes on when nobody reads the output.
    pub(crate) is_verdict: bool,
}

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
    manner: Manner,
    as_json: bool,
    waiting: BTreeMap<usize, (Input, Result<Finding>)>,
    printed: usize,
    tally: BTreeMap<&'static str, usize>,
}

impl Printer {
    fn report(&mut self, input: &Input, outcome: Result<Finding>) -> Result<()> {
        let label = match &outcome {
            Ok(finding) => finding.label,
            Err(error) if input.is_foreign(error) && !self.manner.is_strict => SKIPPED,
            Err(_) => FAILED,
        };
        *self.tally.entry(label).or_default() += 1;
        self.printed += 1;
        if let (Err(error), FAILED) = (&outcome, label) {
            terminal::complain(error);
        }
        match outcome {
            _ if self.manner.is_quiet && label != FAILED => Ok(()),
            Ok(finding) => self.print(&finding.text),
            Err(error) if self.as_json => self.print(&json::failure(&input.name(), &error)),
            Err(_) => Ok(()),
        }
    }

    fn print(&self, text: &str) -> Result<()> {
        match terminal::print(text) {
            Err(error) if self.manner.is_verdict && terminal::is_closed_pipe(&error) => Ok(()),
            outcome => outcome,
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

impl Survey {
    pub(crate) fn run(
        &self,
        manner: Manner,
        setup: &Setup,
        examine: impl Fn(&Path, &Archive) -> Result<Finding> + Sync,
    ) -> Result<Status> {
        let files = inputs::expand(&self.paths);
        let bar = terminal::progress((!self.members).then_some(files.len()));
        let inputs = inputs::with_members(files, self.members, setup);
        let printer = Mutex::new(Printer { manner, as_json: self.json, ..Printer::default() });
        let walked = setup.context.for_each(inputs.enumerate(), |(position, input)| {
            let outcome = open(&input, setup).and_then(|archive| examine(&input.name(), &archive));
            let printer = &mut *printer.lock().unwrap_or_else(PoisonError::into_inner);
            printer.waiting.insert(position, (input.label(), outcome));
            bar.inc(1);
            while let Some((input, outcome)) = printer.waiting.remove(&printer.printed) {
                bar.suspend(|| printer.report(&input, outcome))?;
            }
            Ok(())
        });
        bar.finish_and_clear();
        let printer = printer.into_inner().unwrap_or_else(PoisonError::into_inner);
        let status = if printer.tally.contains_key(FAILED) { Status::Failed } else { Status::Fine };
        let closed = walked.and_then(|()| match &self.paths[..] {
            [only] if !only.is_dir() && !self.members => Ok(()),
            _ if manner.is_quiet => Ok(()),
            _ if self.json => {
                terminal::note(printer.closing_count());
                Ok(())
            }
            _ => printer.print(&(printer.closing_count() + "\n")),
        });
        if status == Status::Failed { Ok(status) } else { closed.map(|()| status) }
    }
}

/// Opens a file, and says of a tar how to look inside.
fn open(input: &Input, setup: &Setup) -> Result<Archive> {
    if input.is_folder() {
        return setup.opening.open(input);
    }
    let source = setup.opening.source(input)?;
    setup.opening.open(&source).map_err(|error| {
        if error.kind() != ErrorKind::UnknownFormat
            || Members::open(&source, &setup.context).is_err()
        {
            return error;
        }
        Error::new(error.kind(), "the content is a tar; --members looks inside")
            .with_path(input.name())
    })
}
