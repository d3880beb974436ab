//! The resources that a call may use.

use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;

use crate::buffer::Buffer;
use crate::crew;
use crate::error::contain_panic;
use crate::findings::Findings;
use crate::{Error, ErrorKind, Limits, Result};

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The limits, threads and interrupt check of a call, and whether it salvages damaged files. An
/// archive keeps the one that opened it.
#[derive(Clone, Default)]
pub struct Context {
    limits: Limits,
    threads: usize,
    interrupt: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    salvage: bool,
    file_size: u64,
    /// Present once a file is open.
    findings: Option<Arc<Findings>>,
}

impl Context {
    /// Default limits, all cores, and no interrupt check.
    pub const fn new() -> Self {
        Self {
            limits: Limits::new(),
            threads: 0,
            interrupt: None,
            salvage: false,
            file_size: 0,
            findings: None,
        }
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
    /// returns true on one of them, they all end with [`ErrorKind::Interrupted`].
    #[must_use]
    pub fn with_interrupt(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { interrupt: Some(Arc::new(should_stop)), ..self }
    }

    /// Lets images, audio and video that have lost values give what can be decoded, with a
    /// [`Warning`](crate::Warning) that says which rows, samples or frames are not real. Arrays
    /// and checkpoints are never made up. Off by default.
    #[must_use]
    pub fn with_salvage(self, salvage: bool) -> Self {
        Self { salvage, ..self }
    }

    /// A file inside another, such as a shard, reports to the findings of the outer one.
    pub(crate) fn for_file(&self, file_size: u64) -> Self {
        Self {
            file_size,
            findings: Some(self.findings.clone().unwrap_or_default()),
            ..self.clone()
        }
    }

    /// For entries that come from no file, and so cannot be a bomb.
    pub(crate) const fn unlimited() -> Self {
        let mut context = Self::new();
        context.file_size = u64::MAX;
        context
    }

    pub(crate) fn findings(&self) -> Option<&Findings> {
        self.findings.as_deref()
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// How many threads may be used here: 1 inside a parallel [`for_each`](Self::for_each).
    pub fn threads(&self) -> usize {
        match self.threads {
            _ if crew::is_sharing() => 1,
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
            Some(should_stop) if should_stop() || crew::is_stopped() => {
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

    pub(crate) fn max_decoded_bytes(&self) -> usize {
        usize::try_from(self.limits.max_decoded(self.file_size)).unwrap_or(usize::MAX)
    }

    /// Checks the whole size of data that is decoded a piece at a time, which takes no memory but
    /// could take time without end.
    ///
    /// # Errors
    /// If it is over the limit, and implausibly large for its file.
    pub fn check_streamed_bytes(&self, bytes: u64) -> Result<()> {
        self.limits.check_streamed(bytes, self.file_size)
    }

    pub(crate) fn check_total_bytes(&self, bytes: u64) -> Result<()> {
        self.limits.check_total(bytes, self.file_size)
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
            let next = || lock().next();
            while let Some((position, item)) = next() {
                if let Err(error) = step(item) {
                    if error.kind() == ErrorKind::Interrupted {
                        crew::stop();
                    }
                    lock().fail(position, error);
                }
            }
        };
        let check = || self.check_interrupt();
        crew::share(threads, &drain, self.interrupt.is_some().then_some(&check))?;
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

/// How a format reports a file that is not as it should be: [`remark`](Self::remark) if every
/// value is there, [`warn`](Self::warn) if it merely stops short, and [`salvage`](Self::salvage)
/// if values are lost. Each may be called while parsing, counting or decoding, and a message that
/// is given twice is kept once.
impl Context {
    /// Notes an untidiness that costs no value. Reads say nothing, and
    /// [`verify`](crate::Archive::verify) passes with the remark.
    pub fn remark(&self, remark: impl fmt::Display) {
        if let Some(findings) = &self.findings {
            findings.remarks.add(remark.to_string());
        }
    }

    /// Notes damage that a read may go on past, as in a file that states no length and stops
    /// short. Reads carry a [`Warning`](crate::Warning), and verifying fails.
    ///
    /// # Errors
    /// With that damage, if the context belongs to no open file and so nobody would hear of it.
    pub fn warn(&self, damage: impl fmt::Display) -> Result<()> {
        let findings = self.findings().ok_or_else(|| Error::damaged(&damage))?;
        findings.damage.add(damage.to_string());
        Ok(())
    }

    /// Asks to go on past `error`, which has cost values. `outcome` says what the caller then
    /// gives in their place, such as `rows 40 to 63 are zeros`, and goes into the warning.
    ///
    /// # Errors
    /// With `error` itself unless [salvage is on](Self::with_salvage) and it is damage to the
    /// file: a panic, a limit or a failed read is never passed over. Damage then names the option.
    pub fn salvage(&self, error: Error, outcome: impl fmt::Display) -> Result<()> {
        if error.kind() != ErrorKind::Damaged || error.is_panic() {
            return Err(error);
        }
        if !self.salvage {
            return Err(error.with_advice("salvage (--salvage) gives what can be decoded"));
        }
        self.warn(format_args!("{}; {outcome}", error.message()))
    }

    /// Whether [salvage is on](Self::with_salvage).
    pub fn salvages(&self) -> bool {
        self.salvage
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

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("limits", &self.limits)
            .field("threads", &self.threads)
            .field("salvage", &self.salvage)
            .finish_non_exhaustive()
    }
}
