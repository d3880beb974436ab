//! Lets the machine's own compilers build for an older glibc than the machine's.
//!
//! zig carries glibc's headers, and makes libraries that name the symbols of any one release. Only
//! those are taken from it: zstd decodes a quarter slower when zig compiles it than when gcc does.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::python::Environment;
use crate::shell::{self, Result, run};

/// Of glibc 2.28, which Debian 10 and RHEL 8 have.
const MINOR: u32 = 28;

/// Pinned, since the libraries are picked out of its cache.
const ZIG: &str = "0.17.1";

/// As in glibc's own `libc.so`. Before 2.33, `stat` and its like are in the static part.
const LIBC_SCRIPT: &str = "GROUP(libc.so.6 libc_nonshared.a AS_NEEDED(ld.so))\n";

/// Makes `maturin` compile and link against that glibc. It takes no further arguments after this.
pub(crate) fn apply(maturin: &mut Command, python: &Environment) -> Result {
    run(&mut python.module(&format!("pip install -q ziglang=={ZIG}")))?;
    let target = format!("-target {}-linux-gnu.2.{MINOR}", env::consts::ARCH);
    let sysroot = shell::target().join(format!("glibc-2.{MINOR}-zig-{ZIG}"));
    let libraries = sysroot.join("lib");
    if !libraries.join("libc.so").exists() {
        // FFmpeg includes this wherever it finds `sysctl`, but does not call it. zig's headers lack it.
        fs::create_dir_all(sysroot.join("usr/include/sys"))?;
        fs::write(sysroot.join("usr/include/sys/sysctl.h"), "")?;
        make_libraries(python, &target, &libraries)?;
    }
    // The sysroot hides the machine's headers. Its libraries would still be found first without -L.
    let mut compile = format!("--sysroot={} -D__GLIBC_MINOR__={MINOR}", sysroot.display());
    let link = format!("--sysroot={} -L{}", sysroot.display(), libraries.display());
    let headers = shell::output(&mut python.module(&format!("ziglang libc -includes {target}")))?;
    for folder in headers.lines() {
        compile += &format!(" -idirafter {}", shell::root().join(folder).canonicalize()?.display());
    }
    for (name, flags) in [("CFLAGS", &compile), ("CXXFLAGS", &compile), ("LDFLAGS", &link)] {
        maturin.env(name, format!("{flags} {}", env::var(name).unwrap_or_default()));
    }
    // With this, maturin refuses a module that needs anything newer, of libstdc++ too.
    maturin.arg(format!("--compatibility=manylinux_2_{MINOR}"));
    maturin.arg("--").arg(format!("-Lnative={}", libraries.display()));
    Ok(())
}

/// zig makes them whenever it links, so it is given an empty library to link.
fn make_libraries(python: &Environment, target: &str, libraries: &Path) -> Result {
    let scratch = libraries.with_file_name("scratch");
    fs::create_dir_all(&scratch)?;
    fs::create_dir_all(libraries)?;
    fs::write(scratch.join("empty.c"), "")?;
    let arguments = "-dynamic -O ReleaseFast -fno-compiler-rt -fno-ubsan-rt -lc empty.c";
    let mut zig = python.module(&format!("ziglang build-lib {target} {arguments}"));
    zig.env("ZIG_GLOBAL_CACHE_DIR", &scratch).env("ZIG_LOCAL_CACHE_DIR", &scratch);
    run(zig.current_dir(&scratch))?;
    for file in cached_files(&scratch)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let names = match name.split_once(".so.") {
            Some(("libc", _)) => vec![name.to_string()],
            Some(("libld", _)) => vec!["ld.so".to_owned()],
            Some((stem, _)) => vec![name.to_string(), format!("{stem}.so")],
            None if name == "libc_nonshared.a" => vec![name.to_string()],
            None => continue,
        };
        for name in names {
            fs::copy(&file, libraries.join(name))?;
        }
    }
    fs::remove_dir_all(scratch)?;
    Ok(fs::write(libraries.join("libc.so"), LIBC_SCRIPT)?)
}

fn cached_files(cache: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in fs::read_dir(cache.join("o"))? {
        for file in fs::read_dir(folder?.path())? {
            files.push(file?.path());
        }
    }
    Ok(files)
}
