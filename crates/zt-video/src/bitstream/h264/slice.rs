//! Slice headers (section 7.3.3).

use std::sync::Arc;

use zt_core::Result;

use super::parameters::{Counting, Parameters, Pps, Sps};
use super::unit;
use crate::bitstream::bits::Bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Structure {
    Frame,
    TopField,
    BottomField,
}

#[derive(Clone, Debug)]
pub(crate) struct Slice {
    pub(crate) sps: Arc<Sps>,
    pub(crate) first_macroblock: u32,
    /// How many lists of reference pictures it predicts from: 0, 1 or 2 for I, P or B.
    pub(crate) lists: usize,
    /// Whether it is an SP or SI slice.
    #[cfg_attr(not(feature = "h264"), allow(dead_code))]
    pub(crate) is_switching: bool,
    pub(crate) is_idr: bool,
    pub(crate) is_reference: bool,
    pub(crate) is_redundant: bool,
    pub(crate) frame_number: u32,
    pub(crate) structure: Structure,
    pub(super) count_low_bits: u32,
    /// Corrections to the order count of the top field, and of the bottom from the top.
    pub(super) count_deltas: [i64; 2],
    /// Whether numbering starts again after this picture: memory management operation 5.
    pub(super) resets: bool,
}

impl Slice {
    pub(crate) fn parse(unit: &[u8], parameters: &Parameters) -> Result<Self> {
        let bits = &mut Bits::escaped(&unit[1..]);
        let (first_macroblock, kind) = (bits.golomb()?, bits.golomb_at_most(9)? as usize % 5);
        let (sps, pps) = parameters.get(bits.golomb()?)?;
        bits.skip(if sps.has_separate_planes { 2 } else { 0 })?;
        let frame_number = bits.take(sps.frame_number_bits)?;
        let structure = if sps.is_interlaced && bits.flag()? {
            if bits.flag()? { Structure::BottomField } else { Structure::TopField }
        } else {
            Structure::Frame
        };
        let mut slice = Self {
            sps,
            first_macroblock,
            lists: [1, 2, 0, 1, 0][kind],
            is_switching: kind > 2,
            is_idr: unit::kind(unit) == unit::IDR_SLICE,
            is_reference: unit[0] >> 5 != 0,
            is_redundant: false,
            frame_number,
            structure,
            count_low_bits: 0,
            count_deltas: [0; 2],
            resets: false,
        };
        slice.read_count(bits.skip_golombs(slice.is_idr.into())?, &pps)?;
        slice.is_redundant = pps.has_redundant_pictures && bits.golomb()? > 0;
        if slice.is_reference && !slice.is_idr {
            slice.skip_prediction(bits, &pps)?;
            slice.resets = marking_resets(bits)?;
        }
        Ok(slice)
    }

    fn read_count(&mut self, bits: &mut Bits<'_>, pps: &Pps) -> Result<()> {
        match self.sps.counting {
            Counting::LowBits(count) => self.count_low_bits = bits.take(count)?,
            Counting::Cycle { is_exact: false, .. } => {
                self.count_deltas[0] = bits.signed_golomb()?
            }
            _ => return Ok(()),
        }
        if pps.has_bottom_count && self.structure == Structure::Frame {
            self.count_deltas[1] = bits.signed_golomb()?;
        }
        Ok(())
    }

    /// Skips the lengths, the changes and the weights of the reference lists.
    fn skip_prediction(&self, bits: &mut Bits<'_>, pps: &Pps) -> Result<()> {
        if self.lists == 0 {
            return Ok(());
        }
        let mut lens = pps.references;
        let lens = &mut lens[..self.lists];
        if bits.skip((self.lists == 2).into())?.flag()? {
            for len in &mut *lens {
                *len = bits.golomb_at_most(31)? + 1;
            }
        }
        for _ in 0..self.lists {
            if bits.flag()? {
                while bits.golomb_at_most(3)? != 3 {
                    bits.golomb()?;
                }
            }
        }
        if pps.has_weights[self.lists - 1] {
            let has_chroma = self.sps.chroma_format != 0 && !self.sps.has_separate_planes;
            bits.skip_golombs(1 + u32::from(has_chroma))?;
            for _ in 0..lens.iter().sum() {
                if bits.flag()? {
                    bits.skip_golombs(2)?;
                }
                if has_chroma && bits.flag()? {
                    bits.skip_golombs(4)?;
                }
            }
        }
        Ok(())
    }

    /// Whether this is the second field of the frame that `first` began.
    pub(crate) fn completes(&self, first: &Self) -> bool {
        self.structure != Structure::Frame
            && self.structure != first.structure
            && (self.frame_number == first.frame_number || first.resets)
    }
}

fn marking_resets(bits: &mut Bits<'_>) -> Result<bool> {
    const OPERANDS: [u32; 7] = [0, 1, 1, 2, 1, 0, 1];
    let mut resets = false;
    if bits.flag()? {
        while let operation @ 1.. = bits.golomb_at_most(6)? {
            bits.skip_golombs(OPERANDS[operation as usize])?;
            resets |= operation == 5;
        }
    }
    Ok(resets)
}
