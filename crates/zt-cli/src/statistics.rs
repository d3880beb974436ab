//! The range and the mean of an array.

use std::fmt;

use zt::{Entry, Result, Value};

use crate::json;

/// The least, the greatest and the mean are those of the finite values.
#[derive(Default)]
pub(crate) struct Statistics {
    range: Option<(f64, f64)>,
    sum: f64,
    finite: u64,
    nan: u64,
    infinite: u64,
}

impl Statistics {
    /// Reads `entry` a piece at a time. `None` if it holds no real numbers.
    pub(crate) fn of(entry: &Entry) -> Result<Option<Self>> {
        let Some(numbers) = crate::numbers::as_floats(entry)? else { return Ok(None) };
        let mut found = Self::default();
        for piece in numbers.pieces()? {
            let piece = piece?;
            // A sum for each piece keeps the rounding of a billion values small.
            let mut sum = 0.0;
            for bytes in piece.as_chunks().0 {
                let value = f64::from_ne_bytes(*bytes);
                if value.is_finite() {
                    let (min, max) = found.range.unwrap_or((value, value));
                    found.range = Some((min.min(value), max.max(value)));
                    found.finite += 1;
                    sum += value;
                } else if value.is_nan() {
                    found.nan += 1;
                } else {
                    found.infinite += 1;
                }
            }
            found.sum += sum;
        }
        Ok(Some(found))
    }

    fn mean(&self) -> Option<f64> {
        self.range.map(|_| self.sum / self.finite as f64)
    }

    pub(crate) fn as_json(&self) -> String {
        json::object(&[
            ("min", &Value::from(self.range.map(|range| range.0))),
            ("max", &Value::from(self.range.map(|range| range.1))),
            ("mean", &Value::from(self.mean())),
            ("nan", &self.nan),
            ("inf", &self.infinite),
        ])
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(((min, max), mean)) = self.range.zip(self.mean()) {
            let [min, max, mean] = [min, max, mean].map(crate::terminal::number);
            write!(f, "min={min}  max={max}  mean={mean}  ")?;
        }
        write!(f, "nan={}  inf={}", self.nan, self.infinite)
    }
}
