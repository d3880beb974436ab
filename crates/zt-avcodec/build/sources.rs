//! Finds the crates that carry the sources of FFmpeg and dav1d.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Result;

/// As in Cargo.toml.
pub(crate) const CRATES: [(&str, &str); 2] = [("ffmpeg-src", "9.0.2"), ("libdav1d-sys", "0.8.0")];

/// Their folders. Cargo downloads no dependency that it does not build, so it is asked about a
/// package that has only these. That follows the user's mirrors and vendored sources.
pub(crate) fn fetch(work: &Path) -> Result<Vec<PathBuf>> {
    let mut manifest = String::from(
        "[workspace]\n[package]\nname = \"sources\"\nedition = \"2024\"\n[lib]\npath = \"none.rs\"\n[dependencies]\n",
    );
    for (name, version) in CRATES {
        manifest += &format!("{name} = \"={version}\"\n");
    }
    fs::write(work.join("Cargo.toml"), manifest)?;
    let describe = |flags: &[&str], messages: Stdio| {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["metadata", "--format-version", "1"]).args(flags);
        cargo.current_dir(work).stderr(messages).output()
    };
    // After `cargo fetch`, the build must not need the network.
    let mut output = describe(&["--offline"], Stdio::null())?;
    if !output.status.success() {
        output = describe(&[], Stdio::inherit())?;
    }
    if !output.status.success() {
        return Err("cargo could not fetch the crates ffmpeg-src and libdav1d-sys".into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let folder_of = |name: &str| {
        let mut packages = metadata["packages"].as_array()?.iter();
        let manifest = packages.find(|package| package["name"] == name)?["manifest_path"].as_str();
        Path::new(manifest?).parent().map(Path::to_owned)
    };
    let found = CRATES.map(|(name, _)| folder_of(name).ok_or(format!("cargo lists no {name}")));
    found.into_iter().map(|folder| Ok(folder?)).collect()
}
