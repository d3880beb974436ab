//! Shares one read among threads: a run to each, and the painting of frames to one that has none.
//!
//! Decoders get no threads of their own. Those would outlive the call in a decoder that is kept,
//! and libavcodec reports damage less surely with them.

use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Mutex, MutexGuard, PoisonError};

use zt_core::{Context, Error, ErrorKind, Result};

use super::plan::plan;
use crate::cursor::{Cursor, Run, Target};
use crate::decode::Raster;
use crate::index::Index;

/// How many frames may wait to be painted. Beyond that, a decoding thread paints its own.
const MAX_WAITING: usize = 2;

/// A frame, and the slots that show it.
type Waiting = (Box<dyn Raster>, Vec<usize>);

enum Job {
    Decode {
        run: Run,
        is_last: bool,
        cursor: Option<Box<Cursor>>,
        painter: Option<SyncSender<Waiting>>,
    },
    Paint(Receiver<Waiting>),
}

type Paint<'a> = dyn Fn(&dyn Raster, &[usize]) -> Result<()> + Sync + 'a;

/// Hears of a run that met damage at a packet, and decides whether the other runs go on.
type OnDamage<'a> = dyn Fn(Run, usize, Error) -> Result<()> + Sync + 'a;

#[derive(Clone, Copy)]
pub(super) struct Team<'a> {
    pub(super) index: &'a Index,
    pub(super) open: &'a (dyn Fn() -> Result<Cursor> + Sync),
    pub(super) paint: &'a Paint<'a>,
    pub(super) context: &'a Context,
}

impl Team<'_> {
    /// Paints each rank into its slot, starting with `cursor`. Returns the one that ends last in
    /// the stream.
    pub(super) fn decode(
        &self,
        wanted: Vec<(u32, usize)>,
        cursor: Option<Cursor>,
    ) -> Result<Option<Cursor>> {
        let outcome = self.decode_with(wanted, cursor, &|_, _, error| Err(error));
        // Salvage is off here but for `verify`, so this only adds the advice.
        outcome.map_err(|error| {
            self.context.salvage(error.clone(), "it is not whole").err().unwrap_or(error)
        })
    }

    pub(super) fn decode_with(
        &self,
        wanted: Vec<(u32, usize)>,
        cursor: Option<Cursor>,
        on_damage: &OnDamage<'_>,
    ) -> Result<Option<Cursor>> {
        let is_shared = self.context.threads() > 1 && wanted.len() > 1;
        let runs = plan(self.index, wanted, self.context)?;
        let (count, mut cursor) = (runs.len(), cursor.map(Box::new));
        let (painter, waiting) = is_shared.then(|| mpsc::sync_channel(MAX_WAITING)).unzip();
        let decode = move |(run, number)| Job::Decode {
            run,
            is_last: number == count,
            cursor: cursor.take(),
            painter: painter.clone(),
        };
        // Painting comes last, so it starts once every run has, and ends when they drop their senders.
        let mut jobs: Vec<Job> = runs.into_iter().zip(1..).map(decode).collect();
        jobs.extend(waiting.map(Job::Paint));

        let (idle, last) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        self.context.for_each(jobs, |job| match job {
            Job::Paint(waiting) => {
                waiting.into_iter().try_for_each(|(raster, slots)| (self.paint)(&*raster, &slots))
            }
            Job::Decode { run, is_last, cursor, painter } => {
                let cursor = cursor.map(|cursor| *cursor).or_else(|| lock(&idle).pop());
                let mut cursor = cursor.map_or_else(self.open, Ok)?;
                let deliver =
                    |raster, target: &Target| self.deliver(raster, target, painter.as_ref());
                match cursor.run(self.index, &run, &deliver, self.context) {
                    Err(error) if error.kind() == ErrorKind::Damaged && !error.is_panic() => {
                        on_damage(run, cursor.suspect(), error)?;
                    }
                    outcome => outcome?,
                }
                lock(if is_last { &last } else { &idle }).push(cursor);
                Ok(())
            }
        })?;
        Ok(lock(&last).pop())
    }

    fn deliver(
        &self,
        mut raster: Box<dyn Raster>,
        target: &Target,
        painter: Option<&SyncSender<Waiting>>,
    ) -> Result<()> {
        // A frame that is still coded may prove damaged, which its own run has to hear of.
        if let Some(painter) = painter.filter(|_| !raster.is_coded()) {
            match painter.try_send((raster, target.slots.clone())) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(back) | TrySendError::Disconnected(back)) => raster = back.0,
            }
        }
        (self.paint)(&*raster, &target.slots)
    }
}

/// These locks belong to one call, so a forked child never meets them.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
