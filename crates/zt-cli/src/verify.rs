//! `zt verify`.

use std::fmt::Display;
use std::path::Path;

use clap::Args;
use zt::{Archive, Entry, Error, Integrity, Report, Result, Value};

use crate::arguments::Setup;
use crate::inputs::FORMATS;
use crate::json;
use crate::status::Status;
use crate::survey::{Finding, Manner, Survey};
use crate::terminal::escape;

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    survey: Survey,
    /// Print only the failures
    #[arg(short, long)]
    quiet: bool,
    /// Also fail files of no known format, and files whose extension names another format
    #[arg(long)]
    strict: bool,
}

impl Verify {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        let manner = Manner { is_quiet: self.quiet, is_strict: self.strict, is_verdict: true };
        self.survey.run(manner, setup, |path, archive| {
            if self.strict {
                check_extension(path, archive)?;
            }
            let report = archive.verify()?;
            let mut remarks = report.remarks().to_vec();
            remarks.extend(unopened_members(archive));
            let text = if self.survey.json {
                as_json(path, archive, &report, remarks)
            } else {
                as_lines(path, &report, &remarks)
            };
            Ok(Finding { text, label: weakest(&report) })
        })
    }
}

/// Formats of one container, whose extensions are right for either: an `.mp4` may hold only sound.
const KIN: [[&str; 2]; 3] = [["mp4", "m4a"], ["ogg", "ogv"], ["heic", "avif"]];

fn check_extension(path: &Path, archive: &Archive) -> Result<()> {
    let found = archive.format().and_then(|name| FORMATS.by_name(name));
    let name = path.to_string_lossy().to_ascii_lowercase();
    let are_kin = |a, b| KIN.contains(&[a, b]) || KIN.contains(&[b, a]);
    match (FORMATS.by_extension(path), found) {
        (Some(claimed), Some(found))
            if !found.extensions().iter().any(|own| name.ends_with(&format!(".{own}")))
                && !are_kin(claimed.name(), found.name()) =>
        {
            let (claimed, found) = (claimed.name(), found.name());
            Err(Error::damaged(format!("the name says {claimed}, but the content is {found}"))
                .with_path(path))
        }
        _ => Ok(()),
    }
}

/// A zip of JPEGs opens as an npz of bytes, whose CRCs say nothing of the pictures.
fn unopened_members(archive: &Archive) -> Option<String> {
    let is_file = |entry: &Entry| FORMATS.by_extension(Path::new(entry.name())).is_some();
    (archive.format().is_some_and(crate::inputs::takes_any_zip)
        && archive.entries().iter().any(is_file))
    .then(|| "its members were checked as bytes only; --members decodes them".to_owned())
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

fn as_lines(path: &Path, report: &Report, remarks: &[String]) -> String {
    let mut text = format!("{}: ok, {}\n", escape(path.display()), weakest(report));
    text.extend(remarks.iter().map(|remark| format!("  note: {}\n", escape(remark))));
    for (name, integrity) in report.entries() {
        if let Integrity::NotChecked(reason) = integrity {
            text += &format!("  {}: not checked: {}\n", escape(name), escape(reason.message()));
        }
    }
    text
}

fn as_json(path: &Path, archive: &Archive, report: &Report, remarks: Vec<String>) -> String {
    let entry = |(entry, (name, integrity)): (&Entry, (&str, &Integrity))| {
        let (name, status) = (json::string(name), json::string(integrity.name()));
        let dtype = Value::from(entry.dtype().ok().map(ToString::to_string));
        let shape = Value::from(entry.shape().ok());
        let error = match integrity {
            Integrity::NotChecked(reason) => Some(json::error(reason)),
            _ => None,
        };
        let mut members: Vec<(&str, &dyn Display)> =
            vec![("name", &name), ("status", &status), ("dtype", &dtype), ("shape", &shape)];
        members.extend(error.as_ref().map(|error| ("error", error as _)));
        json::object(&members)
    };
    let entries: Vec<String> = archive.entries().iter().zip(report.entries()).map(entry).collect();
    json::object(&[
        ("path", &json::string(path.display())),
        ("format", &Value::from(archive.format())),
        ("entries", &json::list(&entries)),
        ("remarks", &Value::from(remarks)),
    ]) + "\n"
}
