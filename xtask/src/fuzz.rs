//! Builds tests/fuzz under AddressSanitizer, and runs its targets for a budget of processor time.
//! It needs Linux, clang with its sanitizer runtime, and the tools of the bundled FFmpeg.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use crate::shell::{self, Result, cargo, command, output, run};

/// The sanitizer, and LLVM's coverage hooks that libFuzzer reads. FFmpeg is loaded later, and
/// finds both runtimes among the symbols that `-rdynamic` exports.
const RUSTFLAGS: &str = "-Zsanitizer=address -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares \
    -Clink-arg=-rdynamic --cfg fuzzing";

/// GCC has no coverage hooks that libFuzzer reads. C++ gets no flags: libFuzzer is all there is.
const CFLAGS: &str = "-fsanitize=address -fsanitize-coverage=inline-8bit-counters,pc-table";

/// The program tells hangs by itself, so the clock's timeout is only for a deadlock.
const LIBFUZZER_FLAGS: &str = "corpus seeds -max_len=65536 -timeout=3600 -report_slow_units=3600 \
    -rss_limit_mb=2048 -malloc_limit_mb=512 -print_final_stats=1";

/// A fault that is easy to reach would otherwise be found over and over.
const MAX_FINDINGS: usize = 3;

struct Target {
    family: String,
    name: String,
    seconds: f64,
}

#[derive(Default)]
struct Tally {
    seconds: f64,
    runs: u64,
    edges: u64,
    findings: usize,
}

pub(crate) fn fuzz(arguments: &[&str]) -> Result {
    let (seconds, chosen) = match arguments {
        ["--seconds", seconds, rest @ ..] => (seconds.parse::<u32>()?, rest),
        rest => (600, rest),
    };
    let (program, folder) = (build()?, shell::target().join("fuzzing"));
    let listing = output(command(&program, "").env("ZT_FUZZ_SEED", &folder))?;
    let targets = plan(&listing, chosen, seconds.into())?;

    println!(
        "{:<8} {:<18} {:>11} {:>9} {:>6} findings",
        "family", "target", "CPU seconds", "runs", "edges"
    );
    let waiting = Mutex::new(targets.iter());
    let next = || waiting.lock().ok()?.next();
    let fuzz_one = |target: &Target| {
        let Target { family, name, .. } = target;
        let tally = spend_budget(&program, &folder.join(name), target);
        let Tally { seconds, runs, edges, findings } =
            tally.inspect_err(|error| eprintln!("{name}: {error}")).ok()?;
        println!("{family:<8} {name:<18} {seconds:>11.0} {runs:>9} {edges:>6} {findings:>8}");
        (findings == 0).then_some(())
    };
    let drain = || std::iter::from_fn(next).filter(|target| fuzz_one(target).is_none()).count();
    let cores = thread::available_parallelism()?.get();
    let failures: usize = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(drain)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or(1)).sum()
    });
    if failures == 0 { Ok(()) } else { Err(format!("{failures} targets failed").into()) }
}

fn build() -> Result<PathBuf> {
    output(&mut command("clang", "--version"))
        .map_err(|_| "fuzzing needs clang; on Debian, run `apt install clang libclang-rt-dev`")?;
    // With a target named, the flags leave build scripts and macros alone.
    let host = output(&mut command("rustc", "--print host-tuple"))?.trim().to_owned();
    let mut build = cargo(&format!(
        "build --locked -p zt-tests --bin fuzz --no-default-features --features fuzz --profile fuzz --target {host}"
    ));
    // The stable toolchain ships the sanitizer's runtime, but keeps its flag for nightly.
    build.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", RUSTFLAGS);
    run(build.envs([("CC", "clang"), ("CFLAGS", CFLAGS), ("LDFLAGS", "-fsanitize=address")]))?;
    Ok(shell::target().join(host).join("fuzz/fuzz"))
}

/// Shares out each family's `seconds` among those of its targets that are chosen, by their own
/// name or by the family's. Each line of `listing` is a family, a target and its share.
fn plan(listing: &str, chosen: &[&str], seconds: f64) -> Result<Vec<Target>> {
    let mut rows = Vec::new();
    for line in listing.lines() {
        let [family, name, share] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        rows.push(([family, name], share.parse::<f64>()?));
    }
    if let Some(unknown) = chosen.iter().find(|it| !rows.iter().any(|row| row.0.contains(it))) {
        let known: Vec<_> = rows.iter().map(|(names, _)| names.join("/")).collect();
        let known = known.join(" ");
        return Err(format!("there is no family or target {unknown}; there are: {known}").into());
    }
    rows.retain(|(names, _)| chosen.is_empty() || names.iter().any(|name| chosen.contains(name)));
    rows.sort_by_key(|(names, _)| *names);
    let target = |&([family, name], share): &([&str; 2], f64)| {
        let shares: f64 = rows.iter().filter(|row| row.0[0] == family).map(|row| row.1).sum();
        Target { family: family.into(), name: name.into(), seconds: seconds * share / shares }
    };
    Ok(rows.iter().map(target).collect())
}

/// Goes on from the corpus in `folder`, and after each finding, until the target's time is spent.
fn spend_budget(program: &Path, folder: &Path, target: &Target) -> Result<Tally> {
    fs::create_dir_all(folder.join("corpus"))?;
    let (mut tally, log_path) = (Tally::default(), folder.join("log"));
    while tally.seconds < target.seconds && tally.findings < MAX_FINDINGS {
        let mut fuzzer = command(program, LIBFUZZER_FLAGS);
        fuzzer.env("ZT_FUZZ_TARGET", &target.name).current_dir(folder);
        let mut fuzzer = fuzzer.stderr(File::create(&log_path)?).spawn()?;
        tally.seconds += stop_after(&mut fuzzer, target.seconds - tally.seconds, &log_path)?;

        let log = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
        let after = |label| log.rsplit_once(label)?.1.split_whitespace().next();
        let number = |label| after(label).and_then(|word| word.parse().ok()).unwrap_or(0);
        tally.runs += number("stat::number_of_executed_units:");
        tally.edges = tally.edges.max(number(" cov: "));
        if fuzzer.wait()?.success() {
            break;
        }
        let input = after("Test unit written to ./")
            .ok_or_else(|| format!("the fuzzer failed; see {}", log_path.display()))?;
        let report = folder.join(format!("{input}.log"));
        fs::rename(&log_path, &report)?;
        eprintln!("{} found something: see {}", target.name, report.display());
        tally.findings += 1;
    }
    Ok(tally)
}

/// Waits for the fuzzer, which is asked to end once it has had `budget` seconds of processor time.
/// Returns how many it took.
fn stop_after(fuzzer: &mut Child, budget: f64, log: &Path) -> Result<f64> {
    let (mut seconds, mut is_asked) = (0.0, false);
    // Until libFuzzer has set its handlers, the signal would kill it.
    let is_listening =
        || fs::read(log).is_ok_and(|log| log.array_windows().any(|it| it == b"Seed:"));
    loop {
        // An ended process keeps its times until it is waited for.
        seconds = cpu_seconds(fuzzer.id()).unwrap_or(seconds);
        if fuzzer.try_wait()?.is_some() {
            return Ok(seconds);
        }
        if seconds >= budget && !is_asked && is_listening() {
            output(command("sh", "-c").arg(format!("kill -USR1 {}", fuzzer.id())))?;
            is_asked = true;
        }
        thread::sleep(Duration::from_millis(200));
    }
}

/// `utime` and `stime` of proc_pid_stat(5), which are in hundredths of a second.
fn cpu_seconds(process: u32) -> Option<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / 100.0)
}
