//! Comparing two arrays, a piece at a time.

use zt::{Bytes, DType, Entry, Field, Kind, Pieces, Result};

use crate::{numbers, terminal};

/// Two values are close if they are at most `absolute + relative * |b|` apart, as in NumPy.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) absolute: f64,
    pub(crate) relative: f64,
}

/// How two arrays stand to each other.
#[derive(Default)]
pub(crate) struct Comparison {
    /// In words, unless they count as equal.
    pub(crate) difference: Option<String>,
    /// The largest gap between two values, if they are numbers. NaN if only one of two is.
    pub(crate) largest: Option<f64>,
}

/// With no tolerance, elements are equal when their bytes are, so a NaN equals itself and 0.0
/// differs from -0.0. With one, numbers are compared by value, whatever their types.
pub(crate) fn compare(a: &Entry, b: &Entry, tolerance: Option<Tolerance>) -> Result<Comparison> {
    let (dtype, other) = (a.dtype()?, b.dtype()?);
    let dtypes = (dtype != other).then(|| format!("dtype {dtype} against {other}"));
    let (shape, other) = (a.exact_shape()?, b.exact_shape()?);
    if shape != other {
        let shapes =
            format!("shape {} against {}", terminal::shape(&shape), terminal::shape(&other));
        let difference = dtypes.filter(|_| tolerance.is_none()).or(Some(shapes));
        return Ok(Comparison { difference, largest: None });
    }
    // Floats cannot tell all 64-bit integers apart, so those are compared as they are stored.
    let needs_floats = dtypes.is_some()
        || tolerance.is_some() && (numbers::reader(dtype).is_none() || a.is_quantized());
    if needs_floats && let Some((a, b)) = numbers::as_floats(a)?.zip(numbers::as_floats(b)?) {
        let found = compare_alike(&a, &b, tolerance)?;
        return Ok(Comparison {
            difference: dtypes.filter(|_| tolerance.is_none()).or(found.difference),
            ..found
        });
    }
    match dtypes {
        Some(_) => Ok(Comparison { difference: dtypes, largest: None }),
        None => compare_alike(a, b, tolerance),
    }
}

fn compare_alike(a: &Entry, b: &Entry, tolerance: Option<Tolerance>) -> Result<Comparison> {
    let (dtype, shape) = (a.dtype()?, a.exact_shape()?);
    let (mut a, mut b) = (Cursor::new(a)?, Cursor::new(b)?);
    let (size, number) = (dtype.size(), numbers::reader(dtype));
    let least_gap = if matches!(*dtype, DType::I64 | DType::U64) { 1.0 } else { 0.0 };
    let (mut differing, mut largest) = (0_usize, 0.0_f64);
    loop {
        let len = a.available()?.min(b.available()?);
        if len == 0 {
            break;
        }
        let (left, right) = (a.take(len), b.take(len));
        if left == right {
            continue;
        }
        for (x, y) in left.chunks(size).zip(right.chunks(size)).filter(|(x, y)| differ(dtype, x, y))
        {
            let Some((x, y)) = number.map(|number| (number(x), number(y))) else {
                differing += 1;
                continue;
            };
            let gap = match (x - y).abs() {
                _ if x.is_nan() && y.is_nan() => 0.0,
                gap if gap < least_gap => least_gap,
                gap => gap,
            };
            largest = if gap.is_nan() || gap > largest { gap } else { largest };
            let is_close = |Tolerance { absolute, relative }| {
                gap == 0.0 || gap.is_finite() && gap <= absolute + relative * y.abs()
            };
            differing += usize::from(!tolerance.is_some_and(is_close));
        }
    }
    let (one, many) =
        if dtype.block_len() == 1 { ("element", "elements") } else { ("block", "blocks") };
    let total = terminal::count(dtype.byte_len(&shape)? / size.max(1), one, many);
    let by = if largest > 0.0 {
        format!(", by at most {}", terminal::number(largest))
    } else {
        String::new()
    };
    Ok(Comparison {
        difference: (differing > 0).then(|| format!("{differing} of {total} differ{by}")),
        largest: number.map(|_| largest),
    })
}

/// A record's padding is no part of its value.
fn differ(dtype: &DType, x: &[u8], y: &[u8]) -> bool {
    let in_field = |field: &Field| {
        let size = field.dtype().size().max(1);
        x[field.range()]
            .chunks(size)
            .zip(y[field.range()].chunks(size))
            .any(|(x, y)| differ(field.dtype(), x, y))
    };
    x != y && (dtype.kind() != Kind::Record || dtype.fields().iter().any(in_field))
}

/// Lets two entries whose pieces are of different sizes be read in step.
struct Cursor {
    pieces: Pieces,
    piece: Bytes,
    position: usize,
}

impl Cursor {
    fn new(entry: &Entry) -> Result<Self> {
        Ok(Self { pieces: entry.pieces()?, piece: Vec::<u8>::new().into(), position: 0 })
    }

    fn available(&mut self) -> Result<usize> {
        if self.position == self.piece.len()
            && let Some(piece) = self.pieces.next()
        {
            (self.piece, self.position) = (piece?, 0);
        }
        Ok(self.piece.len() - self.position)
    }

    fn take(&mut self, len: usize) -> &[u8] {
        self.position += len;
        &self.piece[self.position - len..self.position]
    }
}
