//! Development tasks, run as `cargo xtask TASK`.

mod codecs;
mod deny;
mod features;
mod fuzz;
mod glibc;
mod licenses;
mod python;
mod shell;
mod wheel;

use std::process::ExitCode;

use codecs::Codecs;
use python::Environment;
use shell::{Result, cargo, run};

const USAGE: &str = "\
usage: cargo xtask TASK

  test [--ffmpeg]              the Rust tests without FFmpeg and with it, then pytest on the command and the wheel
  lint [--ffmpeg]              rustfmt, clippy, rustdoc, ruff, mypy, and cargo-deny for licences
  features                     each format crate and each feature alone
  wheel [--dev] [--ffmpeg]     the Python wheel, into target/wheels; --dev skips optimisation
  bench [ARGUMENT...]          zt against its peers; --help lists the arguments
  fuzz [--seconds N] [NAME...] libFuzzer with AddressSanitizer on families or targets, 600 CPU seconds a family

On Linux the wheel carries its own FFmpeg: see docs/install.md. --ffmpeg makes it use the system's instead,
and adds that feature to what is tested.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        ["test"] => test(false),
        ["test", "--ffmpeg"] => test(true),
        ["lint"] => lint(false),
        ["lint", "--ffmpeg"] => lint(true),
        ["wheel", ref flags @ ..]
            if flags.iter().all(|flag| ["--dev", "--ffmpeg"].contains(flag)) =>
        {
            wheel(flags)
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
    if ffmpeg {
        Codecs::System.test()?;
    }
    Codecs::DEFAULT.test()?;
    let python = Environment::for_tests()?;
    python.install_wheel(&wheel::build("dev", Codecs::DEFAULT, "test-wheels")?)?;
    let binary = shell::target().join("debug/zt");
    run(python.module("pytest -q tests/interop crates/zt-py/tests").env("ZT_BINARY", binary))?;
    run(&mut cargo("test --locked -p zt-core --features ndarray --test core ndarray"))
}

fn lint(ffmpeg: bool) -> Result {
    run(&mut cargo("fmt --all --check"))?;
    deny::check()?;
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

fn wheel(flags: &[&str]) -> Result {
    let profile = if flags.contains(&"--dev") { "dev" } else { "release" };
    let codecs = if flags.contains(&"--ffmpeg") { Codecs::System } else { Codecs::DEFAULT };
    let wheel = wheel::build(profile, codecs, "wheels")?;
    println!("{}", wheel.display());
    Ok(())
}

fn bench(arguments: &[&str]) -> Result {
    let wheel = wheel::build("release", Codecs::DEFAULT, "bench/wheels")?;
    let python = Environment::for_benchmarks()?;
    python.install_wheel(&wheel)?;
    run(python.module("peers").current_dir(shell::root().join("benches")).args(arguments))
}
