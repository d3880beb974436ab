//! What a written movie says about its colours.

use zt_core::{Entry, Value};

use crate::color::ColorTags;

const BT709_PRIMARIES: u8 = 1;
const SRGB_TRANSFER: u8 = 13;
const BT601_MATRIX: u8 = 6;

/// Codes of ITU-T H.273.
#[derive(Clone, Copy)]
pub(super) struct Colors {
    pub(super) primaries: u8,
    pub(super) transfer: u8,
    pub(super) matrix: u8,
}

impl Colors {
    /// sRGB, unless the entry says otherwise. The matrix is BT.601's at every size, since that is
    /// what libraries assume if they ignore the tag.
    pub(super) fn of(entry: &Entry) -> Self {
        let code = |attribute, name_of: fn(ColorTags) -> Option<&'static str>| {
            let name = entry.attributes().get(attribute).and_then(Value::as_str)?;
            (0..=u8::MAX)
                .find(|&code| name_of(ColorTags::new([code.into(); 3], None)) == Some(name))
        };
        Self {
            primaries: code("primaries", ColorTags::primaries).unwrap_or(BT709_PRIMARIES),
            transfer: code("transfer", ColorTags::transfer).unwrap_or(SRGB_TRANSFER),
            matrix: BT601_MATRIX,
        }
    }
}
