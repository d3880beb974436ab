//! Links the shim, and the FFmpeg that pkg-config or `FFMPEG_DIR` names.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Result, SHIM};

pub(crate) fn build() -> Result {
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    let mut shim = cc::Build::new();
    shim.files(SHIM).std("c11").warnings(false);
    let has_avformat = match env::var_os("FFMPEG_DIR") {
        Some(prefix) => link_from(Path::new(&prefix), &mut shim),
        None => link_by_pkg_config(&mut shim)?,
    };
    if has_avformat {
        shim.define("ZT_HAS_AVFORMAT", None);
    }
    Ok(shim.try_compile("zt-avcodec")?)
}

fn link_from(prefix: &Path, shim: &mut cc::Build) -> bool {
    shim.include(prefix.join("include"));
    println!("cargo::rustc-link-search=native={}", prefix.join("lib").display());
    let has_avformat = prefix.join("include/libavformat").exists();
    if has_avformat {
        println!("cargo::rustc-link-lib=avformat");
    }
    println!("cargo::rustc-link-lib=avcodec\ncargo::rustc-link-lib=avutil");
    has_avformat
}

fn link_by_pkg_config(shim: &mut cc::Build) -> Result<bool> {
    let find = |name| pkg_config::probe_library(name).map(|library| library.include_paths);
    let avformat: Option<Vec<PathBuf>> = find("libavformat").ok();
    for name in ["libavcodec", "libavutil"] {
        shim.includes(find(name).map_err(|error| {
            eprintln!("{error}");
            format!(
                "pkg-config finds no {name}; install it (on Debian, {name}-dev), or use the \"ffmpeg-bundled\" feature"
            )
        })?);
    }
    Ok(avformat.map(|paths| shim.includes(paths)).is_some())
}
