//! Frame headers (section 9.1).

use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::io::Monitor;

use super::metadata::StreamInfo;

pub(super) const LONGEST: u64 = 16;

/// The bytes before the coded number.
const FIXED_LEN: usize = 4;

const RATES: [u32; 11] =
    [88200, 176_400, 192_000, 8000, 16000, 22050, 24000, 32000, 44100, 48000, 96000];

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// The number of the frame, or of its first sample.
    pub(super) number: u64,
    pub(super) block_size: usize,
    /// Below 8 the channels are independent; 8 to 10 are left/side, side/right and mid/side.
    pub(super) assignment: u8,
    /// The length in bytes.
    pub(super) len: usize,
    rate: Option<u32>,
    bits: Option<u32>,
}

impl Header {
    /// The header that `bytes` start with, if its CRC is right.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let [0xff, 0xf8 | 0xf9, sizes, layout, lead, ref rest @ ..] = *bytes else { return None };
        let mut rest = rest;
        let mut take = |len: usize| {
            let (taken, after) = rest.split_at_checked(len)?;
            rest = after;
            Some(taken.iter().fold(0, |value, &byte| value << 8 | u32::from(byte)))
        };
        let mut number = u64::from(lead) & 0x7f >> lead.leading_ones();
        for _ in 1..lead.leading_ones() {
            number = number << 6 | u64::from(take(1)? & 0x3f);
        }
        let block_size = match sizes >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            6 => take(1)? + 1,
            7 => take(2)? + 1,
            code => 1 << code,
        };
        let rate = match sizes & 15 {
            0 => None,
            12 => Some(take(1)? * 1000),
            13 => Some(take(2)?),
            14 => Some(take(2)? * 10),
            code => Some(*RATES.get(usize::from(code) - 1)?),
        };
        let bits = match layout >> 1 & 7 {
            0 => None,
            3 => return None,
            code => Some([0, 8, 12, 0, 16, 20, 24, 32][usize::from(code)]),
        };
        let crc = take(1)?;
        let (len, assignment) = (bytes.len() - rest.len(), layout >> 4);
        let is_valid =
            assignment <= 10 && layout & 1 == 0 && u32::from(crc8(&bytes[..len - 1])) == crc;
        is_valid.then_some(Self {
            number,
            block_size: block_size as usize,
            assignment,
            len,
            rate,
            bits,
        })
    }

    fn channels(&self) -> usize {
        if self.assignment < 8 { usize::from(self.assignment) + 1 } else { 2 }
    }

    /// What a frame tells of a stream with no metadata. Those of the streamable subset (section 7)
    /// state their rate and bits.
    pub(super) fn stream_info(&self) -> Option<StreamInfo> {
        Some(StreamInfo {
            block_sizes: [16, u16::MAX],
            frame_sizes: [0; 2],
            rate: self.rate?,
            channels: self.channels(),
            bits: self.bits?,
            len: None,
            md5: None,
        })
    }

    pub(super) fn agrees_with(&self, info: &StreamInfo) -> bool {
        self.channels() == info.channels
            && self.rate.is_none_or(|rate| rate == info.rate)
            && self.bits.is_none_or(|bits| bits == info.bits)
    }
}

fn crc8(bytes: &[u8]) -> u8 {
    let mut crc = Crc8Ccitt::new(0);
    crc.process_buf_bytes(bytes);
    crc.crc()
}

pub(super) fn crc16(bytes: &[u8]) -> [u8; 2] {
    let mut crc = Crc16Ansi::new(0);
    crc.process_buf_bytes(bytes);
    crc.crc().to_be_bytes()
}

/// Turns frame 0 into frame `number`.
pub(super) fn renumber(frame: &[u8], number: u64) -> Option<Vec<u8>> {
    let header = Header::parse(frame)?;
    let mut renumbered = frame[..FIXED_LEN].to_vec();
    // As UTF-8: each byte that follows the first adds six bits, and takes one from the first.
    match (1..=6).find(|following| number >> (6 + 5 * following) == 0)? {
        _ if number < 0x80 => renumbered.push(number as u8),
        following => {
            renumbered.push(!(0x7f >> following) | (number >> (6 * following)) as u8);
            renumbered
                .extend((0..following).rev().map(|at| 0x80 | (number >> (6 * at)) as u8 & 0x3f));
        }
    }
    renumbered.extend(&frame[FIXED_LEN + 1..header.len - 1]);
    renumbered.push(crc8(&renumbered));
    renumbered.extend(frame.get(header.len..frame.len() - 2)?);
    renumbered.extend(crc16(&renumbered));
    Some(renumbered)
}
