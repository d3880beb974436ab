//! Running other programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A command to run at the root, with `arguments` split at spaces.
pub(crate) fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root()).args(arguments.split_whitespace());
    // What cargo set for xtask itself would make build scripts that watch it run again.
    let inherited = std::env::vars().map(|(name, _)| name);
    for name in inherited
        .filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

pub(crate) fn cargo(arguments: &str) -> Command {
    command(std::env::var_os("CARGO").unwrap_or("cargo".into()), arguments)
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    std::iter::once(program)
        .chain(command.get_args())
        .map(OsStr::to_string_lossy)
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn run(command: &mut Command) -> Result {
    eprintln!("$ {}", describe(command));
    output(command.stdout(Stdio::inherit())).map(drop)
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    match command.stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8(output.stdout)?),
        Ok(output) => Err(format!("`{}` ended with {}", describe(command), output.status).into()),
        Err(error) => Err(format!("`{}` could not start: {error}", describe(command)).into()),
    }
}
