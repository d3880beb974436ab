//! Builds FFmpeg once for all profiles, and lays it out beside the profile's programs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::{Result, SHIM, sources};

const RECIPE: &str = include_str!("recipe.sh");

pub(crate) fn build() -> Result {
    let target = env::var("TARGET")?;
    if !target.contains("-linux-") || target != env::var("HOST")? {
        return Err("\"ffmpeg-bundled\" builds only on Linux, for that machine; elsewhere use the \"ffmpeg\" feature".into());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    // OUT_DIR lies in TARGET/PROFILE/build.
    let profile = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent);
    let profile = profile.unwrap_or(&out);
    println!("cargo::rerun-if-env-changed=ZT_FFMPEG_CACHE");
    let cache = match env::var_os("ZT_FFMPEG_CACHE") {
        Some(cache) => std::path::absolute(cache)?,
        None => profile.with_file_name("ffmpeg"),
    };
    let prefix = cache.join(key(&target));
    build_once(&cache, &prefix)?;
    let folder = profile.join("zt-ffmpeg");
    lay_out(&prefix, &out, &folder)?;
    println!("cargo::rustc-env=ZT_FFMPEG_FOLDER={}", folder.display());
    Ok(())
}

/// Names all that decides what the libraries hold, by FNV-1a, which no Rust release changes.
fn key(target: &str) -> String {
    let mut text: String = RECIPE.lines().filter(|line| !line.starts_with('#')).collect();
    text.extend(sources::CRATES.map(|(_, version)| version));
    for name in ["CC", "CFLAGS", "LDFLAGS"] {
        println!("cargo::rerun-if-env-changed={name}");
        text += &env::var(name).unwrap_or_default();
    }
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{target}-{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

fn build_once(cache: &Path, prefix: &Path) -> Result {
    fs::create_dir_all(cache)?;
    // Cargo locks each profile apart, so two may get here at once.
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;
    if prefix.exists() {
        return Ok(());
    }
    check_tools()?;
    let work = cache.join("work");
    if work.exists() {
        fs::remove_dir_all(&work)?;
    }
    fs::create_dir(&work)?;
    let log_path = cache.join("build.log");
    let log = File::create(&log_path)?;
    let mut recipe = Command::new("sh");
    recipe.arg("build/recipe.sh").args(sources::fetch(&work)?).arg(&work).arg(work.join("prefix"));
    recipe.env("JOBS", env::var("NUM_JOBS")?).env_remove("MAKEFLAGS");
    if !recipe.stdout(log.try_clone()?).stderr(log).status()?.success() {
        return Err(format!("building FFmpeg failed; see {}", log_path.display()).into());
    }
    fs::rename(work.join("prefix"), prefix)?;
    Ok(fs::remove_dir_all(work)?)
}

fn check_tools() -> Result {
    let mut missing = vec!["make", "meson", "ninja", "pkg-config", "xz"];
    if env::var("CARGO_CFG_TARGET_ARCH")?.starts_with("x86") {
        missing.push("nasm");
    }
    missing.retain(|tool| Command::new(tool).arg("--version").output().is_err());
    if missing.is_empty() {
        return Ok(());
    }
    Err(format!(
        "\"ffmpeg-bundled\" needs {}; on Debian, run `apt install make meson nasm ninja-build pkg-config xz-utils`",
        missing.join(", ")
    )
    .into())
}

/// Fills `folder` with all that a program needs beside it: the libraries, the shim, the licences
/// and the recipe.
fn lay_out(prefix: &Path, out: &Path, folder: &Path) -> Result {
    let shim = out.join(format!("libzt-avcodec-{}.so", env::var("CARGO_PKG_VERSION")?));
    let mut compile =
        cc::Build::new().opt_level(2).debug(false).warnings(false).try_get_compiler()?.to_command();
    compile.args(["-std=c11", "-shared", "-s", "-DZT_HAS_AVFORMAT", "-o"]).arg(&shim).args(SHIM);
    compile.args(env::var("LDFLAGS").unwrap_or_default().split_whitespace());
    compile.arg("-I").arg(prefix.join("include")).arg("-L").arg(prefix.join("lib"));
    compile.args(["-lavformat-zt", "-lavcodec-zt", "-lavutil-zt", "-Wl,-Bsymbolic,-rpath,$ORIGIN"]);
    if !compile.status()?.success() {
        return Err("the shim does not compile against the bundled FFmpeg".into());
    }
    fs::create_dir_all(folder)?;
    let mut files = vec![shim, "build/recipe.sh".into(), "build/NOTICE".into()];
    for entry in fs::read_dir(prefix.join("licenses"))? {
        files.push(entry?.path());
    }
    for entry in fs::read_dir(prefix.join("lib"))? {
        // Of a library's three names, the loader asks for the one like libavcodec-zt.so.63.
        let path = entry?.path();
        if path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".so")) {
            files.push(path);
        }
    }
    files.iter().try_for_each(|file| replace(file, folder))?;
    // What an earlier version left would otherwise be shipped too.
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !files.iter().any(|file| file.file_name() == path.file_name()) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Copies by way of a rename, since a running program may have the old file mapped.
fn replace(file: &Path, folder: &Path) -> io::Result<()> {
    let partial = folder.join("partial");
    fs::copy(file, &partial)?;
    fs::rename(partial, folder.join(file.file_name().unwrap_or_default()))
}
