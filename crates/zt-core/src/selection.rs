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

indices_from! {
    i64: |position| Index::At(position);
    Vec<i64>: |positions| Index::List(positions);
    Range<i64>: |range| Index::Slice { start: Some(range.start), stop: Some(range.end), step: 1 };
    RangeFrom<i64>: |range| Index::Slice { start: Some(range.start), stop: None, step: 1 };
    RangeTo<i64>: |range| Index::Slice { start: None, stop: Some(range.end), step: 1 };
    RangeFull: |_| Index::Slice { start: None, stop: None, step: 1 };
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
