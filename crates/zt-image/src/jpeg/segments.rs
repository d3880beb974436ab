//! Markers and the segments that follow them (B.1.1).

use std::io::{BufRead, Read, Seek};

use zt_core::Result;

pub(super) const TEM: u8 = 0x01;
pub(super) const SOF0: u8 = 0xC0;
pub(super) const SOF3: u8 = 0xC3;
pub(super) const DHT: u8 = 0xC4;
pub(super) const DAC: u8 = 0xCC;
pub(super) const SOF15: u8 = 0xCF;
pub(super) const RST0: u8 = 0xD0;
pub(super) const RST7: u8 = 0xD7;
pub(super) const SOI: u8 = 0xD8;
pub(super) const EOI: u8 = 0xD9;
pub(super) const SOS: u8 = 0xDA;
pub(super) const DQT: u8 = 0xDB;
pub(super) const DNL: u8 = 0xDC;
pub(super) const DRI: u8 = 0xDD;
pub(super) const DHP: u8 = 0xDE;
pub(super) const APP0: u8 = 0xE0;
pub(super) const APP1: u8 = 0xE1;
pub(super) const APP14: u8 = 0xEE;
pub(super) const APP15: u8 = 0xEF;
pub(super) const SOF55: u8 = 0xF7;
pub(super) const COM: u8 = 0xFE;

/// The next marker, or `None` at the end. Stray bytes before it are skipped, as libjpeg does.
pub(super) fn next_marker(input: &mut impl BufRead) -> Result<Option<u8>> {
    let mut after_ff = false;
    for byte in input.bytes() {
        match byte? {
            marker @ 1..=0xFE if after_ff => return Ok(Some(marker)),
            byte => after_ff = byte == 0xFF,
        }
    }
    Ok(None)
}

fn payload_len(input: &mut impl Read) -> Result<usize> {
    let mut len = [0; 2];
    input.read_exact(&mut len)?;
    Ok(usize::from(u16::from_be_bytes(len)).saturating_sub(2))
}

pub(super) fn read(input: &mut impl Read) -> Result<Vec<u8>> {
    let mut payload = vec![0; payload_len(input)?];
    input.read_exact(&mut payload)?;
    Ok(payload)
}

/// Passes a segment, and returns no more than its first `most` bytes.
pub(super) fn skim(input: &mut (impl Read + Seek), most: usize) -> Result<Vec<u8>> {
    let len = payload_len(input)?;
    let mut start = vec![0; len.min(most)];
    input.read_exact(&mut start)?;
    input.seek_relative((len - start.len()) as i64)?;
    Ok(start)
}

/// Appends a segment, whose payload must be under 64 KiB.
pub(super) fn push(stream: &mut Vec<u8>, marker: u8, payload: &[u8]) {
    stream.extend([0xFF, marker]);
    stream.extend((payload.len() as u16 + 2).to_be_bytes());
    stream.extend(payload);
}
