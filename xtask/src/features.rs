//! Checks that every crate and feature stands alone.

use serde_json::Value;

use crate::shell::{self, Result, cargo, output, run};

/// Crates of the workspace that are not libraries for users.
const NOT_LIBRARIES: [&str; 6] = ["xtask", "zt-benches", "zt-capi", "zt-cli", "zt-py", "zt-tests"];

/// Features that need more than Rust and a C compiler; `lint --ffmpeg` covers them.
const NOT_PLAIN: [&str; 3] = ["ffmpeg", "ffmpeg-bundled", "h264-encode"];

/// A crate outside the workspace, which adds a format of its own with features that need no C.
const OUTSIDE: &str = "crates/zt-io/examples/idx";

/// All that a build with only the `npy` feature may hold of the workspace.
const NPY_CRATES: [&str; 5] = ["zt-core", "zt-io", "zt-npy", "zt-paths", "zt-pickle"];

/// Parts of the names of image, audio, video and zip libraries.
const NOT_FOR_NPY: [&str; 10] =
    ["png", "jpeg", "image", "webp", "symphonia", "h264", "zip", "flate", "zlib", "lz4"];

pub(crate) fn check() -> Result {
    let metadata: Value =
        serde_json::from_str(&output(&mut cargo("metadata --no-deps --format-version 1"))?)?;
    for package in metadata["packages"].as_array().ok_or("cargo lists no packages")? {
        let name = package["name"].as_str().unwrap_or_default();
        if NOT_LIBRARIES.contains(&name) {
            continue;
        }
        let alone = |flags: &str| {
            run(&mut cargo(&format!("clippy -q --locked -p {name} {flags} -- -D warnings")))
        };
        alone("")?;
        if name == "zt-io" {
            alone("--no-default-features")?;
            let features = package["features"].as_object().ok_or("cargo lists no features")?.keys();
            for feature in features.filter(|name| {
                !name.starts_with('_') && *name != "default" && !NOT_PLAIN.contains(&name.as_str())
            }) {
                alone(&format!("--no-default-features --features {feature}"))?;
            }
        }
    }
    check_npy_only()?;
    check_outside()
}

fn check_outside() -> Result {
    // The workspace's lock file holds the example to the versions that are tested.
    std::fs::copy(
        shell::root().join("Cargo.lock"),
        shell::root().join(OUTSIDE).join("Cargo.lock"),
    )?;
    let mut example = cargo(&format!("run -q --manifest-path {OUTSIDE}/Cargo.toml --target-dir"));
    // A build script that called a C compiler would fail.
    run(example.arg(shell::target().join("outside")).env("CC", "false"))?;
    run(&mut cargo(&format!("fmt --check --manifest-path {OUTSIDE}/Cargo.toml")))
}

fn check_npy_only() -> Result {
    let tree = output(&mut cargo(
        "tree --locked -p zt-io --no-default-features --features npy -e normal --prefix none",
    ))?;
    let is_unwanted = |name: &&str| {
        name.starts_with("zt-") && !NPY_CRATES.contains(name)
            || NOT_FOR_NPY.iter().any(|part| name.contains(part))
    };
    match tree.lines().filter_map(|line| line.split(' ').next()).find(is_unwanted) {
        Some(name) => Err(format!("a build with only the npy feature pulls in {name}").into()),
        None => Ok(()),
    }
}
