//! The decoder's threads and errors, in zt's terms.

use std::sync::{Mutex, PoisonError};

use jxl::api::{JxlParallelRunner, JxlParallelRunnerFun};
use jxl::error::Error as Cause;
use zt_core::{Context, Error, ErrorKind};

pub(crate) fn cut_short() -> Error {
    Error::damaged("the file is cut short")
}

pub(crate) fn classify(cause: Cause) -> Error {
    match cause {
        Cause::IOError(cause) => Error::from_codec(cause),
        Cause::OutOfMemory(_) | Cause::ImageOutOfMemory(..) => {
            std::io::Error::from(std::io::ErrorKind::OutOfMemory).into()
        }
        Cause::ImageSizeTooLarge(width, height) => Error::new(
            ErrorKind::LimitExceeded,
            format!("a frame of {height}x{width} pixels is too large for this picture"),
        ),
        Cause::LevelLimitExceeded { .. } => Error::new(ErrorKind::LimitExceeded, cause),
        Cause::PatchesUnsupportedMixedUpsampling(..) => Error::unsupported(cause),
        // The details that follow a colon are in Rust's debug notation.
        _ => Error::damaged(cause.to_string().split(':').next().unwrap_or_default()),
    }
}

/// Runs the decoder's loops on the threads of a context, which also makes the interrupt check.
pub(crate) struct Runner {
    context: Context,
    /// An interrupt or a panic, for which the decoder's error type has no room.
    failure: Option<Error>,
}

impl Runner {
    pub(crate) fn new(context: &Context, threads: usize) -> Self {
        Self { context: context.clone().with_threads(threads), failure: None }
    }

    pub(crate) fn explain(&mut self, cause: Cause) -> Error {
        self.failure.take().unwrap_or_else(|| classify(cause))
    }
}

impl JxlParallelRunner for Runner {
    fn run(&mut self, count: usize, work: &JxlParallelRunnerFun<'_>) -> Result<(), Cause> {
        self.run_ordered(count, None, work)
    }

    fn num_threads(&self) -> usize {
        self.context.threads()
    }

    fn run_ordered(
        &mut self,
        count: usize,
        max_threads: Option<usize>,
        work: &JxlParallelRunnerFun<'_>,
    ) -> Result<(), Cause> {
        let threads = max_threads.unwrap_or(usize::MAX).clamp(1, self.num_threads());
        let cause = Mutex::new(None);
        let outcome = self.context.clone().with_threads(threads).for_each(0..count, |index| {
            work(index).map_err(|error| {
                cause.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
                Error::damaged("a group does not decode")
            })
        });
        // The decoder recovers from some of its own errors, so it gets those back.
        match (outcome, cause.into_inner().unwrap_or_else(PoisonError::into_inner)) {
            (Ok(()), _) => Ok(()),
            (Err(error), Some(cause)) if !error.is_panic() => Err(cause),
            (Err(error), _) => {
                self.failure = Some(error);
                Err(Cause::ApiUsageError("stopped"))
            }
        }
    }
}
