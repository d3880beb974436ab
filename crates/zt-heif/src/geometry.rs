//! Crops, turns and mirrorings (ISO/IEC 23008-12, sections 6.5.9 to 6.5.12), reduced to one crop of
//! the stored pixels and one orientation.

use zt_core::codec::Fields;
use zt_core::{Context, Result};
use zt_picture::{Orientation, Region};

use crate::properties::Properties;

/// The stored rows or columns along which one side of the shown picture runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Side {
    start: usize,
    len: usize,
    is_reversed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    down: Side,
    across: Side,
    is_transposed: bool,
}

impl Geometry {
    pub(crate) fn whole(height: usize, width: usize) -> Self {
        let side = |len| Side { start: 0, len, is_reversed: false };
        Self { down: side(height), across: side(width), is_transposed: false }
    }

    /// Each step acts on the result of the one before.
    pub(crate) fn apply(&mut self, properties: &Properties, context: &Context) -> Result<()> {
        for (kind, body) in properties.iter() {
            let mut fields = Fields(body);
            match kind {
                b"irot" => self.turn_anticlockwise(fields.u8()? & 3),
                b"imir" => self.mirror(fields.u8()? & 1 == 1),
                b"clap" => self.crop(fields, context)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn turn_anticlockwise(&mut self, quarters: u8) {
        for _ in 0..quarters {
            (self.down, self.across) = (self.across, self.down);
            self.down.is_reversed ^= true;
            self.is_transposed ^= true;
        }
    }

    pub(crate) fn mirror(&mut self, left_to_right: bool) {
        let side = if left_to_right { &mut self.across } else { &mut self.down };
        side.is_reversed ^= true;
    }

    /// The box holds a width, a height and the offsets of their centre, as fractions
    /// (ISO/IEC 14496-12, section 12.1.4).
    fn crop(&mut self, mut fields: Fields<'_>, context: &Context) -> Result<()> {
        let mut fraction =
            || Ok::<_, zt_core::Error>(f64::from(fields.i32()?) / f64::from(fields.i32()?));
        let [width, height, right, down] = [fraction()?, fraction()?, fraction()?, fraction()?];
        match (self.down.cropped(height, down), self.across.cropped(width, right)) {
            (Some(down), Some(across)) => (self.down, self.across) = (down, across),
            _ => context.remark("the `clap` box holds no part of the picture, and is ignored"),
        }
        Ok(())
    }

    fn rows_and_columns(&self) -> (Side, Side) {
        if self.is_transposed { (self.across, self.down) } else { (self.down, self.across) }
    }

    pub(crate) fn region(&self) -> Region {
        let (rows, columns) = self.rows_and_columns();
        Region { top: rows.start, left: columns.start, height: rows.len, width: columns.len }
    }

    pub(crate) fn orientation(&self) -> Orientation {
        let (rows, columns) = self.rows_and_columns();
        let by_reversals = if self.is_transposed { [[5, 8], [6, 7]] } else { [[1, 2], [4, 3]] };
        Orientation::from_exif(
            by_reversals[usize::from(rows.is_reversed)][usize::from(columns.is_reversed)],
        )
    }
}

impl Side {
    /// An edge between two pixels goes to the earlier one, and what overhangs is cut, as in libheif.
    fn cropped(self, len: f64, offset: f64) -> Option<Self> {
        let first = (offset + (self.len as f64 - len) / 2.0).floor();
        if !first.is_finite() {
            return None;
        }
        let (first, end) = (first as usize, ((first + len.round()) as usize).min(self.len));
        let len = end.checked_sub(first).filter(|&len| len > 0)?;
        let skipped = if self.is_reversed { self.len - end } else { first };
        Some(Self { start: self.start + skipped, len, ..self })
    }
}
