//! Cuts a selection into pieces that each take bounded memory.

use super::decoded::batch_rows;
use super::{Content, Data};
use crate::indices::Indices;
use crate::{Context, Result};

const PIECE_BYTES: usize = 2 << 20;

/// For orders in which every piece takes a pass over the storage.
const SCATTERED_PIECE_BYTES: usize = 128 << 20;

/// Rows that are stored together are read together, in a few passes if they are larger than the
/// least of these, and in more only if a pass would hold more than the most.
const PASSES: usize = 4;
const MIN_AHEAD_BYTES: usize = 256 << 20;
const MAX_AHEAD_BYTES: usize = 1 << 30;

/// How many positions of `axis`, the first that has several, to read at once so that going through
/// all of them decodes nothing more than a few times.
pub(crate) fn rows_ahead(
    content: &Content,
    axes: &[Indices],
    axis: usize,
    context: &Context,
) -> Result<usize> {
    let (len, stored) = (content.byte_len(axes)?, content.uncast());
    if len == 0 || stored.dtype.block_len() > 1 {
        return Ok(1);
    }
    let granule = match &stored.data {
        Data::Raw(raw) => raw.granule(axes, axis),
        Data::Decoded(decoder) if axis == 0 => decoder.granule(),
        _ => 1,
    };
    let (granule, row_len) = (granule.min(axes[axis].len()), len / axes[axis].len());
    let budget = (granule * row_len).div_ceil(PASSES).clamp(MIN_AHEAD_BYTES, MAX_AHEAD_BYTES);
    Ok(granule.min(budget.min(context.max_decoded_bytes()) / row_len))
}

/// The pieces of a selection, in C order.
pub(crate) struct Cuts {
    axes: Vec<Indices>,
    /// Pieces take `step` positions of axis `split`, one of each axis before, and all of the rest.
    split: usize,
    step: usize,
    /// The slot reached on each axis up to `split`; `None` after the last piece.
    cursor: Option<Vec<usize>>,
}

impl Cuts {
    pub(crate) fn new(content: &Content, axes: Vec<Indices>, context: &Context) -> Result<Self> {
        let len = content.byte_len(&axes)?;
        let (split, step) = if len == 0 || axes.is_empty() {
            (0, 1)
        } else {
            plan(content, &content.data, &axes, context)?
        };
        let cursor = (len > 0).then(|| vec![0; axes.len().min(split + 1)]);
        Ok(Self { axes, split, step, cursor })
    }
}

impl Iterator for Cuts {
    type Item = Vec<Indices>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut cursor = self.cursor.take()?;
        let step = |axis: usize| if axis == self.split { self.step } else { 1 };
        let mut axes = self.axes.clone();
        for (axis, &slot) in cursor.iter().enumerate() {
            let len = step(axis).min(axes[axis].len() - slot);
            axes[axis] = axes[axis].pick(&Indices::stepped(slot, 1, len));
        }
        for axis in (0..cursor.len()).rev() {
            if self.axes[axis].len() - cursor[axis] > step(axis) {
                cursor[axis] += step(axis);
                self.cursor = Some(cursor);
                break;
            }
            cursor[axis] = 0;
        }
        Some(axes)
    }
}

/// Chooses the axis to split and how many of its positions make a piece.
fn plan(
    content: &Content,
    data: &Data,
    axes: &[Indices],
    context: &Context,
) -> Result<(usize, usize)> {
    let row_len = |axis: usize| content.byte_len(&axes[axis + 1..]);
    let allowed = context.max_decoded_bytes();
    match data {
        Data::Cast(cast) => plan(content, &cast.source.data, axes, context),
        Data::Decoded(decoder) if decoder.selectable_axes() == 0 => Ok((0, usize::MAX)),
        Data::Decoded(decoder) => {
            let row_len = row_len(0)?;
            let min_rows = if axes[0].is_ascending() { 1 } else { SCATTERED_PIECE_BYTES / row_len };
            let rows = batch_rows(decoder.as_ref(), row_len).max(min_rows);
            Ok((0, rows.min(allowed / row_len).max(1)))
        }
        Data::Raw(raw) => {
            let is_sequential = raw.is_sequential()
                && (!raw.is_compressed() || axes.iter().all(Indices::is_ascending));
            let budget =
                if is_sequential { PIECE_BYTES } else { SCATTERED_PIECE_BYTES }.min(allowed);
            let mut split = 0;
            while split + 1 < axes.len() && row_len(split)? > budget {
                split += 1;
            }
            Ok((split, (budget / row_len(split)?).max(1)))
        }
    }
}
