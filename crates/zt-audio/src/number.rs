//! Header fields of formats that come in both byte orders.

use zt_core::ByteOrder;

/// The number that up to eight `bytes` hold.
pub(crate) fn number(bytes: &[u8], order: ByteOrder) -> u64 {
    let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    match order {
        ByteOrder::Big => bytes.iter().fold(0, append),
        ByteOrder::Little => bytes.iter().rev().fold(0, append),
    }
}
