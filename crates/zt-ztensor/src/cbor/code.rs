//! The major types, and the first bytes of simple values (RFC 8949 §3.1 and §3.3).

pub(super) const UNSIGNED: u8 = 0;
pub(super) const NEGATIVE: u8 = 1;
pub(super) const BYTES: u8 = 2;
pub(super) const TEXT: u8 = 3;
pub(super) const ARRAY: u8 = 4;
pub(super) const MAP: u8 = 5;
pub(super) const TAG: u8 = 6;

pub(super) const FALSE: u8 = 0xf4;
pub(super) const TRUE: u8 = 0xf5;
pub(super) const NULL: u8 = 0xf6;
pub(super) const FLOAT_16: u8 = 0xf9;
pub(super) const FLOAT_32: u8 = 0xfa;
pub(super) const FLOAT_64: u8 = 0xfb;
pub(super) const BREAK: u8 = 0xff;
