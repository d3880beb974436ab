//! Running without the GIL, and noticing Ctrl-C meanwhile.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use zt::Context;

use crate::error::raise;

/// Long against the 5 ms that another thread may keep the GIL, short for a person.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

enum Watch {
    /// When this thread last ran Python's signal handlers.
    Since(Instant),
    Raised(PyErr),
}

thread_local! {
    /// Set only on a thread that Python called in on. A parallel loop's other threads take no
    /// more work once that one has failed.
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
}

/// A context whose calls end when a signal handler raises, if they run in [`detach`].
pub(crate) fn context() -> Context {
    Context::new().with_interrupt(should_stop)
}

/// Runs `work` with the GIL released. Whatever may read a source goes through here, since reading
/// a Python file object takes the GIL from other threads.
pub(crate) fn detach<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> zt::Result<T> + Send,
) -> PyResult<T> {
    let outer = WATCH.replace(Some(Watch::Since(Instant::now())));
    let outcome = py.detach(work);
    match WATCH.replace(outer) {
        Some(Watch::Raised(raised)) => Err(raised),
        _ => outcome.map_err(raise),
    }
}

fn should_stop() -> bool {
    let watch = match WATCH.take() {
        Some(Watch::Since(checked)) if checked.elapsed() >= CHECK_INTERVAL => {
            let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
            Some(raised.map_or_else(|| Watch::Since(Instant::now()), Watch::Raised))
        }
        unchanged => unchanged,
    };
    let has_raised = matches!(watch, Some(Watch::Raised(_)));
    WATCH.set(watch);
    has_raised
}
