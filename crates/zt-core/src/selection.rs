//! What a caller asks for: NumPy's indexing.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};
use std::str::FromStr;

use crate::{Error, Result};

/// What to take from one axis. Negative positions count from the end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Index {
    /// One position; the axis is dropped.
    At(i64),
    /// Python's `start:stop:step`. Bounds outside the axis are clipped to it.
    Slice {
        /// The first position, or the end that `step` leads away from.
        start: Option<i64>,
        /// The position that is not reached, or past the end that `step` leads to.
        stop: Option<i64>,
        /// The distance between positions; never zero.
        step: i64,
    },
    /// Positions in any order, repeats allowed. A selection holds at most one list.
    List(Vec<i64>),
    /// All of as many axes as the other indices leave: Python's `...`.
    Ellipsis,
}

/// One [`Index`] for each leading axis, with NumPy's meaning.
///
/// ```
/// use zt_core::{Index, Selection};
///
/// let parsed: Selection = "10:20, -1".parse()?;
/// assert_eq!(parsed, Selection::from_iter([Index::from(10..20), Index::At(-1)]));
/// # Ok::<(), zt_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection(pub(crate) Vec<Index>);

impl<I: Into<Index>> FromIterator<I> for Selection {
    fn from_iter<T: IntoIterator<Item = I>>(indices: T) -> Self {
        Self(indices.into_iter().map(Into::into).collect())
    }
}

impl From<Index> for Selection {
    fn from(index: Index) -> Self {
        Self(vec![index])
    }
}

macro_rules! indices_from {
    ($($type:ty: |$value:pat_param| $index:expr;)*) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Self {
                $index
            }
        }

        impl From<$type> for Selection {
            fn from(value: $type) -> Self {
                Index::from(value).into()
            }
        }
    )*};
}

macro_rules! indices_from_integers {
    ($($integer:ty),*) => {$(indices_from! {
        $integer: |position| Index::At(widen(position));
        Vec<$integer>: |positions| Index::List(positions.into_iter().map(widen).collect());
        Range<$integer>: |range| between(Some(range.start), Some(range.end));
        RangeFrom<$integer>: |range| between(Some(range.start), None);
        RangeTo<$integer>: |range| between(None, Some(range.end));
    })*};
}

indices_from_integers!(i32, i64, usize);

indices_from! {
    RangeFull: |_| between::<i64>(None, None);
}

/// No axis is longer than `i64::MAX`, so a larger position stays out of range.
fn widen(position: impl TryInto<i64>) -> i64 {
    position.try_into().unwrap_or(i64::MAX)
}

fn between<T: TryInto<i64>>(start: Option<T>, stop: Option<T>) -> Index {
    Index::Slice { start: start.map(widen), stop: stop.map(widen), step: 1 }
}

/// Parses what stands between the brackets in Python: `10:20:2, ..., -1`.
impl FromStr for Selection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        text.strip_suffix(',')
            .unwrap_or(text)
            .split(',')
            .map(|part| parse_index(part.trim()))
            .collect()
    }
}

impl TryFrom<&str> for Selection {
    type Error = Error;

    fn try_from(text: &str) -> Result<Self> {
        text.parse()
    }
}

fn parse_index(text: &str) -> Result<Index> {
    let malformed =
        || Error::invalid(format!("{text:?} is not an index; write it as 5, 10:20, ::-2 or ..."));
    if text == "..." {
        return Ok(Index::Ellipsis);
    }
    let numbers = text
        .split(':')
        .map(str::trim)
        .map(|part| (!part.is_empty()).then(|| part.parse()).transpose());
    match numbers.collect::<Result<Vec<Option<i64>>, _>>().map_err(|_| malformed())?[..] {
        [Some(position)] => Ok(Index::At(position)),
        [_, _, Some(0)] => Err(zero_step()),
        [start, stop] => Ok(Index::Slice { start, stop, step: 1 }),
        [start, stop, step] => Ok(Index::Slice { start, stop, step: step.unwrap_or(1) }),
        _ => Err(malformed()),
    }
}

pub(crate) fn zero_step() -> Error {
    Error::invalid("a slice's step cannot be zero")
}
