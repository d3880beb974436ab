//! What a caller asks for: NumPy's indexing.

use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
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
/// assert_eq!(parsed, Selection::from((10..20, -1)));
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

macro_rules! selections_from_tuples {
    ($(($($axis:ident $field:tt),+))*) => {$(
        /// An index for each leading axis.
        impl<$($axis: Into<Index>),+> From<($($axis,)+)> for Selection {
            fn from(indices: ($($axis,)+)) -> Self {
                Self(vec![$(indices.$field.into()),+])
            }
        }
    )*};
}

selections_from_tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
}

macro_rules! indices_from {
    ($($(for<$len:ident>)? |$value:tt: $type:ty| $index:expr;)*) => {$(
        impl$(<const $len: usize>)? From<$type> for Index {
            fn from($value: $type) -> Self {
                $index
            }
        }

        impl$(<const $len: usize>)? From<$type> for Selection {
            fn from(value: $type) -> Self {
                Index::from(value).into()
            }
        }
    )*};
}

macro_rules! indices_from_integers {
    ($($integer:ty),*) => {$(indices_from! {
        |position: $integer| Index::At(widen(position));
        |positions: Vec<$integer>| Index::List(positions.into_iter().map(widen).collect());
        for<N> |positions: [$integer; N]| Index::List(positions.map(widen).to_vec());
        |range: Range<$integer>| slice(Some(range.start), range.end_bound());
        |range: RangeFrom<$integer>| slice(Some(range.start), range.end_bound());
        |range: RangeTo<$integer>| slice(None, range.end_bound());
        |range: RangeInclusive<$integer>| slice(Some(*range.start()), range.end_bound());
        |range: RangeToInclusive<$integer>| slice(None, range.end_bound());
    })*};
}

indices_from_integers!(i32, i64, usize);

indices_from! {
    |_: RangeFull| slice::<i64>(None, Bound::Unbounded);
}

/// No axis is longer than `i64::MAX`, so a larger position stays out of range.
fn widen(position: impl TryInto<i64>) -> i64 {
    position.try_into().unwrap_or(i64::MAX)
}

fn slice<T: TryInto<i64> + Copy>(start: Option<T>, end: Bound<&T>) -> Index {
    let stop = match end.cloned().map(widen) {
        // The position after -1 is not 0, but the end of the axis.
        Bound::Unbounded | Bound::Included(-1) => None,
        Bound::Included(last) => Some(last.saturating_add(1)),
        Bound::Excluded(stop) => Some(stop),
    };
    Index::Slice { start: start.map(widen), stop, step: 1 }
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
