//! The four bytes that start a frame (ISO/IEC 11172-3, section 2.4.2.3).

use crate::frames::{Frame, Framing};

pub(super) const LEN: u64 = 4;

/// Layer II at 384 kbit/s and 32 kHz.
pub(super) const LONGEST_FRAME: u64 = 1729;

/// In kbit/s: MPEG-1 layers I, II and III, then MPEG-2 layer I, and layers II and III.
const BIT_RATES: [[u16; 14]; 5] = [
    [32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448],
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
    [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
    [32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256],
    [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
];

pub(super) const FRAMING: Framing = Framing {
    name: "MPEG audio",
    parse: |bytes| {
        let Header { layer, rate, channels, samples, len, .. } = Header::parse(bytes)?;
        Some(Frame { len, samples, rate, channels, variant: layer })
    },
    sync: Some(0xff),
    header_len: LEN,
    max_len: LONGEST_FRAME,
    mixes: false,
    upsampling: 1,
};

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) layer: u8,
    pub(super) rate: u32,
    pub(super) channels: usize,
    pub(super) samples: u64,
    /// The bytes in the frame, these four included.
    pub(super) len: u64,
    pub(super) is_mpeg1: bool,
    pub(super) has_crc: bool,
    /// The kinds of joint stereo that a layer III frame uses.
    pub(super) is_mid_side: bool,
    pub(super) is_intensity: bool,
}

impl Header {
    /// The header that `bytes` start with. One in free format, with no bit rate, does not count.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let [0xff, kind @ 0xe0..=0xff, rates, mode, ..] = *bytes else { return None };
        let halvings = [Some(2), None, Some(1), Some(0)][usize::from(kind >> 3 & 3)]?;
        let (layer, is_mpeg1) = (4 - (kind >> 1 & 3), halvings == 0);
        let (table, samples) = match (layer, is_mpeg1) {
            (1, true) => (0, 384),
            (2, true) => (1, 1152),
            (3, true) => (2, 1152),
            (1, false) if halvings == 1 => (3, 384),
            (2, false) if halvings == 1 => (4, 1152),
            (3, false) => (4, 576),
            _ => return None,
        };
        let bit_rate =
            u32::from(*BIT_RATES[table].get(usize::from(rates >> 4).checked_sub(1)?)?) * 1000;
        let rate = [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? >> halvings;
        let slot_len = if layer == 1 { 4 } else { 1 };
        let slots = samples / 8 / slot_len * bit_rate / rate + u32::from(rates >> 1 & 1);
        Some(Self {
            layer,
            rate,
            channels: if mode >> 6 == 3 { 1 } else { 2 },
            samples: samples.into(),
            len: (slots * slot_len).into(),
            is_mpeg1,
            has_crc: kind & 1 == 0,
            is_mid_side: mode & 0xe0 == 0x60,
            is_intensity: mode & 0xd0 == 0x50,
        })
    }

    /// The bytes of side information in a layer III frame.
    pub(super) fn side_info_len(&self) -> usize {
        match (self.is_mpeg1, self.channels) {
            (true, 2) => 32,
            (false, 1) => 9,
            _ => 17,
        }
    }
}
