//! The resources that a call may use.

use std::cell::Cell;
use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;

use crate::buffer::Buffer;
use crate::error::contain_panic;
use crate::{Error, ErrorKind, Limits, Result};

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

thread_local! {
    /// Set while a thread shares a loop with others, so that nested loops do not oversubscribe.
    static SHARING: Cell<bool> = const { Cell::new(false) };
}

/// The limits, threads and interrupt check of a call. An archive keeps the one that opened it.
#[derive(Clone, Default)]
pub struct Context {
    limits: Limits,
    threads: usize,
    interrupt: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    file_size: u64,
}

impl Context {
    /// Default limits, all cores, and no interrupt check.
    pub const fn new() -> Self {
        Self { limits: Limits::new(), threads: 0, interrupt: None, file_size: 0 }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the most threads that one call uses, the caller's included; 0 means one for each core.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets a check that long calls make between steps, from any of their threads. Once it
    /// returns true they end with [`ErrorKind::Interrupted`].
    #[must_use]
    pub fn with_interrupt(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { interrupt: Some(Arc::new(should_stop)), ..self }
    }

    pub(crate) fn for_file(&self, file_size: u64) -> Self {
        Self { file_size, ..self.clone() }
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// How many threads may be used here: 1 inside a parallel [`for_each`](Self::for_each).
    pub fn threads(&self) -> usize {
        match self.threads {
            _ if SHARING.get() => 1,
            0 => *CORES,
            threads => threads,
        }
    }

    /// Makes the interrupt check.
    ///
    /// # Errors
    /// If it asks to stop.
    pub fn check_interrupt(&self) -> Result<()> {
        match &self.interrupt {
            Some(should_stop) if should_stop() => {
                Err(Error::new(ErrorKind::Interrupted, "interrupted"))
            }
            _ => Ok(()),
        }
    }

    /// Checks the size of decoded data before a codec allocates it.
    ///
    /// # Errors
    /// If it is over the limit.
    pub fn check_decoded_bytes(&self, bytes: u64) -> Result<()> {
        self.limits.check_decoded(bytes, self.file_size)
    }

    pub(crate) fn most_decoded_bytes(&self) -> usize {
        usize::try_from(self.limits.most_decoded(self.file_size)).unwrap_or(usize::MAX)
    }

    pub(crate) fn check_streamed_bytes(&self, bytes: u64) -> Result<()> {
        self.limits.check_streamed(bytes, self.file_size)
    }

    /// Allocates `len` zero bytes for decoded data.
    ///
    /// # Errors
    /// If that is over the limit, or the machine has no such memory.
    pub fn allocate(&self, len: usize) -> Result<Buffer> {
        self.check_decoded_bytes(len as u64)?;
        Buffer::zeroed(len)
    }

    /// Calls `work` on every item, on up to [`threads`](Self::threads) threads. Items are handed
    /// out in order. No thread outlives the call, so a forked child can go on using zt.
    ///
    /// # Errors
    /// The error of the earliest item that failed; no item starts after a failure.
    pub fn for_each<I>(&self, items: I, work: impl Fn(I::Item) -> Result<()> + Sync) -> Result<()>
    where
        I: IntoIterator<IntoIter: Send>,
    {
        let mut items = items.into_iter();
        let step = |item| self.check_interrupt().and_then(|()| contain_panic(|| work(item)));
        let threads = self.threads().min(items.size_hint().1.unwrap_or(usize::MAX));
        if threads <= 1 {
            return items.try_for_each(step);
        }
        let queue = Mutex::new(Queue { items: items.enumerate(), failure: None });
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let drain = || {
            let _sharing = Sharing::begin();
            let next = || lock().next();
            while let Some((position, item)) = next() {
                if let Err(error) = step(item) {
                    lock().fail(position, error);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                // A thread that cannot start leaves its share to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, drain);
            }
            drain();
        });
        lock().failure.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// As [`for_each`](Self::for_each), keeping the results in the order of the items.
    ///
    /// # Errors
    /// The error of the earliest item that failed.
    pub fn map<I, T: Send>(
        &self,
        items: I,
        work: impl Fn(I::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>>
    where
        I: IntoIterator<IntoIter: Send + ExactSizeIterator>,
    {
        let items = items.into_iter();
        let mut results: Vec<Option<T>> = (0..items.len()).map(|_| None).collect();
        self.for_each(items.zip(&mut results), |(item, result)| {
            work(item).map(|value| *result = Some(value))
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}

struct Queue<I> {
    items: I,
    failure: Option<(usize, Error)>,
}

impl<I: Iterator> Queue<I> {
    fn next(&mut self) -> Option<I::Item> {
        if self.failure.is_some() { None } else { self.items.next() }
    }

    fn fail(&mut self, position: usize, error: Error) {
        if self.failure.as_ref().is_none_or(|(earlier, _)| position < *earlier) {
            self.failure = Some((position, error));
        }
    }
}

struct Sharing;

impl Sharing {
    fn begin() -> Self {
        SHARING.set(true);
        Self
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        SHARING.set(false);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("limits", &self.limits)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}
