//! Checks the licences of all dependencies against `.deny.toml`, with cargo-deny.

use std::path::PathBuf;

use crate::shell::{self, Result, cargo, command, run};

const VERSION: &str = "0.19.0";

pub(crate) fn check() -> Result {
    run(&mut command(program()?, "--locked --workspace check licenses"))
}

/// The one on the path, or else one of our own in the target folder.
fn program() -> Result<PathBuf> {
    let starts = |program| command(program, "--version").output().is_ok();
    if starts("cargo-deny") {
        return Ok("cargo-deny".into());
    }
    let folder = shell::target().join(format!("cargo-deny-{VERSION}"));
    let program = folder.join("bin/cargo-deny").with_extension(std::env::consts::EXE_EXTENSION);
    if program.exists() {
        return Ok(program);
    }
    // conda-forge's build arrives in seconds, and compiling it takes minutes.
    let create = format!("create -q -y -c conda-forge cargo-deny={VERSION} -p");
    if !starts("micromamba") || run(command("micromamba", &create).arg(&folder)).is_err() {
        run(cargo(&format!("install --locked --debug cargo-deny@{VERSION} --root")).arg(&folder))?;
    }
    Ok(program)
}
