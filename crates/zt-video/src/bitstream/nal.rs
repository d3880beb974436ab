//! How the NAL units of H.264 and HEVC lie in a packet (Annex B, and ISO 14496-15).

use memchr::memmem;
use zt_core::codec::Fields;
use zt_core::{Error, Result};

use super::bits::Bits;
use super::header::Extent;
use crate::codec::Codec;
use crate::color::ColorTags;
use crate::track::Coding;

pub(crate) const START_CODE: [u8; 3] = [0, 0, 1];

/// The offset of each start code, and the bytes from its end to the next one.
pub(crate) fn split_at_start_codes(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut starts = memmem::find_iter(bytes, &START_CODE).peekable();
    std::iter::from_fn(move || {
        let start = starts.next()?;
        Some((start, &bytes[start + 3..starts.peek().copied().unwrap_or(bytes.len())]))
    })
}

/// What separates units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    StartCodes,
    /// A length of this many bytes precedes each.
    Lengths(usize),
}

impl Framing {
    /// The framing of a stream's packets, and the parameter sets in its configuration record.
    pub(crate) fn of(coding: &Coding) -> Result<(Self, Vec<&[u8]>)> {
        let config = &coding.config[..];
        if config.len() < 7 || config.starts_with(&[0, 0]) {
            let sets = split_at_start_codes(config).map(|(_, unit)| trim(unit));
            return Ok((Self::StartCodes, sets.filter(|unit| !unit.is_empty()).collect()));
        }
        let (mut fields, mut sets) = (Fields(config), Vec::new());
        let is_hevc = coding.codec == Codec::Hevc;
        let width = usize::from(fields.skip(if is_hevc { 21 } else { 4 })?.u8()? & 3) + 1;
        for list in 0..if is_hevc { fields.u8()? } else { 2 } {
            let count = match list {
                _ if is_hevc => fields.skip(1)?.u16()?,
                0 => (fields.u8()? & 31).into(),
                _ => fields.u8()?.into(),
            };
            for _ in 0..count {
                let len = fields.u16()?;
                sets.push(trim(fields.take(len.into())?));
            }
        }
        sets.retain(|unit| !unit.is_empty());
        Ok((Self::Lengths(width), sets))
    }

    /// The units of a packet, none of them empty.
    pub(crate) fn units(self, packet: &[u8], extent: Extent) -> Result<Vec<&[u8]>> {
        // Some writers declare lengths and then store start codes, and some do the reverse. A first
        // unit of one byte could only be an end of sequence or of stream.
        let width = match (self, packet) {
            (Self::Lengths(4), [0, 0, 0, 1, first, ..]) if !matches!(first, 10 | 11) => None,
            // This may be a length of 256 to 511 too, which only the whole packet can tell.
            (Self::Lengths(4), [0, 0, 1, ..]) if extent == Extent::Head => return Err(overrun()),
            (Self::Lengths(4), [0, 0, 1, ..]) => Some(4).filter(|_| lengths_fit(packet)),
            (Self::Lengths(width), _) => Some(width),
            (Self::StartCodes, [0, 0, 0, 0 | 1, ..]) => None,
            (Self::StartCodes, _) => Some(4).filter(|_| lengths_fit(packet)),
        };
        let mut units = Vec::new();
        if let Some(width) = width {
            let mut fields = Fields(packet);
            while fields.0.len() > width {
                let len = fields.uint(width)? as usize;
                if len > fields.0.len() && extent == Extent::Whole {
                    return Err(overrun());
                }
                // No unit holds a start code, so any that is there joins several under one length.
                let joined = fields.take(len.min(fields.0.len()))?;
                let (first, rest) =
                    joined.split_at(memmem::find(joined, &START_CODE).unwrap_or(joined.len()));
                units.push(trim(first));
                units.extend(split_at_start_codes(rest).map(|(_, unit)| trim(unit)));
            }
        } else {
            units.extend(split_at_start_codes(packet).map(|(_, unit)| trim(unit)));
        }
        units.retain(|unit| !unit.is_empty());
        if units.iter().any(|unit| unit[0] & 0x80 != 0) {
            return Err(Error::damaged("a NAL unit has its forbidden bit set"));
        }
        Ok(units)
    }
}

fn overrun() -> Error {
    Error::damaged("a NAL unit is longer than its packet")
}

/// Whether lengths of four bytes lead exactly to the end of `packet`, but for padding.
fn lengths_fit(packet: &[u8]) -> bool {
    let mut fields = Fields(packet);
    while fields.0.iter().any(|&byte| byte != 0) {
        if fields.u32().and_then(|len| fields.take(len as usize)).is_err() {
            return false;
        }
    }
    true
}

/// Drops the zeros that may pad a unit.
fn trim(unit: &[u8]) -> &[u8] {
    &unit[..unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// Fails on a run of zeros, which no slice can hold (H.264, section 7.4.1) and which is what a
/// hole in a file reads as. Decoders take it for the slice's end, or for data.
pub(crate) fn check_slice(unit: &[u8]) -> Result<()> {
    match memmem::find(unit, &[0; 3]) {
        Some(_) => Err(Error::damaged("a slice holds a run of zeros")),
        None => Ok(()),
    }
}

/// Appends a unit with a start code.
pub(crate) fn append(stream: &mut Vec<u8>, unit: &[u8]) {
    stream.extend_from_slice(&START_CODE);
    stream.extend_from_slice(unit);
}

/// The payload of a unit, without the bytes that prevent start codes.
pub(crate) fn unescape(mut payload: &[u8]) -> Vec<u8> {
    let escapes = memmem::Finder::new(&[0, 0, 3]);
    let mut plain = Vec::with_capacity(payload.len());
    while let Some(at) = escapes.find(payload) {
        plain.extend_from_slice(&payload[..at + 2]);
        payload = &payload[at + 3..];
    }
    plain.extend_from_slice(payload);
    plain
}

/// Reads usability information up to its colours, which is alike in both codecs (section E.1.1).
pub(super) fn read_color(bits: &mut Bits<'_>) -> Result<ColorTags> {
    const EXTENDED_ASPECT: u32 = 255;
    if bits.flag()? && bits.take(8)? == EXTENDED_ASPECT {
        bits.skip(32)?;
    }
    if !bits.skip_optional(1)?.flag()? {
        return Ok(ColorTags::default());
    }
    let is_full_range = Some(bits.skip(3)?.flag()?);
    let codes = match bits.flag()? {
        true => [bits.take(8)?, bits.take(8)?, bits.take(8)?].map(u64::from),
        false => [ColorTags::UNSPECIFIED; 3],
    };
    Ok(ColorTags::new(codes, is_full_range))
}

/// Extends the low bits of a picture order count by those of an earlier picture (H.264, 8.2.1.1).
pub(crate) fn unwrap_count(low: u32, bits: u32, earlier: i64) -> i64 {
    let period = 1_i64 << bits;
    let ahead = (i64::from(low) - earlier).rem_euclid(period);
    earlier + if ahead > period / 2 { ahead - period } else { ahead }
}
