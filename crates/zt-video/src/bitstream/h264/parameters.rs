//! Sequence and picture parameter sets (sections 7.3.2.1 and 7.3.2.2, and annex E).

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use zt_core::{Error, Result};

use super::unit::{PPS, SPS, kind};
use crate::bitstream::bits::{Bits, out_of_range};
use crate::bitstream::nal::{read_color, unescape};
use crate::color::ColorTags;

const BASELINE: u32 = 66;

/// How picture order counts are coded.
#[derive(Clone, Debug, Default)]
pub(crate) enum Counting {
    LowBits(u32),
    Cycle {
        is_exact: bool,
        non_reference: i64,
        to_bottom: i64,
        steps: Vec<i64>,
    },
    #[default]
    DecodingOrder,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sps {
    is_baseline: bool,
    pub(crate) chroma_format: u32,
    pub(crate) has_separate_planes: bool,
    /// The bits of a luma sample.
    pub(crate) depth: u32,
    pub(crate) frame_number_bits: u32,
    pub(crate) counting: Counting,
    #[cfg_attr(not(feature = "h264"), allow(dead_code))]
    pub(crate) references: u32,
    pub(crate) allows_gaps: bool,
    /// The coded width and height, in macroblocks.
    pub(crate) macroblocks: (u32, u32),
    pub(crate) is_interlaced: bool,
    pub(crate) has_field_macroblocks: bool,
    /// The bits of the payload that hold the height, and the bit at which cropping starts.
    height_bits: Range<usize>,
    crop_position: usize,
    /// The pixels to drop at the left, right, top and bottom.
    pub(crate) crop: [u32; 4],
    pub(crate) color: ColorTags,
    reorder_depth: Option<u32>,
}

impl Sps {
    /// Returns the set's ID too. `payload` is unescaped.
    pub(crate) fn parse(payload: &[u8]) -> Result<(u32, Self)> {
        let bits = &mut Bits::new(payload);
        let profile = bits.take(8)?;
        let id = bits.skip(16)?.golomb_at_most(31)?;
        let mut sps = Self {
            is_baseline: profile == BASELINE,
            chroma_format: 1,
            depth: 8,
            ..Self::default()
        };
        if !matches!(profile, BASELINE | 77 | 88) {
            sps.chroma_format = bits.golomb_at_most(3)?;
            sps.has_separate_planes = sps.chroma_format == 3 && bits.flag()?;
            sps.depth += bits.golomb_at_most(6)?;
            if bits.skip_golombs(1)?.skip(1)?.flag()? {
                skip_scaling_lists(bits, if sps.chroma_format == 3 { 12 } else { 8 })?;
            }
        }
        sps.frame_number_bits = bits.golomb_at_most(12)? + 4;
        sps.counting = Counting::parse(bits)?;
        sps.references = bits.golomb_at_most(16)?;
        sps.allows_gaps = bits.flag()?;
        let (across, height_start) = (bits.golomb_at_most(4095)? + 1, bits.position());
        let down = bits.golomb_at_most(4095)? + 1;
        sps.height_bits = height_start..bits.position();
        sps.is_interlaced = !bits.flag()?;
        sps.has_field_macroblocks = sps.is_interlaced && bits.flag()?;
        sps.macroblocks = (across, down << u32::from(sps.is_interlaced));
        sps.crop_position = bits.skip(1)?.position();
        if bits.flag()? {
            sps.read_crop(bits)?;
        }
        if bits.flag()? {
            // Old encoders cut this part short, and decoding does not depend on it.
            let _ = sps.read_usability(bits);
        }
        Ok((id, sps))
    }

    /// Rewrites a set's payload with no cropping and no usability information, and with
    /// `extra_rows` more rows of macroblocks, or of their pairs.
    #[cfg_attr(not(feature = "h264"), allow(dead_code))]
    pub(crate) fn rewrite(payload: &[u8], extra_rows: u32) -> Result<Vec<u8>> {
        let (_, sps) = Self::parse(payload)?;
        let copied = |range: Range<usize>| range.map(|bit| payload[bit / 8] >> (7 - bit % 8) & 1);
        let rows = (sps.macroblocks.1 >> u32::from(sps.is_interlaced)) + extra_rows;
        let golomb = (0..=2 * rows.ilog2()).rev().map(|bit| (rows >> bit & 1) as u8);
        let bits: Vec<u8> = copied(0..sps.height_bits.start)
            .chain(golomb)
            .chain(copied(sps.height_bits.end..sps.crop_position))
            .chain([0, 0, 1])
            .collect();
        let pack =
            |bits: &[u8]| bits.iter().zip((0..8).rev()).map(|(bit, place)| bit << place).sum();
        Ok(bits.chunks(8).map(pack).collect())
    }

    fn read_crop(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        let across = u32::from(matches!(self.chroma_format, 1 | 2));
        let down = u32::from(self.chroma_format == 1) + u32::from(self.is_interlaced);
        for (side, shift) in self.crop.iter_mut().zip([across, across, down, down]) {
            *side = bits.golomb_at_most(1 << 16)? << shift;
        }
        let [left, right, top, bottom] = self.crop;
        if left + right >= 16 * self.macroblocks.0 || top + bottom >= 16 * self.macroblocks.1 {
            return Err(out_of_range());
        }
        Ok(())
    }

