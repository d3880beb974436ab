//! What reading and writing both know of the file.

pub(super) const SIGNATURE: u8 = 10;
pub(super) const HEADER_LEN: usize = 128;
/// The byte between the pixels and a palette of 256 colours.
pub(super) const PALETTE_MARKER: u8 = 12;
/// The bits that mark a byte as the length of a run.
pub(super) const RUN: u8 = 0xc0;
