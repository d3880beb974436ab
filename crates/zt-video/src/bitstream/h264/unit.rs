//! The types of NAL unit (table 7-1).

pub(crate) const SLICE: u8 = 1;
pub(crate) const IDR_SLICE: u8 = 5;
pub(super) const SEI: u8 = 6;
pub(crate) const SPS: u8 = 7;
pub(crate) const PPS: u8 = 8;

/// The type of a unit, which must not be empty.
pub(crate) fn kind(unit: &[u8]) -> u8 {
    unit[0] & 31
}
