//! Development tasks, run as `cargo xtask TASK`.

mod features;
mod fuzz;
mod python;
mod shell;

use std::process::ExitCode;

use python::Environment;
use shell::{Result, cargo, run};

const USAGE: &str = "\
usage: cargo xtask TASK

  test [--ffmpeg]              the Rust tests, then pytest on the command and the Python package
  lint [--ffmpeg]              rustfmt, clippy, rustdoc, ruff and mypy
  features                     each format crate and each feature alone
  wheel [--ffmpeg]             the Python wheel, into target/wheels
  bench [ARGUMENT...]          zt against its peers; --help lists the arguments
  fuzz [--seconds N] [TARGET...]  libFuzzer on each parser, 300 seconds each by default

--ffmpeg includes the feature that needs the system's libavcodec.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        [task @ ("test" | "lint" | "wheel"), ref flags @ ..]
            if matches!(flags, [] | ["--ffmpeg"]) =>
        {
            match task {
                "test" => test(!flags.is_empty()),
                "lint" => lint(!flags.is_empty()),
                _ => wheel(!flags.is_empty()),
            }
        }
        ["features"] => features::check(),
        ["bench", ref rest @ ..] => bench(rest),
        ["fuzz", ref rest @ ..] => fuzz::fuzz(rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("xtask: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn test(ffmpeg: bool) -> Result {
    run(&mut cargo("test --workspace --locked"))?;
    let python = Environment::for_tests()?;
    python.install_wheel(&python.build_wheel("dev", false, "test-wheels")?)?;
    let binary = shell::target().join("debug/zt");
    run(python.module("pytest -q tests/interop crates/zt-py/tests").env("ZT_BINARY", binary))?;
    if ffmpeg {
        run(&mut cargo(
            "test --locked -p zt-video -p zt-tests --features zt-video/ffmpeg,zt-io/ffmpeg,zt-io/ndarray",
        ))?;
    }
    run(&mut cargo("test --locked -p zt-core --features ndarray --test core ndarray"))
}

fn lint(ffmpeg: bool) -> Result {
    run(&mut cargo("fmt --all --check"))?;
    let features = if ffmpeg { "--all-features" } else { "--features zt-io/ndarray" };
    run(&mut cargo(&format!(
        "clippy --workspace --all-targets --locked {features} -- -D warnings"
    )))?;
    run(cargo(&format!("doc --workspace --no-deps --locked {features}"))
        .env("RUSTDOCFLAGS", "-D warnings"))?;
    let python = Environment::for_tests()?;
    run(&mut python.module("ruff check ."))?;
    run(&mut python.module("ruff format --check ."))?;
    run(&mut python.module("mypy --config-file .mypy.ini"))
}

fn wheel(ffmpeg: bool) -> Result {
    let wheel = Environment::for_wheels()?.build_wheel("release", ffmpeg, "wheels")?;
    println!("{}", wheel.display());
    Ok(())
}

fn bench(arguments: &[&str]) -> Result {
    let wheel = Environment::for_wheels()?.build_wheel("release", true, "bench/wheels")?;
    let python = Environment::for_benchmarks()?;
    python.install_wheel(&wheel)?;
    run(python.module("peers").current_dir(shell::root().join("benches")).args(arguments))
}
