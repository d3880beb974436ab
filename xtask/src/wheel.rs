//! Builds the wheel, and adds to it the libraries and licences that maturin does not know of.

use std::fs;
use std::path::{Path, PathBuf};

use crate::codecs::Codecs;
use crate::python::Environment;
use crate::shell::{self, Result, run};
use crate::{glibc, licenses};

/// The folder in which zt-avcodec's build leaves the libraries, and in which the module looks.
const LIBRARIES: &str = "zt-ffmpeg";

/// Of FFmpeg, dav1d and zlib.
const BUNDLED_LICENSES: &str = "LGPL-2.1-or-later AND BSD-2-Clause AND Zlib";

/// Builds it into an emptied `folder` of the target folder.
pub(crate) fn build(profile: &str, codecs: Codecs, folder: &str) -> Result<PathBuf> {
    let python = Environment::for_wheels()?;
    let folder = shell::target().join(folder);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let scratch = folder.join("scratch");
    let mut maturin = python.module(&format!(
        "maturin build --locked -m crates/zt-py/Cargo.toml --profile {profile} {}",
        codecs.flags()
    ));
    if codecs == Codecs::System {
        // Such a wheel uses the system's libavcodec, whose licence is not ours to bundle.
        maturin.args(["--auditwheel", "skip"]);
    }
    maturin.arg("--out").arg(scratch.join("packed"));
    // Only a release wheel is for other machines. A dev wheel shares the tests' FFmpeg instead.
    if cfg!(target_env = "gnu") && codecs == Codecs::Bundled && profile == "release" {
        glibc::apply(&mut maturin, &python)?;
    }
    run(&mut maturin)?;
    let packed = first_in(&scratch.join("packed"), "")?;
    run(python.module("wheel unpack").arg(packed).arg("--dest").arg(scratch.join("unpacked")))?;

    let root = first_in(&scratch.join("unpacked"), "")?;
    let metadata = first_in(&root, ".dist-info")?;
    fs::create_dir_all(metadata.join("licenses"))?;
    fs::write(metadata.join("licenses/THIRD-PARTY.txt"), licenses::of_module(codecs)?)?;
    if codecs == Codecs::Bundled {
        let built = shell::target().join(if profile == "dev" { "debug" } else { profile });
        add_libraries(&built.join(LIBRARIES), &root.join("zt").join(LIBRARIES), &metadata)?;
    }
    run(python.module("wheel pack").arg(root).arg("--dest-dir").arg(&folder))?;
    fs::remove_dir_all(scratch)?;
    first_in(&folder, ".whl")
}

fn first_in(folder: &Path, ending: &str) -> Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.to_string_lossy().ends_with(ending));
    Ok(found.ok_or_else(|| format!("{} holds no *{ending}", folder.display()))?)
}

fn add_libraries(from: &Path, to: &Path, metadata: &Path) -> Result {
    fs::create_dir(to)?;
    let mut glibc = 0;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        fs::copy(entry.path(), to.join(entry.file_name()))?;
        glibc = glibc.max(newest_glibc(&fs::read(entry.path())?));
    }
    fs::copy(from.join("NOTICE"), metadata.join("licenses/NOTICE"))?;
    edit_field(&metadata.join("METADATA"), "License-Expression: ", |own| {
        format!("({own}) AND {BUNDLED_LICENSES}")
    })?;
    edit_field(&metadata.join("WHEEL"), "Tag: ", |tag| raise_tag(tag, glibc))
}

/// The highest `N` of the symbol versions `GLIBC_2.N` that a library names.
fn newest_glibc(library: &[u8]) -> u32 {
    let names = library.split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
    names
        .filter_map(|rest| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok())
        .max()
        .unwrap_or(0)
}

/// maturin chose the tag by the module alone, and the libraries may need a newer glibc.
fn raise_tag(tag: &str, glibc: u32) -> String {
    let raised = || {
        let (python, platform) = tag.split_once("manylinux_2_")?;
        let (minor, machine) = platform.split_once('_')?;
        Some(format!("{python}manylinux_2_{}_{machine}", glibc.max(minor.parse().ok()?)))
    };
    raised().unwrap_or_else(|| tag.to_owned())
}

fn edit_field(path: &Path, name: &str, edit: impl Fn(&str) -> String) -> Result {
    let text = fs::read_to_string(path)?;
    let Some(value) = text.lines().find_map(|line| line.strip_prefix(name)) else {
        return Err(format!("{} has no {name}", path.display()).into());
    };
    Ok(fs::write(
        path,
        text.replacen(&format!("{name}{value}"), &format!("{name}{}", edit(value)), 1),
    )?)
}
