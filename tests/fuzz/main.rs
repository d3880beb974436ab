//! The program that `cargo xtask fuzz` builds and runs. `ZT_FUZZ_TARGET` names the target to fuzz.
//! With `ZT_FUZZ_SEED` set to a folder, it lays out the seeds there and lists the targets instead.
//!
//! An input is a file, or a [bundle] of files, followed by four bytes of [choices].

#![no_main]

mod bundle;
mod checksums;
mod choices;
mod reading;
mod seeds;
mod targets;
mod watchdog;

use std::backtrace::Backtrace;
use std::sync::LazyLock;
use std::{env, panic, process};

use choices::Choices;
use targets::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("ZT_FUZZ_TARGET").unwrap_or_default();
    targets::all().into_iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("ZT_FUZZ_TARGET must name a target; `cargo xtask fuzz` sets it");
        process::exit(2)
    })
});

fn start() {
    if let Some(folder) = env::var_os("ZT_FUZZ_SEED") {
        let outcome = seeds::lay_out(folder.as_ref());
        process::exit(outcome.inspect_err(|error| eprintln!("{error}")).is_err().into());
    }
    LazyLock::force(&TARGET);
    // Core turns a panic into an error, which would hide it from the fuzzer.
    panic::set_hook(Box::new(|info| {
        eprintln!("{info}\n{}", Backtrace::force_capture());
        process::abort();
    }));
    watchdog::start();
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    watchdog::note_progress();
    if let Some((bytes, choices)) = input.split_last_chunk() {
        reading::read(&TARGET, bytes, Choices::new(*choices));
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], len: usize, max_len: usize, seed: u32| {
    // Among thousands of bytes, chance alone would seldom touch the choices.
    if seed.is_multiple_of(8)
        && let Some(choices) = input[..len.min(max_len)].last_chunk_mut()
    {
        *choices = seed.wrapping_mul(0x9e37_79b9).rotate_left(16).to_le_bytes();
        return len.min(max_len);
    }
    let len = libfuzzer_sys::fuzzer_mutate(input, len, max_len);
    // Some checksums stay wrong, for the code that reports damage and salvages.
    if seed % 8 != 1 {
        checksums::mend(&mut input[..len.saturating_sub(choices::LEN)]);
    }
    len
});
