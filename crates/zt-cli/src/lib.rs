//! The `zt` command, as a function, so that the Python package can install it too.

mod arguments;
mod batch;
mod comparison;
mod convert;
mod diff;
mod formats;
mod info;
mod inputs;
mod json;
mod numbers;
mod show;
mod signals;
mod statistics;
mod status;
mod survey;
mod terminal;
mod verify;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::status::Status;

/// Turns NumPy files, images, DICOM, audio, video and checkpoints into arrays, and back.
#[derive(Parser)]
#[command(name = "zt", bin_name = "zt", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: arguments::Global,
}

const EXIT_STATUS: &str =
    "Exit status: 0 fine; 1 a file is damaged, unsupported or different; 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    /// List the format, entries and attributes of files, reading headers only
    #[command(visible_alias = "ls")]
    Info(info::Info),
    /// Decode files whole and check every checksum
    Verify(verify::Verify),
    /// Convert a file, or a part of it, to another format
    Convert(Box<convert::Convert>),
    /// Decode images, sounds or clips into one array
    Batch(Box<batch::Batch>),
    /// Compare the arrays of two files, whatever their formats
    Diff(diff::Diff),
    /// Draw a contact sheet, a heat map or a waveform as a PNG
    Show(show::Show),
    /// List the formats, and what this build can do with each
    Formats,
}

/// The value of `--series` is optional, so before the paths it takes the first of them. If a path is
/// then missing, it was meant to have none.
fn parse(arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(&arguments).or_else(|usage| {
        let emptied = |word: OsString| if word == "--series" { "--series=".into() } else { word };
        Cli::try_parse_from(arguments.into_iter().map(emptied)).map_err(|_| usage)
    })
}

/// Runs the command with `arguments`, the first of which is the program's name, and returns its
/// exit status. It replaces the process's panic hook.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, global } = match parse(arguments.into_iter().collect()) {
        Ok(cli) => cli,
        Err(usage) => {
            // With the pipe closed there is nobody to tell.
            let _ = usage.print();
            return if usage.use_stderr() { Status::WrongUsage } else { Status::Fine } as u8;
        }
    };
    let setup = match global.setup() {
        Ok(setup) => setup,
        Err(error) => {
            terminal::complain(&error);
            return Status::WrongUsage as u8;
        }
    };
    // A codec's panic comes back as that file's error, which says the same without a backtrace.
    if std::env::var_os("ZT_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    let run = || match command {
        Command::Info(info) => info.run(&setup),
        Command::Verify(verify) => verify.run(&setup),
        Command::Convert(convert) => convert.run(&setup),
        Command::Batch(batch) => batch.run(&setup),
        Command::Diff(diff) => diff.run(&setup),
        Command::Show(show) => show.run(&setup),
        Command::Formats => formats::run(),
    };
    let internal =
        |_| Err(zt::Error::unsupported("internal error; set ZT_BACKTRACE=1 to see where"));
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(internal) {
        Ok(status) => status as u8,
        Err(error) if terminal::is_closed_pipe(&error) => Status::Fine as u8,
        Err(error) => {
            terminal::complain(&error);
            Status::Failed as u8
        }
    }
}
