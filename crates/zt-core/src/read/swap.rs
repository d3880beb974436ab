//! Byte order.

use std::ops::Range;

use crate::buffer::Buffer;
use crate::{ByteOrder, Bytes, DType, Kind, Result};

/// Which bytes of each element to reverse.
pub(super) enum Swap {
    Words(usize),
    Fields { size: usize, fields: Vec<(Range<usize>, Swap)> },
}

impl Swap {
    /// The plan that makes elements native, or `None` if they are. `orders` is repeated as needed.
    pub(super) fn plan(dtype: &DType, orders: &[ByteOrder]) -> Option<Self> {
        Self::plan_next(dtype, &mut orders.iter().cycle())
    }

    fn plan_next(dtype: &DType, orders: &mut dyn Iterator<Item = &ByteOrder>) -> Option<Self> {
        if dtype.kind() != Kind::Record {
            let is_foreign = *orders.next()? != ByteOrder::NATIVE;
            return (is_foreign && dtype.word_size() > 1).then(|| Self::Words(dtype.word_size()));
        }
        let plans = dtype
            .fields()
            .iter()
            .filter_map(|f| Some((f.range(), Self::plan_next(f.dtype(), orders)?)));
        let fields: Vec<_> = plans.filter(|(range, _)| !range.is_empty()).collect();
        (!fields.is_empty()).then(|| Self::Fields { size: dtype.size(), fields })
    }

    pub(super) fn apply(&self, bytes: &mut [u8]) {
        match self {
            Self::Words(2) => each_word(bytes, |word| u16::from_le_bytes(word).to_be_bytes()),
            Self::Words(4) => each_word(bytes, |word| u32::from_le_bytes(word).to_be_bytes()),
            Self::Words(8) => each_word(bytes, |word| u64::from_le_bytes(word).to_be_bytes()),
            Self::Words(width) => bytes.chunks_exact_mut(*width).for_each(<[u8]>::reverse),
            Self::Fields { size, fields } => {
                for record in bytes.chunks_exact_mut(*size) {
                    fields.iter().for_each(|(range, swap)| swap.apply(&mut record[range.clone()]));
                }
            }
        }
    }
}

fn each_word<const N: usize>(bytes: &mut [u8], change: impl Fn([u8; N]) -> [u8; N]) {
    bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = change(*word));
}

pub(crate) fn to_little_endian(dtype: &DType, native: Bytes) -> Result<Bytes> {
    let Some(swap) = Swap::plan(dtype, &[ByteOrder::Little]) else { return Ok(native) };
    let mut buffer = Buffer::copy_of(&native)?;
    swap.apply(&mut buffer);
    Ok(buffer.into())
}
