//! The threads that share one loop.
//!
//! An interrupt check may answer on the caller's thread alone, as Python's does. So that thread
//! goes on making it while it waits for the others, and they hear of the answer.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Result;

const POLL: Duration = Duration::from_millis(100);

thread_local! {
    /// While a thread shares a loop with others: whether one of them has been interrupted.
    static STOPPED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Nested loops then stay on their thread, and so do not oversubscribe.
pub(crate) fn is_sharing() -> bool {
    STOPPED.with_borrow(Option::is_some)
}

pub(crate) fn is_stopped() -> bool {
    STOPPED.with_borrow(|stopped| stopped.as_ref().is_some_and(|stopped| stopped.load(Relaxed)))
}

/// Tells the threads that share this one's loop to stop.
pub(crate) fn stop() {
    if let Some(stopped) = STOPPED.with_borrow(Clone::clone) {
        stopped.store(true, Relaxed);
    }
}

/// Runs `work` on so many `threads`, this one included. It fails if `check` does meanwhile.
pub(crate) fn share(
    threads: usize,
    work: &(dyn Fn() + Sync),
    check: Option<&dyn Fn() -> Result<()>>,
) -> Result<()> {
    let stopped = Arc::<AtomicBool>::default();
    let take_part = || {
        STOPPED.set(Some(stopped.clone()));
        let _part = Part;
        work();
    };
    thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last thread is done.
        let (working, done) = mpsc::channel::<()>();
        for working in std::iter::repeat_n(working, threads - 1) {
            // A thread that cannot start leaves its share to the others.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                take_part();
                drop(working);
            });
        }
        take_part();
        while let Some(check) = check
            && !stopped.load(Relaxed)
            && done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout)
        {
            check().inspect_err(|_| stopped.store(true, Relaxed))?;
        }
        Ok(())
    })
}

/// Ends a thread's part in a loop, even if that panics.
struct Part;

impl Drop for Part {
    fn drop(&mut self) {
        STOPPED.set(None);
    }
}
