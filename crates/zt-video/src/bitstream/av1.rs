//! The one thing that is read from AV1: which frames no other depends on. Sections are those of
//! its specification.
//!
//! All that a frame leaves behind is kept in the slots that it refreshes (section 7.20). Encoders
//! usually refresh none with every second frame.

use zt_core::Result;
use zt_core::codec::Fields;

use super::bits::{Bits, out_of_range};

/// Types of unit (section 6.2.2).
const SEQUENCE_HEADER: u8 = 1;
const TEMPORAL_DELIMITER: u8 = 2;
const FRAME_HEADER: u8 = 3;
const FRAME: u8 = 6;

const INTER_FRAME: u32 = 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Av1 {
    /// `None` while no frame may be left out.
    sequence: Option<Sequence>,
}

impl Av1 {
    /// How many bytes at the start of a packet later ones depend on, if that is not all of them.
    /// Whatever does not parse is left for the decoder to judge.
    pub(super) fn shared_len(&mut self, packet: &[u8]) -> Option<usize> {
        self.parse(packet).inspect_err(|_| self.sequence = None).ok()?
    }

    /// A packet holds any hidden frames, and then the one that is shown (section 7.5).
    fn parse(&mut self, packet: &[u8]) -> Result<Option<usize>> {
        let (mut fields, mut shared_len, mut is_bare) = (Fields(packet), None, true);
        while !fields.0.is_empty() {
            let start = packet.len() - fields.0.len();
            let (kind, payload) = unit(&mut fields)?;
            match kind {
                TEMPORAL_DELIMITER => continue,
                SEQUENCE_HEADER => (self.sequence, shared_len) = (Sequence::parse(payload)?, None),
                FRAME_HEADER | FRAME => {
                    let is_disposable = match self.sequence {
                        Some(sequence) => sequence.is_disposable(payload)?,
                        None => false,
                    };
                    shared_len = is_disposable.then_some(if is_bare { 0 } else { start });
                }
                _ => {}
            }
            is_bare = false;
        }
        Ok(shared_len)
    }
}

/// The type and the payload of the next unit (section 5.3).
fn unit<'a>(fields: &mut Fields<'a>) -> Result<(u8, &'a [u8])> {
    let header = fields.u8()?;
    let (kind, has_extension, has_len) = (header >> 3 & 15, header & 4 != 0, header & 2 != 0);
    fields.skip(has_extension.into())?;
    if !has_len {
        return Ok((kind, std::mem::take(&mut fields.0)));
    }
    let mut len = 0;
    for shift in [0, 7, 14, 21] {
        let byte = fields.u8()?;
        len |= usize::from(byte & 127) << shift;
        if byte < 128 {
            return Ok((kind, fields.take(len)?));
        }
    }
    Err(out_of_range())
}

/// What it takes to read a frame's header as far as the slots.
#[derive(Clone, Copy, Debug)]
struct Sequence {
    /// Whether frames may use the tools for screen content; `None` if each one says so itself.
    has_screen_tools: Option<bool>,
    /// Whether such frames say if their motion is by whole pixels.
    states_integer_motion: bool,
    order_hint_bits: u32,
}

impl Sequence {
    /// Section 5.5.1. Gives `None` for a still picture, and for layers, a decoder model and frame
    /// numbers, with which a decoder may miss a frame that it does not need.
    fn parse(payload: &[u8]) -> Result<Option<Self>> {
        let bits = &mut Bits::new(payload);
        if bits.skip(3)?.take(2)? != 0 {
            return Ok(None);
        }
        if bits.flag()? {
            // The clock, and the ticks of a picture if they are always the same.
            if bits.skip(64)?.flag()? {
                bits.golomb()?;
            }
            if bits.flag()? {
                return Ok(None);
            }
        }
        let has_display_delay = bits.flag()?;
        // One operating point, which has no layers.
        if bits.take(5 + 12)? != 0 {
            return Ok(None);
        }
        let has_tier = bits.take(5)? > 7;
        bits.skip(has_tier.into())?;
        if has_display_delay {
            bits.skip_optional(4)?;
        }
        let size_bits = bits.take(4)? + bits.take(4)? + 2;
        let has_frame_numbers = bits.skip(size_bits)?.flag()?;
        if has_frame_numbers {
            return Ok(None);
        }
        // Seven coding tools come before order hints, and two more with them.
        let has_order_hints = bits.skip(7)?.flag()?;
        bits.skip(if has_order_hints { 2 } else { 0 })?;
        let has_screen_tools = choice(bits)?;
        let states_integer_motion = has_screen_tools != Some(false) && choice(bits)?.is_none();
        let order_hint_bits = if has_order_hints { bits.take(3)? + 1 } else { 0 };
        Ok(Some(Self { has_screen_tools, states_integer_motion, order_hint_bits }))
    }

    /// Whether a frame is predicted, is shown at once, and refreshes no slot (section 5.9.2).
    fn is_disposable(self, header: &[u8]) -> Result<bool> {
        let bits = &mut Bits::new(header);
        let repeats_earlier = bits.flag()?;
        if repeats_earlier || bits.take(2)? != INTER_FRAME || !bits.flag()? {
            return Ok(false);
        }
        // An error-resilient frame may empty slots that it does not refresh.
        if bits.flag()? {
            return Ok(false);
        }
        bits.skip(1)?; // disable_cdf_update
        let has_screen_tools = self.has_screen_tools.map_or_else(|| bits.flag(), Ok)?;
        bits.skip((has_screen_tools && self.states_integer_motion).into())?;
        // frame_size_override_flag, order_hint and primary_ref_frame.
        Ok(bits.skip(1 + self.order_hint_bits + 3)?.take(8)? == 0)
    }
}

/// A setting of the whole sequence, or `None` if it is left to each frame.
fn choice(bits: &mut Bits<'_>) -> Result<Option<bool>> {
    if bits.flag()? { Ok(None) } else { bits.flag().map(Some) }
}
