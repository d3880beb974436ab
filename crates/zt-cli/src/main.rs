//! The `zt` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    zt_cli::run(std::env::args_os()).into()
}
