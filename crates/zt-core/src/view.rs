//! A selection resolved against a shape.

use crate::indices::Indices;
use crate::selection::zero_step;
use crate::{Error, ErrorKind, Index, Result, Selection};

#[derive(Clone, Debug)]
pub(crate) struct View {
    /// The positions taken from each stored axis.
    pub(crate) axes: Vec<Indices>,
    /// The stored axes that no integer index has dropped.
    pub(crate) kept: Vec<usize>,
}

impl View {
    pub(crate) fn whole(shape: &[usize]) -> Self {
        Self {
            axes: shape.iter().map(|&len| Indices::span(0..len)).collect(),
            kept: (0..shape.len()).collect(),
        }
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.kept.iter().map(|&axis| self.axes[axis].len()).collect()
    }

    pub(crate) fn select(&self, selection: &Selection) -> Result<Self> {
        let indices = &selection.0;
        check_lists(indices)?;
        let given = indices.iter().filter(|index| **index != Index::Ellipsis).count();
        if indices.len() - given > 1 {
            return Err(Error::invalid("a selection can hold only one ellipsis"));
        }
        let Some(spare) = self.kept.len().checked_sub(given) else {
            let message =
                format!("{given} indices are too many for an array of {} axes", self.kept.len());
            return Err(Error::new(ErrorKind::OutOfRange, message));
        };
        let mut selected = self.clone();
        let mut position = 0;
        for index in indices {
            if *index == Index::Ellipsis {
                position += spare;
                continue;
            }
            let axis = self.kept[position];
            selected.axes[axis] =
                self.axes[axis].pick(&resolve(index, self.axes[axis].len(), position)?);
            if matches!(index, Index::At(_)) {
                selected.kept.retain(|&kept| kept != axis);
            }
            position += 1;
        }
        Ok(selected)
    }
}

/// Refuses the selections for which NumPy pairs lists up or moves an axis to the front.
fn check_lists(indices: &[Index]) -> Result<()> {
    let is_list = |index: &Index| matches!(index, Index::List(_));
    let is_advanced = |index: &Index| matches!(index, Index::List(_) | Index::At(_));
    let Some(list) = indices.iter().position(is_list) else { return Ok(()) };
    if indices[list + 1..].iter().any(is_list) {
        return Err(Error::invalid(
            "a selection can hold only one index list; select one axis after the other",
        ));
    }
    let groups =
        indices.split(|index| !is_advanced(index)).filter(|group| !group.is_empty()).count();
    if groups > 1 && !indices[..list].iter().all(is_advanced) {
        return Err(Error::invalid(
            "NumPy would move the listed axis to the front; select one axis after the other",
        ));
    }
    Ok(())
}

fn resolve(index: &Index, len: usize, axis: usize) -> Result<Indices> {
    let from_end =
        |position: i64| i128::from(position) + if position < 0 { len as i128 } else { 0 };
    let locate = |position: i64| {
        usize::try_from(from_end(position)).ok().filter(|&found| found < len).ok_or_else(|| {
            Error::new(
                ErrorKind::OutOfRange,
                format!("index {position} is outside axis {axis}, of length {len}"),
            )
        })
    };
    match *index {
        Index::At(position) => Ok(Indices::stepped(locate(position)?, 1, 1)),
        Index::List(ref positions) => {
            Ok(Indices::listed(positions.iter().copied().map(locate).collect::<Result<Vec<_>>>()?))
        }
        Index::Slice { step: 0, .. } => Err(zero_step()),
        Index::Slice { start, stop, step } => {
            let (low, high) = if step > 0 { (0, len as i128) } else { (-1, len as i128 - 1) };
            let (first, last) = if step > 0 { (low, high) } else { (high, low) };
            let clip = |bound: Option<i64>, default| {
                bound.map_or(default, |bound| from_end(bound).clamp(low, high))
            };
            let start = clip(start, first);
            let distance = (clip(stop, last) - start) * i128::from(step.signum());
            let count = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
            Ok(Indices::stepped(start.max(0) as usize, step as isize, count as usize))
        }
        Index::Ellipsis => Ok(Indices::span(0..len)),
    }
}
