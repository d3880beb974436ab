//! The headers of HEVC. Sections are those of ITU-T H.265.

mod sequence;

use std::collections::BTreeMap;

use zt_core::{Error, Result};

use self::sequence::Sps;
use super::bits::Bits;
use super::header::{Access, Extent, Header, no_picture};
use super::nal::{check_slice, unwrap_count};
use crate::color::ColorTags;

const VPS: u8 = 32;
const SPS: u8 = 33;
const PPS: u8 = 34;

#[derive(Clone, Copy, Debug)]
struct Pps {
    sps: u32,
    has_output_flag: bool,
    extra_bits: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hevc {
    sequences: BTreeMap<u32, Sps>,
    pictures: BTreeMap<u32, Pps>,
    /// The order count that the next is coded against.
    anchor: Option<i64>,
    /// How often order counts have started again.
    period: u64,
}

/// The type and the sub-layer of a unit of the base layer, and its payload.
fn split(unit: &[u8]) -> Option<(u8, u32, Bits<'_>)> {
    let (&[first, second], payload) = unit.split_first_chunk()?;
    let is_base = first & 1 == 0 && second >> 3 == 0;
    is_base.then(|| (first >> 1, u32::from(second).saturating_sub(1), Bits::escaped(payload)))
}

impl Hevc {
    pub(super) fn size(&self) -> Option<(u32, u32)> {
        self.sequences.values().next().map(|sps| sps.size)
    }

    pub(super) fn samples(&self) -> Option<(u32, ColorTags)> {
        self.sequences.values().next().map(|sps| (sps.depth, sps.color))
    }

    pub(super) fn reorder_depth(&self) -> u32 {
        self.sequences.values().map(|sps| sps.reorder_depth).max().unwrap_or(0)
    }

    /// Keeps `unit` if it is a parameter set, and tells whether it is.
    pub(super) fn store(&mut self, unit: &[u8]) -> Result<bool> {
        match split(unit) {
            Some((VPS, ..)) => {}
            Some((SPS, _, mut bits)) => self.sequences.extend([Sps::parse(&mut bits)?]),
            Some((PPS, _, mut bits)) => {
                let (id, sps) = (bits.golomb_at_most(63)?, bits.golomb_at_most(15)?);
                let has_output_flag = bits.skip(1)?.flag()?;
                self.pictures.insert(id, Pps { sps, has_output_flag, extra_bits: bits.take(3)? });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn parse(&mut self, units: &[&[u8]], extent: Extent) -> Result<Header> {
        let (mut header, mut has_parameters) = (None, false);
        for unit in units {
            let Some((kind @ (0..=9 | 16..=21), sub_layer, mut bits)) = split(unit) else {
                has_parameters |= self.store(unit)?;
                continue;
            };
            check_slice(unit)?;
            match (bits.flag()?, &header) {
                (true, None) => header = Some(self.begin_picture(kind, sub_layer, &mut bits)?),
                (true, Some(_)) => return Err(Error::damaged("a packet holds two frames")),
                (false, None) => return Err(Error::damaged("the first slice is missing")),
                (false, Some(_)) => {}
            }
            if extent == Extent::Head {
                break;
            }
        }
        let is_beside_pictures = |unit: &&[u8]| matches!(split(unit), Some((VPS..=40, ..)));
        match header {
            Some(header) => {
                Ok(Header { is_disposable: header.is_disposable && !has_parameters, ..header })
            }
            None if !units.is_empty() && units.iter().all(is_beside_pictures) => Ok(Header::HIDDEN),
            None => Err(no_picture()),
        }
    }

    /// Reads the header of a first slice (section 7.3.6.1). Types are those of table 7-1.
    fn begin_picture(&mut self, kind: u8, sub_layer: u32, bits: &mut Bits<'_>) -> Result<Header> {
        let pps = self.pictures.get(&bits.skip((kind >= 16).into())?.golomb()?);
        let (pps, sps) = pps
            .and_then(|pps| Some((pps, self.sequences.get(&pps.sps)?)))
            .ok_or_else(|| Error::damaged("a slice refers to a parameter set that is missing"))?;
        bits.skip(pps.extra_bits)?.golomb()?;
        let shows = !pps.has_output_flag || bits.flag()?;
        bits.skip(if sps.has_separate_planes { 2 } else { 0 })?;
        let low = if matches!(kind, 19 | 20) { 0 } else { bits.take(sps.count_bits)? };
        // Order counts start again at an IDR or BLA picture, and are coded against the last picture
        // of sub-layer 0 that is neither leading nor unreferenced (section 8.3.1).
        if matches!(kind, 16..=20) {
            (self.anchor, self.period) = (None, self.period + 1);
        }
        let count = unwrap_count(low, sps.count_bits, self.anchor.unwrap_or(low.into()));
        let is_unused_in_sub_layer = kind < 16 && kind.is_multiple_of(2);
        if sub_layer == 0 && !is_unused_in_sub_layer && !matches!(kind, 6..=9) {
            self.anchor = Some(count);
        }
        Ok(Header {
            shows,
            access: match kind {
                17..=20 => Access::Closed,
                16 | 21 => Access::Open,
                _ => Access::No,
            },
            is_disposable: is_unused_in_sub_layer && sub_layer == sps.top_sub_layer,
            shared_len: None,
            follows_gap: false,
            order: (self.period, count),
        })
    }
}
