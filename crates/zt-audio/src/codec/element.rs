//! The elements of an AAC packet (ISO/IEC 14496-3, table 4.85), which ALAC has adopted.

use crate::entropy::Reader;

pub(super) const SINGLE: u32 = 0;
pub(super) const PAIR: u32 = 1;
pub(super) const LOW_FREQUENCY: u32 = 3;
pub(super) const DATA: u32 = 4;
pub(super) const FILL: u32 = 6;
pub(super) const END: u32 = 7;

/// The bit at which a data or fill element ends (tables 4.10 and 4.11).
pub(super) fn end_of(element: u32, mut reader: Reader<'_>) -> usize {
    if element == FILL {
        let len = match reader.take(4) {
            15 => 14 + reader.take(8),
            len => len,
        };
        return reader.position() + 8 * len;
    }
    let (_tag, is_aligned) = (reader.take(4), reader.take(1) == 1);
    let len = match reader.take(8) {
        255 => 255 + reader.take(8),
        len => len,
    };
    reader.position().next_multiple_of(if is_aligned { 8 } else { 1 }) + 8 * len
}
