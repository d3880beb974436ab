//! Lets a save remove its temporary files before SIGINT, SIGTERM or SIGHUP ends the process.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

/// The signal that has come, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

static IS_PATIENT: AtomicBool = AtomicBool::new(false);

/// What a save would leave behind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Litter {
    /// It goes at once, so a save that has not ended in a second is stuck, in a codec or on a pipe.
    File,
    /// It may take long to remove.
    Folder,
}

/// The interrupt check.
pub(crate) fn is_received() -> bool {
    RECEIVED.load(SeqCst) != 0
}

/// Runs `save`. A signal that comes meanwhile interrupts it, and then has its usual effect.
pub(crate) fn deferred<T>(litter: Litter, save: impl FnOnce() -> T) -> T {
    IS_PATIENT.store(litter == Litter::Folder, SeqCst);
    #[cfg(unix)]
    let _handlers = unix::Handlers::install();
    save()
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod unix {
    use libc::{SIG_DFL, SIGALRM, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

    use super::{IS_PATIENT, RECEIVED, SeqCst};

    /// The signals that are caught.
    pub(super) struct Handlers(Vec<c_int>);

    impl Handlers {
        /// A signal that is ignored, as under `nohup`, or that the host program handles, stays so.
        pub(super) fn install() -> Self {
            let mut signals = vec![SIGINT, SIGTERM, SIGHUP];
            signals.retain(|&signal| is_default(signal));
            signals.iter().for_each(|&signal| handle(signal, Some(note)));
            Self(signals)
        }
    }

    impl Drop for Handlers {
        fn drop(&mut self) {
            self.0.iter().for_each(|&signal| handle(signal, None));
            if super::is_received() {
                end(0);
            }
        }
    }

    fn is_default(signal: c_int) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == SIG_DFL
        }
    }

    fn handle(signal: c_int, handler: Option<extern "C" fn(c_int)>) {
        // SAFETY: both handlers use only atomics and calls that POSIX lists as async-signal-safe.
        unsafe { libc::signal(signal, handler.map_or(SIG_DFL, |handler| handler as sighandler_t)) };
    }

    extern "C" fn note(signal: c_int) {
        // Whoever presses Ctrl-C again will not wait.
        if RECEIVED.swap(signal, SeqCst) == SIGINT && signal == SIGINT {
            end(0);
        } else if !IS_PATIENT.load(SeqCst) {
            handle(SIGALRM, Some(end));
            // SAFETY: it has no preconditions.
            unsafe { libc::alarm(1) };
        }
    }

    /// Dies of the signal that came, so that a shell sees why.
    extern "C" fn end(_: c_int) {
        let signal = RECEIVED.load(SeqCst);
        handle(signal, None);
        // SAFETY: it has no preconditions.
        unsafe { libc::raise(signal) };
    }
}
