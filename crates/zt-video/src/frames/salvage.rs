//! Decodes past damage: a frame that cannot be had repeats the last one that can.
//!
//! Which frame that is does not depend on the selection, so it may lie outside it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use once_cell::race::OnceBox;
use zt_core::codec::Indices;
use zt_core::{Error, Result};

use super::team::{Team, lock};
use crate::bitstream::Extent;
use crate::cursor::{Cursor, Run};
use crate::index::{Index, unless_damaged};

/// Whether each packet's frame has been found to be beyond decoding.
#[derive(Default)]
pub(super) struct Losses(OnceBox<Vec<AtomicBool>>);

impl Losses {
    /// Decodes `rows` in rounds. Each run that fails marks at least one more frame as lost, and is
    /// tried again with earlier frames in place of those.
    pub(super) fn decode_past(
        &self,
        team: &Team<'_>,
        rows: &Indices,
        mut cursor: Option<Cursor>,
        blacken: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Option<Cursor>> {
        let index = team.index;
        let lost = self.0.get_or_init(|| {
            Box::new(index.stream.packets.iter().map(|packet| packet.is_lost.into()).collect())
        });
        let mut shown: Vec<_> = rows.iter().map(|row| Some(index.frames[row].rank)).collect();
        let mut slots: Vec<usize> = (0..rows.len()).collect();
        while !slots.is_empty() {
            slots.sort_unstable_by_key(|&slot| shown[slot]);
            // What the last search started from and found, so that a long stretch is walked once.
            let (mut wanted, mut searched) = (Vec::new(), (None, None));
            for slot in slots {
                team.context.check_interrupt()?;
                searched = (shown[slot], last_good(index, lost, shown[slot], searched)?);
                shown[slot] = searched.1;
                match shown[slot] {
                    Some(rank) => wanted.push((rank, slot)),
                    None => blacken(slot)?,
                }
            }
            let failed = Mutex::new(Vec::new());
            cursor = team.decode_with(wanted, cursor, &|run, packet, _| {
                mark(index, lost, &run, packet)?;
                lock(&failed).extend(run.targets.into_iter().flat_map(|target| target.slots));
                Ok(())
            })?;
            slots = std::mem::take(&mut lock(&failed));
        }
        report(team, rows, &shown)?;
        Ok(cursor)
    }
}

/// The highest rank up to `from` that is not known to be lost.
fn last_good(
    index: &Index,
    lost: &[AtomicBool],
    mut from: Option<u32>,
    (searched, found): (Option<u32>, Option<u32>),
) -> Result<Option<u32>> {
    while let Some(rank) = from.filter(|_| from != searched) {
        let place = unless_damaged(index.locate(rank))?;
        if place.is_some_and(|(packet, _)| !lost[packet].load(Ordering::Relaxed)) {
            return Ok(from);
        }
        from = rank.checked_sub(1);
    }
    Ok(from.and(found))
}

/// Marks the frames of `run`'s group that are lost with the packet at which it failed.
fn mark(index: &Index, lost: &[AtomicBool], run: &Run, failed: usize) -> Result<()> {
    let last = run.last_packet();
    let failed = failed.min(last);
    let is_alone = run.targets.iter().any(|target| target.packet == failed)
        && unless_damaged(is_disposable(index, failed))? == Some(true);
    let last = if is_alone { failed } else { last };
    for (packet, is_lost) in (failed..).zip(&lost[failed..=last]) {
        // The run may reach past an open keyframe, which needs nothing from before it.
        let place =
            index.rank(packet)?.map(|rank| unless_damaged(index.locate(rank))).transpose()?;
        if place.flatten().is_some_and(|(_, keyframe)| keyframe == run.keyframe) {
            is_lost.store(true, Ordering::Relaxed);
        }
    }
    Ok(())
}

fn is_disposable(index: &Index, packet: usize) -> Result<bool> {
    let mut bytes = Vec::new();
    index.stream.read_checked(packet, &mut bytes)?;
    Ok(index.stream.parser()?.clone().parse(&bytes, Extent::Whole)?.is_disposable)
}

/// Warns of each stretch of rows that do not show their own frame.
fn report(team: &Team<'_>, rows: &Indices, shown: &[Option<u32>]) -> Result<()> {
    let is_real = |&(row, shown): &(usize, Option<u32>)| shown == Some(team.index.frames[row].rank);
    let rows: Vec<_> = rows.iter().zip(shown.iter().copied()).collect();
    let is_alike = |a: &(usize, Option<u32>), b: &(usize, Option<u32>)| {
        is_real(a) == is_real(b) && a.1.is_some() == b.1.is_some()
    };
    for stretch in rows.chunk_by(is_alike).filter(|stretch| !is_real(&stretch[0])) {
        let ((first, stand_in), (last, _)) = (stretch[0], stretch[stretch.len() - 1]);
        let outcome = match (first == last, stand_in) {
            (true, Some(_)) => format!("frame {first} repeats the last good one"),
            (true, None) => format!("frame {first} is black"),
            (false, Some(_)) => format!("frames {first} to {last} repeat the last good one"),
            (false, None) => format!("frames {first} to {last} are black"),
        };
        team.context.salvage(Error::damaged("part of the video cannot be decoded"), outcome)?;
    }
    Ok(())
}
