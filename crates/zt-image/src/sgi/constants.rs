//! What reading and writing both know of the file.

pub(super) const SIGNATURE: [u8; 2] = 474_u16.to_be_bytes();
pub(super) const HEADER_LEN: usize = 512;
