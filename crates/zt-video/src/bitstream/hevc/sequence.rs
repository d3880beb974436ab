//! Sequence parameter sets (section 7.3.2.2).

use zt_core::Result;

use crate::bitstream::bits::{Bits, out_of_range};
use crate::bitstream::nal::read_color;
use crate::color::ColorTags;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sps {
    pub(super) top_sub_layer: u32,
    pub(super) has_separate_planes: bool,
    pub(super) size: (u32, u32),
    pub(super) depth: u32,
    pub(super) count_bits: u32,
    pub(super) reorder_depth: u32,
    pub(super) color: ColorTags,
}

impl Sps {
    /// Returns the set's ID too.
    pub(super) fn parse(bits: &mut Bits<'_>) -> Result<(u32, Self)> {
        let top_sub_layer = bits.skip(4)?.take(3)?;
        skip_profiles(bits.skip(1)?, top_sub_layer)?;
        let (id, chroma_format) = (bits.golomb_at_most(15)?, bits.golomb_at_most(3)?);
        let has_separate_planes = chroma_format == 3 && bits.flag()?;
        let (mut width, mut height) = (bits.golomb()?, bits.golomb()?);
        if bits.flag()? {
            let shifts = [matches!(chroma_format, 1 | 2), chroma_format == 1];
            for (side, shift) in [&mut width, &mut height].into_iter().zip(shifts) {
                let crop = bits.golomb_at_most(1 << 16)? + bits.golomb_at_most(1 << 16)?;
                *side = side.checked_sub(crop << u32::from(shift)).ok_or_else(out_of_range)?;
            }
        }
        let depth = bits.golomb_at_most(8)? + 8;
        let count_bits = bits.skip_golombs(1)?.golomb_at_most(12)? + 4;
        let lower_layers = if bits.flag()? { top_sub_layer } else { 0 };
        let reorder_depth = bits.skip_golombs(3 * lower_layers + 1)?.golomb()?.min(16);
        // Only attributes need this part; the decoder reads it for itself.
        let color = find_color(bits, count_bits).unwrap_or_default();
        let size = (width, height);
        Ok((
            id,
            Self {
                top_sub_layer,
                has_separate_planes,
                size,
                depth,
                count_bits,
                reorder_depth,
                color,
            },
        ))
    }
}

/// Skips the profile, tier and level of every sub-layer (section 7.3.3).
fn skip_profiles(bits: &mut Bits<'_>, top_sub_layer: u32) -> Result<()> {
    bits.skip(96)?;
    let mut len = if top_sub_layer > 0 { 2 * (8 - top_sub_layer) } else { 0 };
    for _ in 0..top_sub_layer {
        len += 88 * bits.take(1)? + 8 * bits.take(1)?;
    }
    bits.skip(len).map(drop)
}

/// Passes over the coding tools to the usability information.
fn find_color(bits: &mut Bits<'_>, count_bits: u32) -> Result<ColorTags> {
    if bits.skip_golombs(7)?.flag()? && bits.flag()? {
        skip_scaling_lists(bits)?;
    }
    if bits.skip(2)?.flag()? {
        bits.skip(8)?.skip_golombs(2)?.skip(1)?;
    }
    skip_reference_sets(bits)?;
    if bits.flag()? {
        let long_terms = bits.golomb_at_most(32)?;
        bits.skip(long_terms * (count_bits + 1))?;
    }
    if bits.skip(2)?.flag()? { read_color(bits) } else { Ok(ColorTags::default()) }
}

/// Section 7.3.4.
fn skip_scaling_lists(bits: &mut Bits<'_>) -> Result<()> {
    // The longer lists have a DC coefficient too.
    for (lists, len) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
        for _ in 0..lists {
            let is_explicit = bits.flag()?;
            bits.skip_golombs(if is_explicit { len } else { 1 })?;
        }
    }
    Ok(())
}

/// Section 7.3.7. A set may be coded against the one before, with a flag or two for each of that
/// one's pictures and for the picture itself.
fn skip_reference_sets(bits: &mut Bits<'_>) -> Result<()> {
    let mut pictures = 0;
    for set in 0..bits.golomb_at_most(64)? {
        if set > 0 && bits.flag()? {
            bits.skip(1)?.golomb()?;
            let candidates = std::mem::take(&mut pictures) + 1;
            for _ in 0..candidates {
                pictures += u32::from(bits.flag()? || bits.flag()?);
            }
        } else {
            pictures = bits.golomb_at_most(16)? + bits.golomb_at_most(16)?;
            for _ in 0..pictures {
                bits.skip_golombs(1)?.skip(1)?;
            }
        }
    }
    Ok(())
}
