//! Tells a hang by processor time. libFuzzer's own timeout goes by the clock, so a busy machine or
//! a paused process sets it off.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, process, thread};

/// The sanitizer and the coverage hooks slow a decoder about thirtyfold.
const MAX_SECONDS: u64 = 20;

static INPUTS: AtomicU64 = AtomicU64::new(0);

pub(crate) fn note_progress() {
    INPUTS.fetch_add(1, Ordering::Relaxed);
}

pub(crate) fn start() {
    thread::spawn(|| {
        let (mut input, mut since) = (0, 0);
        while let Some(now) = cpu_seconds() {
            let current = INPUTS.load(Ordering::Relaxed);
            if current != input {
                (input, since) = (current, now);
            } else if now - since > MAX_SECONDS {
                eprintln!("SUMMARY: one input has taken over {MAX_SECONDS} CPU seconds");
                process::abort();
            }
            thread::sleep(Duration::from_secs(1));
        }
    });
}

/// `utime` and `stime` of proc_pid_stat(5), which are in hundredths of a second.
fn cpu_seconds() -> Option<u64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()? / 100)
}
