//! Reads entries that have a decoder, applying whatever of a selection the decoder does not.

use std::sync::atomic::AtomicBool;

use super::Target;
use super::gather::Gather;
use crate::buffer::Buffer;
use crate::decoder::{Decoder, Output, Resume};
use crate::indices::Indices;
use crate::layout::c_strides;
use crate::{Bytes, Context, Error, Result};

/// How much is decoded at a time where only a part is kept, or the result is streamed.
const BATCH_BYTES: usize = 16 << 20;

pub(super) fn batch_rows(decoder: &dyn Decoder, row_len: usize) -> usize {
    let granule = decoder.granule().max(1);
    (BATCH_BYTES / row_len.max(1) / granule).max(1) * granule
}

/// What one call of a streamed read leaves for the next.
#[derive(Default)]
pub(super) struct Progress {
    resume: Resume,
    /// The whole array, from a decoder that cannot select.
    whole: Option<Bytes>,
    /// Whether the decoder was given a selection and never looked at it.
    ignores_selection: bool,
}

pub(super) struct Decoding<'a> {
    pub(super) decoder: &'a dyn Decoder,
    pub(super) shape: &'a [usize],
    pub(super) item_size: usize,
    pub(super) progress: &'a mut Progress,
    pub(super) context: &'a Context,
}

impl Decoding<'_> {
    pub(super) fn read(&mut self, axes: &[Indices], mut target: Target<'_>) -> Result<Bytes> {
        if target.is_pending() {
            self.context.check_decoded_bytes(target.len() as u64)?;
        }
        if !self.progress.ignores_selection {
            let outcome = self.fill(axes, self.decoder.selectable_axes(), &mut target);
            if !self.progress.ignores_selection {
                return outcome.and_then(|()| target.finish());
            }
        }
        self.fill(axes, 0, &mut target)?;
        target.finish()
    }

    fn fill(&mut self, axes: &[Indices], selectable: usize, target: &mut Target<'_>) -> Result<()> {
        let split = |(axis, wanted): (usize, &Indices)| {
            if axis < selectable {
                wanted.sorted()
            } else {
                (Indices::span(0..self.shape[axis]), wanted.clone())
            }
        };
        let (mut asked, mut picks): (Vec<_>, Vec<_>) = axes.iter().enumerate().map(split).unzip();
        let keeps_all = |axis: usize| picks[axis].as_range() == Some(0..asked[axis].len());
        let keeps_whole_rows = (1..axes.len()).all(keeps_all);
        if keeps_whole_rows && (axes.is_empty() || keeps_all(0)) {
            return self.decode(&asked, target);
        }
        let output = target.bytes()?;
        if selectable == 0 {
            let whole = self.progress.whole.take().map_or_else(|| self.decode_new(&asked), Ok)?;
            self.pick(&whole, &asked, &picks, output)?;
            self.progress.whole = Some(whole);
            return Ok(());
        }

        let (rows, order) = (asked[0].clone(), picks[0].clone());
        let row_len = output.len() / order.len();
        let distinct = &mut output[..rows.len() * row_len];
        if keeps_whole_rows {
            self.decode(&asked, &mut Target::Given(distinct))?;
        } else {
            let batch = batch_rows(self.decoder, self.byte_len(&asked[1..])).min(rows.len());
            for (index, part) in distinct.chunks_mut(batch * row_len).enumerate() {
                let len = part.len() / row_len;
                asked[0] = rows.pick(&Indices::stepped(index * batch, 1, len));
                picks[0] = Indices::span(0..len);
                let decoded = self.decode_new(&asked)?;
                self.pick(&decoded, &asked, &picks, part)?;
            }
        }
        reorder_rows(output, row_len, &order)
    }

    fn byte_len(&self, axes: &[Indices]) -> usize {
        axes.iter().map(Indices::len).product::<usize>() * self.item_size
    }

    fn decode(&mut self, axes: &[Indices], target: &mut Target<'_>) -> Result<()> {
        self.context.check_interrupt()?;
        let is_heeded = AtomicBool::new(false);
        let resume = &mut self.progress.resume;
        let mut output = Output { axes, target: target.lend(), resume, is_heeded: &is_heeded };
        let outcome = self.decoder.decode(&mut output, self.context);
        if let Some(own) = output.target.into_owned() {
            *target = own;
        }
        let is_part = axes.iter().zip(self.shape).any(|(wanted, &len)| wanted.len() < len);
        if outcome.is_ok() && is_part && !is_heeded.into_inner() {
            self.progress.ignores_selection = true;
            return Err(Error::invalid("the decoder did not follow the selection"));
        }
        outcome
    }

    fn decode_new(&mut self, axes: &[Indices]) -> Result<Bytes> {
        let len = self.byte_len(axes);
        self.context.check_decoded_bytes(len as u64)?;
        let mut target = Target::Pending(len);
        self.decode(axes, &mut target)?;
        target.finish()
    }

    fn pick(
        &self,
        decoded: &[u8],
        asked: &[Indices],
        picks: &[Indices],
        output: &mut [u8],
    ) -> Result<()> {
        let shape: Vec<usize> = asked.iter().map(Indices::len).collect();
        Gather::new(picks, &c_strides(&shape, self.item_size), 0, self.item_size)
            .copy(decoded, 0, output)
    }
}

/// Moves the distinct rows at the front of `rows` so that slot `i` holds row `order[i]`, in place.
fn reorder_rows(rows: &mut [u8], row_len: usize, order: &Indices) -> Result<()> {
    if order.is_ascending() {
        return Ok(());
    }
    if let crate::indices::Repr::Stepped { len, .. } = order.0 {
        let (front, back) = rows.split_at_mut(len / 2 * row_len);
        front
            .chunks_exact_mut(row_len)
            .zip(back.rchunks_exact_mut(row_len))
            .for_each(|(a, b)| a.swap_with_slice(b));
        return Ok(());
    }
    let row = |slot: usize| slot * row_len..(slot + 1) * row_len;
    let mut readers = vec![0_usize; order.len()];
    order.iter().for_each(|from| readers[from] += 1);
    let mut done = vec![false; order.len()];
    // A slot can be overwritten once nothing is still to be copied from it.
    for first in 0..order.len() {
        let mut slot = first;
        while !done[slot] && readers[slot] == 0 {
            let from = order.get(slot);
            rows.copy_within(row(from), row(slot).start);
            done[slot] = true;
            readers[from] -= 1;
            slot = from;
        }
    }
    // Only cycles are left.
    let mut spare = Buffer::zeroed(row_len)?;
    for first in 0..order.len() {
        if done[first] || order.get(first) == first {
            continue;
        }
        spare.copy_from_slice(&rows[row(first)]);
        let mut slot = first;
        while order.get(slot) != first {
            rows.copy_within(row(order.get(slot)), row(slot).start);
            done[slot] = true;
            slot = order.get(slot);
        }
        rows[row(slot)].copy_from_slice(&spare);
        done[slot] = true;
    }
    Ok(())
}
