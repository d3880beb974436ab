//! The fuzz targets, run by `cargo xtask fuzz`: one for each format, which hands every input to
//! that format's parser; `facade`, which detects the format and converts with options; and `members`,
//! which looks inside tars and zips.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, io, panic, process};

use zt::image::Color;
use zt::{OpenOptions, Registry, Source};
use zt_tests::{exercise, strict_context};

const FACADE: &str = "facade";
const MEMBERS: &str = "members";

static TARGET: LazyLock<String> =
    LazyLock::new(|| env::var("ZT_FUZZ_TARGET").unwrap_or(FACADE.into()));
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| OpenOptions::new().registry());

/// Copies each fixture into the corpus of its format and of the facade, and lists the targets.
fn seed(folder: &Path) -> io::Result<()> {
    for target in REGISTRY.formats().map(|format| format.name()).chain([FACADE, MEMBERS]) {
        fs::create_dir_all(folder.join(target).join("corpus"))?;
        println!("{target}");
    }
    for family in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"))? {
        for file in fs::read_dir(family?.path()).into_iter().flatten().flatten() {
            let Ok(format) = zt::detect(file.path()) else { continue };
            // Any zip is detected as an npz, but these read zips too.
            let others = if format == "npz" { &["keras", "zarr", MEMBERS][..] } else { &[] };
            for target in [format, FACADE].iter().chain(others) {
                fs::copy(file.path(), folder.join(target).join("corpus").join(file.file_name()))?;
            }
        }
    }
    Ok(())
}

fn start() {
    if let Some(folder) = env::var_os("ZT_FUZZ_SEED") {
        process::exit(
            seed(folder.as_ref()).inspect_err(|error| eprintln!("{error}")).is_err().into(),
        );
    }
    // Core contains a panic, which would hide it from the fuzzer.
    panic::set_hook(Box::new(|info| {
        eprintln!("{info}\n{}", std::backtrace::Backtrace::force_capture());
        process::abort();
    }));
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| {
    let source = Source::from_bytes(bytes.to_vec());
    if *TARGET == MEMBERS {
        let samples = zt::Members::open(source, &strict_context()).map(zt::Members::samples);
        return samples.into_iter().flatten().take(1000).for_each(drop);
    }
    let options = OpenOptions::new().context(strict_context());
    let context = strict_context().with_salvage(bytes.len() % 8 >= 4);
    exercise(match REGISTRY.by_name(&TARGET) {
        Some(format) => format.open(&source, &context),
        None => match bytes.len() % 4 {
            0 => options.color(Color::Rgb).resize(5, 7).draft(true).orient(true).registry(),
            1 => options.color(Color::Gray).seconds(0.01, Some(0.2)).rate(11_025).mono(true).registry(),
            2 => options.color(Color::Index).masks(true).registry(),
            _ => options.registry(),
        }
        .open(&source, &context),
    });
});
