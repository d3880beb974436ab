//! Batches that are decoded ahead.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

use super::filling::{Batch, Filling};
use super::options::BatchOptions;
use super::row::Recipe;
use crate::IntoSource;

/// How many batches of inputs are taken ahead, so that the worker never waits for them.
const BATCHES_AHEAD: usize = 2;

/// How long the caller waits between two interrupt checks.
const PATIENCE: Duration = Duration::from_millis(50);

/// Batches from [`BatchOptions::stream`]. Dropping it stops its threads and waits for them.
pub struct BatchStream<I, T> {
    inputs: I,
    /// `None` once the inputs have ended, which tells the worker so.
    feed: Option<Sender<T>>,
    news: Receiver<News>,
    /// Tells the worker that a batch was taken. It begins the next only then, so that there is one
    /// in the making beside the caller's.
    receipts: Option<Sender<()>>,
    /// Inputs that were sent and have not come back, as a row or as skipped.
    in_flight: usize,
    max_in_flight: usize,
    input_error: Option<Error>,
    context: Context,
    should_stop: Arc<AtomicBool>,
    /// The worker, and the process that it lives in.
    worker: Option<(JoinHandle<()>, u32)>,
}

enum News {
    /// So many inputs failed, and the batch needs as many others.
    Skipped(usize),
    Finished(Result<Box<Batch>>),
}

impl<I: Iterator<Item = Result<T>>, T: IntoSource + Send + 'static> BatchStream<I, T> {
    pub(super) fn start(options: &BatchOptions, inputs: I, size: usize) -> Result<Self> {
        if size == 0 {
            return Err(Error::invalid("a batch needs at least one row"));
        }
        // An interrupt reaches only the caller's wait, so a stream goes on after one.
        let (context, should_stop) =
            (options.opening.context.clone(), Arc::new(AtomicBool::new(false)));
        let (mut options, flag) = (options.clone(), should_stop.clone());
        options.opening.context =
            context.clone().with_interrupt(move || flag.load(Ordering::Relaxed));
        let recipe = Recipe::new(&options)?;
        let ((feed, fed), (tell, news)) = (channel(), channel());
        let (receipts, taken) = channel();
        let worker = thread::Builder::new().name("zt batches".into()).spawn(move || {
            if let Err(error) = work(&recipe, size, &fed, &tell, &taken) {
                let _ = tell.send(News::Finished(Err(error)));
            }
        })?;
        Ok(Self {
            inputs,
            feed: Some(feed),
            news,
            receipts: Some(receipts),
            in_flight: 0,
            max_in_flight: size.saturating_mul(BATCHES_AHEAD),
            input_error: None,
            context,
            should_stop,
            worker: Some((worker, std::process::id())),
        })
    }

    fn top_up(&mut self) {
        while let Some(feed) = self.feed.as_ref().filter(|_| self.in_flight < self.max_in_flight) {
            match self.inputs.next().map(|input| input.map(|input| feed.send(input))) {
                Some(Ok(Ok(()))) => self.in_flight += 1,
                Some(Err(error)) => (self.input_error, self.feed) = (Some(error), None),
                _ => self.feed = None,
            }
        }
    }
}

/// Makes batches until the inputs end, one fails for good, or nobody listens.
fn work<T>(
    recipe: &Recipe,
    size: usize,
    fed: &Receiver<T>,
    tell: &Sender<News>,
    taken: &Receiver<()>,
) -> Result<()>
where
    T: IntoSource + Send,
{
    let (mut position, mut has_more) = (0, true);
    while has_more {
        let mut inputs: Vec<T> = fed.iter().take(size).collect();
        // The caller drops a batch only after the next is begun, so a recycled one would be a third.
        let mut filling = Filling::new(recipe, inputs.len(), Buffer::zeroed)?;
        loop {
            let (before, count) = (filling.len(), inputs.len());
            has_more = before + count == size;
            filling.add(position, inputs.into_iter())?;
            position += count;
            let skipped = before + count - filling.len();
            if skipped == 0 || !has_more || tell.send(News::Skipped(skipped)).is_err() {
                break;
            }
            inputs = fed.iter().take(skipped).collect();
        }
        // A last batch with no rows still has its errors to tell.
        let is_empty = filling.len() == 0 && !filling.has_errors();
        if is_empty || tell.send(News::Finished(Ok(filling.finish()?.into()))).is_err() {
            break;
        }
        has_more = has_more && taken.recv().is_ok();
    }
    Ok(())
}

impl<I: Iterator<Item = Result<T>>, T: IntoSource + Send + 'static> Iterator for BatchStream<I, T> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.worker.as_ref()?.1 != std::process::id() {
            std::mem::forget(self.worker.take());
            return Some(Err(Error::invalid(
                "a stream of batches cannot go on in a forked process",
            )));
        }
        loop {
            self.top_up();
            match self.news.recv_timeout(PATIENCE) {
                Ok(News::Skipped(count)) => self.in_flight -= count,
                Ok(News::Finished(Ok(batch))) => {
                    // No inputs are taken now: the caller still holds the batch before this one,
                    // and the worker would meanwhile be filling a third.
                    self.in_flight -= batch.indices.len();
                    let _ = self.receipts.as_ref().map(|receipts| receipts.send(()));
                    return Some(Ok(*batch));
                }
                Ok(News::Finished(Err(error))) => {
                    self.stop();
                    return Some(Err(error));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let has_panicked = self.worker.take()?.0.join().is_err();
                    let bug =
                        || Error::unsupported("the thread of a stream panicked, which is a bug");
                    return has_panicked.then(bug).or(self.input_error.take()).map(Err);
                }
            }
            if let Err(error) = self.context.check_interrupt() {
                return Some(Err(error));
            }
        }
    }
}

impl<I, T> BatchStream<I, T> {
    fn stop(&mut self) {
        self.should_stop.store(true, Ordering::Relaxed);
        match self.worker.take() {
            Some((worker, process)) if process == std::process::id() => {
                (self.feed, self.receipts) = (None, None);
                let _ = worker.join();
            }
            // A forked child has no such thread to wait for.
            absent => std::mem::forget(absent),
        }
    }
}

impl<I, T> Drop for BatchStream<I, T> {
    fn drop(&mut self) {
        self.stop();
    }
}

impl<I, T> fmt::Debug for BatchStream<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchStream").field("in_flight", &self.in_flight).finish_non_exhaustive()
    }
}