    fn read_usability(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        self.color = read_color(bits)?;
        if bits.flag()? {
            bits.skip_golombs(2)?;
        }
        bits.skip_optional(65)?;
        let has_buffer_model = skip_buffer_model(bits)? | skip_buffer_model(bits)?;
        if bits.skip(u32::from(has_buffer_model) + 1)?.flag()? {
            self.reorder_depth = Some(bits.skip(1)?.skip_golombs(4)?.golomb()?);
        }
        Ok(())
    }

    /// The width and height that are shown. A container's size counts where it drops a part of
    /// the last macroblocks and the stream keeps the top left corner, as in FFmpeg.
    pub(crate) fn size(&self, container: (u32, u32)) -> (u32, u32) {
        let [left, right, top, bottom] = self.crop;
        let own = (16 * self.macroblocks.0 - left - right, 16 * self.macroblocks.1 - top - bottom);
        let trims = |side: u32, own: u32| side <= own && side.div_ceil(16) == own.div_ceil(16);
        let counts =
            (left, top) == (0, 0) && trims(container.0, own.0) && trims(container.1, own.1);
        if counts { container } else { own }
    }

    /// The most frames that are coded before some frame and shown after it (section E.2.1).
    pub(crate) fn reorder_depth(&self) -> u32 {
        const MAX_STORED_FRAMES: u32 = 16;
        match self.reorder_depth {
            _ if matches!(self.counting, Counting::DecodingOrder) => 0,
            Some(depth) => depth.min(MAX_STORED_FRAMES),
            None if self.is_baseline => 0,
            None => MAX_STORED_FRAMES,
        }
    }
}

impl Counting {
    fn parse(bits: &mut Bits<'_>) -> Result<Self> {
        Ok(match bits.golomb_at_most(2)? {
            0 => Self::LowBits(bits.golomb_at_most(12)? + 4),
            1 => Self::Cycle {
                is_exact: bits.flag()?,
                non_reference: bits.signed_golomb()?,
                to_bottom: bits.signed_golomb()?,
                steps: (0..bits.golomb_at_most(255)?)
                    .map(|_| bits.signed_golomb())
                    .collect::<Result<_>>()?,
            },
            _ => Self::DecodingOrder,
        })
    }
}

fn skip_scaling_lists(bits: &mut Bits<'_>, count: usize) -> Result<()> {
    for list in 0..count {
        if bits.flag()? {
            let mut scale = 8;
            for _ in 0..if list < 6 { 16 } else { 64 } {
                scale = (scale + bits.signed_golomb()?) % 256;
                if scale == 0 {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// Tells whether there was one.
fn skip_buffer_model(bits: &mut Bits<'_>) -> Result<bool> {
    if !bits.flag()? {
        return Ok(false);
    }
    let schedules = bits.golomb_at_most(31)? + 1;
    bits.skip(8)?;
    for _ in 0..schedules {
        bits.skip_golombs(2)?.skip(1)?;
    }
    bits.skip(20).map(|_| true)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pps {
    sps: u32,
    pub(crate) has_bottom_count: bool,
    pub(crate) references: [u32; 2],
    /// Whether P slices and B slices carry prediction weights.
    pub(crate) has_weights: [bool; 2],
    pub(crate) has_redundant_pictures: bool,
}

impl Pps {
    fn parse(bits: &mut Bits<'_>) -> Result<(u32, Self)> {
        let (id, sps) = (bits.golomb_at_most(255)?, bits.golomb_at_most(31)?);
        let has_bottom_count = bits.skip(1)?.flag()?;
        if bits.golomb_at_most(7)? > 0 {
            return Err(Error::unsupported("H.264 with slice groups; re-encode it"));
        }
        let references = [bits.golomb_at_most(31)? + 1, bits.golomb_at_most(31)? + 1];
        let has_weights = [bits.flag()?, bits.take(2)? == 1];
        let has_redundant_pictures = bits.skip_golombs(3)?.skip(2)?.flag()?;
        Ok((id, Self { sps, has_bottom_count, references, has_weights, has_redundant_pictures }))
    }
}

/// The parameter sets seen so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters {
    sequences: BTreeMap<u32, Arc<Sps>>,
    pictures: BTreeMap<u32, Pps>,
}

impl Parameters {
    /// Keeps `unit` if it is a parameter set, and tells whether it is.
    pub(crate) fn store(&mut self, unit: &[u8]) -> Result<bool> {
        match kind(unit) {
            SPS => {
                let (id, sps) = Sps::parse(&unescape(&unit[1..]))?;
                self.sequences.insert(id, Arc::new(sps));
            }
            PPS => {
                let (id, pps) = Pps::parse(&mut Bits::escaped(&unit[1..]))?;
                self.pictures.insert(id, pps);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(crate) fn sequences(&self) -> impl Iterator<Item = &Sps> {
        self.sequences.values().map(|sps| &**sps)
    }

    pub(crate) fn get(&self, picture_set: u32) -> Result<(Arc<Sps>, Pps)> {
        let pps = self.pictures.get(&picture_set);
        let both = pps.and_then(|pps| Some((self.sequences.get(&pps.sps)?.clone(), *pps)));
        both.ok_or_else(|| Error::damaged("a slice refers to a parameter set that is missing"))
    }
}
