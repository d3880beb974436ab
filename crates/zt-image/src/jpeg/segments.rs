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

/// The next marker, or `None` at the end. Stray bytes before it are skipped, as libjpeg does, and
/// set `has_stray_bytes`; any number of FF may precede a marker (B.1.1.2).
pub(super) fn next_marker(
    input: &mut impl BufRead,
    has_stray_bytes: &mut bool,
) -> Result<Option<u8>> {
    let mut after_ff = false;
    for byte in input.bytes() {
        match byte? {
            0xFF => after_ff = true,
            // Table B.1 reserves the codes between these, so they too are junk.
            marker @ (TEM | SOF0..) if after_ff => return Ok(Some(marker)),
            _ => (after_ff, *has_stray_bytes) = (false, true),
        }
    }
    Ok(None)
}

/// The length of the entropy-coded data at the start of `data`, restart markers included. Within
/// it FF is followed only by a stuffed zero, a restart marker or more FF (B.1.1.5).
pub(super) fn scan_len(data: &[u8]) -> usize {
    let ends_scan = |&at: &usize| !matches!(data.get(at + 1), Some(0 | RST0..=RST7 | 0xFF));
    memchr::memchr_iter(0xFF, data).find(ends_scan).unwrap_or(data.len())
}

/// Whether `head` starts as JPEG does, but for stray bytes after the start marker.
pub(super) fn starts_untidily(head: &[u8]) -> bool {
    let Some(mut rest) = head.strip_prefix(&[0xFF, SOI]) else { return false };
    matches!(next_marker(&mut rest, &mut false), Ok(Some(APP0..=APP15 | COM | DHT | DQT)))
}

fn payload_len(input: &mut impl Read) -> Result<usize> {
    let mut len = [0; 2];
    input.read_exact(&mut len)?;
    Ok(usize::from(u16::from_be_bytes(len)).saturating_sub(2))
}

/// Passes a segment, and keeps in `start` no more than its first `most` bytes.
pub(super) fn skim(input: &mut (impl Read + Seek), most: usize, start: &mut Vec<u8>) -> Result<()> {
    let len = payload_len(input)?;
    start.resize(len.min(most), 0);
    input.read_exact(start)?;
    if len > most {
        input.seek_relative((len - most) as i64)?;
    }
    Ok(())
}

/// Appends a segment, whose payload must be under 64 KiB.
pub(super) fn push(stream: &mut Vec<u8>, marker: u8, payload: &[u8]) {
    stream.extend([0xFF, marker]);
    stream.extend((payload.len() as u16 + 2).to_be_bytes());
    stream.extend(payload);
}
