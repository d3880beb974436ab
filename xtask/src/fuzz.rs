//! Builds tests/fuzz with coverage instrumentation and runs its targets. It needs a C++ compiler.

use std::fs;
use std::sync::Mutex;

use crate::shell::{self, Result, cargo, command, output, run};

/// LLVM's coverage hooks that libFuzzer reads. Unlike the sanitizers they work on stable Rust.
const INSTRUMENT: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares --cfg fuzzing";

pub(crate) fn fuzz(arguments: &[&str]) -> Result {
    let (seconds, chosen) = match arguments {
        ["--seconds", seconds, rest @ ..] => (seconds.parse::<u32>()?, rest),
        rest => (300, rest),
    };
    // With a target named, the flags leave build scripts and macros alone.
    let host = output(&mut command("rustc", "--print host-tuple"))?.trim().to_owned();
    let build = format!(
        "build --locked -p zt-tests --bin fuzz --no-default-features --features fuzz --profile fuzz --target {host}"
    );
    run(cargo(&build).env("RUSTFLAGS", INSTRUMENT))?;
    let binary = shell::target().join(host).join("fuzz/fuzz");

    let folder = shell::target().join("fuzzing");
    let all = output(command(&binary, "").env("ZT_FUZZ_SEED", &folder))?;
    if let Some(unknown) = chosen.iter().find(|name| !all.lines().any(|known| known == **name)) {
        return Err(
            format!("there is no target {unknown}; there are: {}", all.replace('\n', " ")).into()
        );
    }
    let run_one = |target: &str| -> Result {
        let folder = folder.join(target);
        let mut fuzzer = command(
            &binary,
            &format!("corpus -max_total_time={seconds} -timeout=20 -max_len=65536"),
        );
        fuzzer
            .args(["-rss_limit_mb=2048", "-malloc_limit_mb=1024"])
            .env("ZT_FUZZ_TARGET", target)
            .current_dir(&folder);
        let status = fuzzer.stderr(fs::File::create(folder.join("log"))?).status()?;
        let log = String::from_utf8_lossy(&fs::read(folder.join("log"))?).into_owned();
        if !status.success() {
            return Err(format!("{target} found something: see {}", folder.display()).into());
        }
        println!("{target}: {}", log.lines().last().unwrap_or_default());
        Ok(())
    };

    let waiting = Mutex::new(all.lines().filter(|name| chosen.is_empty() || chosen.contains(name)));
    let next = || waiting.lock().ok()?.next();
    let drain = || {
        std::iter::from_fn(next)
            .filter_map(|name| run_one(name).err())
            .inspect(|e| println!("{e}"))
            .count()
    };
    let cores = std::thread::available_parallelism()?.get();
    let failures: usize = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(drain)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or(1)).sum()
    });
    if failures == 0 { Ok(()) } else { Err(format!("{failures} targets found something").into()) }
}
