//! What a series needs to know of each file.

use zt_core::{Attributes, DType, Entry, Result, Value};

pub(super) type Vector = [f64; 3];

#[derive(Clone)]
pub(super) struct Slice {
    /// Its position among the files that were given.
    pub(super) file: usize,
    pub(super) name: String,
    pub(super) dtype: DType,
    pub(super) shape: Vec<usize>,
    pub(super) attributes: Attributes,
}

impl Slice {
    pub(super) fn new(file: usize, name: String, entry: &Entry) -> Result<Self> {
        let (dtype, shape) = (entry.dtype()?.clone(), entry.exact_shape()?);
        Ok(Self { file, name, dtype, shape, attributes: entry.attributes().clone() })
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.attributes.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn numbers<const N: usize>(&self, name: &str) -> Option<[f64; N]> {
        let finite = |value: &Value| value.as_float().filter(|number| number.is_finite());
        let numbers = self.attributes.get(name)?.as_list()?.iter().map(finite);
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Where its first pixel is, and the directions along a row and down a column, in the
    /// patient's left, posterior and head (PS3.3 C.7.6.2.1.1).
    pub(super) fn plane(&self) -> Option<(Vector, [Vector; 2])> {
        let [a, b, c, d, e, f] = self.numbers("image_orientation")?;
        Some((self.numbers("image_position")?, [[a, b, c], [d, e, f]]))
    }

    /// Whether it can be part of a volume, as a scout view and a screenshot cannot.
    pub(super) fn is_section(&self) -> bool {
        self.plane().is_some() && !self.text("image_type").contains("LOCALIZER")
    }

    /// The Series Number, as text.
    pub(super) fn series_number(&self) -> String {
        self.attributes.get("series_number").map(Value::to_string).unwrap_or_default()
    }
}
