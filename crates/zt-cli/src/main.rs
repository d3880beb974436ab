//! The `zt` command.

#![forbid(unsafe_code)]

mod arguments;
mod batch;
mod convert;
mod diff;
mod formats;
mod info;
mod inputs;
mod json;
mod numbers;
mod show;
mod survey;
mod terminal;
mod verify;

use std::io::ErrorKind::BrokenPipe;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Turns NumPy files, images, DICOM, audio, video and checkpoints into arrays, and back.
#[derive(Parser)]
#[command(name = "zt", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    resources: arguments::Resources,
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
    Convert(convert::Convert),
    /// Decode and resize images into one array
    Batch(batch::Batch),
    /// Compare the arrays of two files, whatever their formats
    Diff(diff::Diff),
    /// Draw a contact sheet, a heat map or a waveform as a PNG
    Show(show::Show),
    /// List the formats, and what this build can do with each
    Formats,
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine = 0,
    Failed = 1,
    WrongUsage = 2,
}

fn main() -> ExitCode {
    let Cli { command, resources } = Cli::parse();
    // A codec's panic comes back as that file's error, which says the same without a backtrace.
    if std::env::var_os("ZT_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    let context = resources.context();
    let run = || match command {
        Command::Info(info) => info.run(&context),
        Command::Verify(verify) => verify.run(&context),
        Command::Convert(convert) => convert.run(&context),
        Command::Batch(batch) => batch.run(&context),
        Command::Diff(diff) => diff.run(&context),
        Command::Show(show) => show.run(&context),
        Command::Formats => formats::run(),
    };
    let internal =
        |_| Err(zt::Error::unsupported("internal error; set ZT_BACKTRACE=1 to see where"));
    let status =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(internal);
    let status = status.unwrap_or_else(|error| match error.io_error().map(std::io::Error::kind) {
        Some(BrokenPipe) => Status::Fine,
        _ => {
            terminal::complain(&error);
            Status::Failed
        }
    });
    ExitCode::from(status as u8)
}
