//! `zt verify`.

use std::path::{Path, PathBuf};

use clap::Args;
use zt::{Archive, Context, Integrity, Report, Result, Value};

use crate::survey::{self, Finding};
use crate::terminal::escape;
use crate::{Status, json};

#[derive(Args)]
pub(crate) struct Verify {
    /// Files, folders, URLs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one line of JSON a file
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub(crate) fn run(&self, context: &Context) -> Result<Status> {
        survey::run(&self.paths, self.json, context, |path, archive| {
            let report = archive.verify()?;
            let text =
                if self.json { as_json(path, archive, &report) } else { as_lines(path, &report) };
            Ok(Finding { text, label: weakest(&report) })
        })
    }
}

fn weakest(report: &Report) -> &'static str {
    if report.entries().any(|(_, integrity)| matches!(integrity, Integrity::NotChecked(_))) {
        "partly not checked"
    } else if report.entries().len() > 0
        && report.entries().all(|(_, found)| matches!(found, Integrity::Checksummed))
    {
        "checksummed"
    } else {
        "decoded (no checksum)"
    }
}

fn as_lines(path: &Path, report: &Report) -> String {
    let mut text = format!("{}: ok, {}\n", escape(path.display()), weakest(report));
    for (name, integrity) in report.entries() {
        if let Integrity::NotChecked(reason) = integrity {
            text += &format!("  {}: not checked: {}\n", escape(name), escape(reason.message()));
        }
    }
    text
}

fn as_json(path: &Path, archive: &Archive, report: &Report) -> String {
    let entry = |(name, integrity): (&str, &Integrity)| {
        let (name, status) = (json::string(name), json::string(integrity.name()));
        match integrity {
            Integrity::NotChecked(reason) => json::object(&[
                ("name", &name),
                ("status", &status),
                ("error", &json::error(reason)),
            ]),
            _ => json::object(&[("name", &name), ("status", &status)]),
        }
    };
    json::object(&[
        ("path", &json::string(path.display())),
        ("format", &Value::from(archive.format())),
        ("entries", &json::list(&report.entries().map(entry).collect::<Vec<_>>())),
    ]) + "\n"
}
