//! The lookup tables of PALETTE COLOR (PS3.3 C.7.6.3.1.5).

use std::sync::Arc;

use zt_core::DType;

use crate::data_set::DataSet;
use crate::pixels::Pixels;
use crate::tag::{self, Tag};

/// The colour of every index; `None` if the tables are segmented, signed or malformed.
pub(crate) fn read(data_set: &DataSet, pixels: &Pixels) -> Option<Arc<[[u8; 4]]>> {
    if !matches!(pixels.dtype, DType::U8 | DType::U16) {
        return None;
    }
    let [red, green, blue] =
        [0, 1, 2].map(|channel| levels(data_set, channel, 1 << pixels.bits_stored));
    Some(red?.into_iter().zip(green?).zip(blue?).map(|((r, g), b)| [r, g, b, u8::MAX]).collect())
}

/// The level of one channel at each of `indices`. Those outside the table take its nearest end.
fn levels(data_set: &DataSet, channel: Tag, indices: usize) -> Option<Vec<u8>> {
    let descriptor: Vec<_> =
        data_set.shorts(tag::RED_PALETTE_DESCRIPTOR + channel).map(usize::from).collect();
    let [len, first, bits] = descriptor[..] else { return None };
    let len = if len == 0 { 1 << 16 } else { len };
    let words = || data_set.shorts(tag::RED_PALETTE_DATA + channel);
    let table: Vec<u8> = if bits == 8 && words().len() < len {
        words().flat_map(u16::to_le_bytes).collect()
    } else {
        let shift = if words().all(|word| word < 256) { 0 } else { 8 };
        words().map(|word| (word >> shift) as u8).collect()
    };
    let table = table.get(..len)?;
    Some((0..indices).map(|index| table[index.saturating_sub(first).min(len - 1)]).collect())
}
