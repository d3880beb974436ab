//! The headers of AAC's transport stream (ISO/IEC 14496-3, section 1.A.3.2).

use super::aac_config::{Config, RATES};
use crate::frames::{Frame, Framing};

pub(crate) const FRAMING: Framing = Framing {
    name: "ADTS",
    parse,
    sync: Some(0xff),
    header_len: 7,
    max_len: 8191,
    mixes: false,
    upsampling: 1,
};

const BLOCK_SAMPLES: u64 = 1024;

fn parse(bytes: &[u8]) -> Option<Frame> {
    let [0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, a, b, c, d, e, ..] = *bytes else { return None };
    let len = u64::from(b & 3) << 11 | u64::from(c) << 3 | u64::from(d >> 5);
    (len > header_len(bytes) as u64).then_some(Frame {
        len,
        samples: (u64::from(e & 3) + 1) * BLOCK_SAMPLES,
        rate: *RATES.get(usize::from(a >> 2 & 15))?,
        channels: usize::from((a & 1) << 2 | b >> 6),
        variant: a >> 6,
    })
}

/// Of the header that `frame` starts with, and its CRC if it has one.
pub(super) fn header_len(frame: &[u8]) -> usize {
    if frame.get(1).is_some_and(|byte| byte & 1 == 0) { 9 } else { 7 }
}

/// What `frame` says of its stream. Its profile is the object type less one.
pub(super) fn config(frame: &Frame) -> Config {
    Config::plain(u32::from(frame.variant) + 1, frame.rate, frame.channels as u32)
}
