//! Mono and stereo AAC-LC, arranged for wide vectors. Sections are those of ISO/IEC 14496-3.
//!
//! Each sum has one order and no fused step, so every instruction set gives the same bits.

mod bands;
mod bank;
mod channel;
mod codes;
mod layout;
mod shaping;
mod spectrum;
#[cfg(test)]
mod tests;
mod transform;

use self::bands::Bands;
use self::bank::{Bank, Overlap};
use self::channel::{Channel, INTENSITY, MAX_BANDS, NOISE, Noise, OPPOSED_INTENSITY};
use self::layout::Layout;
use super::element::{DATA, END, FILL, LOW_FREQUENCY, PAIR, SINGLE, end_of};
use crate::entropy::{PADDING, Reader};

const LINES: usize = 1024;
const SHORT_LINES: usize = 128;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Corrupt,
    NoChannels,
    /// Coupling, prediction or a program configuration.
    OtherTool,
}

#[inline(always)]
fn ensure(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Corrupt) }
}

pub(super) struct Decoder {
    bands: [Bands; 2],
    channels: Vec<Channel>,
    overlaps: [Overlap; 2],
    noise: Noise,
    padded: Vec<u8>,
}

impl Decoder {
    pub(super) fn new(rate: u32, is_stereo: bool) -> Self {
        Self {
            bands: bands::at(rate),
            channels: (0..=u8::from(is_stereo)).map(|_| Channel::EMPTY).collect(),
            overlaps: [Overlap::SILENT; 2],
            noise: Noise::START,
            padded: Vec::new(),
        }
    }

    /// Replaces `block` with the interleaved samples of a `raw_data_block`.
    #[allow(unsafe_code)]
    pub(super) fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<(), Fault> {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,bmi2")]
            fn with_avx2(
                decoder: &mut Decoder,
                packet: &[u8],
                block: &mut Vec<f32>,
            ) -> Result<(), Fault> {
                decoder.decode_packet(packet, block)
            }
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
                // SAFETY: the processor has the features that the function is compiled for.
                return unsafe { with_avx2(self, packet, block) };
            }
        }
        self.decode_packet(packet, block)
    }

    #[inline(always)]
    fn decode_packet(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<(), Fault> {
        let Self { bands, channels, overlaps, noise, padded } = self;
        padded.clear();
        padded.extend_from_slice(packet);
        padded.extend([0; PADDING]);
        let mut reader = Reader::at(padded, 0);
        let (mut layouts, mut found) = ([None; 2], 0);
        while reader.position() + 3 < 8 * packet.len() {
            match reader.take(3) as u32 {
                element @ (SINGLE | PAIR | LOW_FREQUENCY) => {
                    let count = 1 + usize::from(element == PAIR);
                    let channels = channels.get_mut(found..found + count).ok_or(Fault::Corrupt)?;
                    let _tag = reader.take(4);
                    let is_joint = element == PAIR && reader.take(1) == 1;
                    let joint = is_joint.then(|| Joint::read(&mut reader, *bands)).transpose()?;
                    let common = joint.as_ref().map(|joint| joint.layout);
                    for channel in &mut *channels {
                        layouts[found] = Some(channel.read(&mut reader, common, *bands, noise)?);
                        found += 1;
                    }
                    if let (Some(joint), [left, right]) = (joint, channels) {
                        joint.apply(left, right);
                    }
                }
                element @ (DATA | FILL) => reader = Reader::at(padded, end_of(element, reader)),
                END => break,
                _ => return Err(Fault::OtherTool),
            }
            ensure(!reader.has_overrun())?;
        }
        if found == 0 {
            return Err(Fault::NoChannels);
        }
        for ((channel, layout), overlap) in channels.iter_mut().zip(layouts).zip(overlaps) {
            let Some(layout) = layout else {
                (channel.lines, *overlap) = ([0.0; LINES], Overlap::SILENT);
                continue;
            };
            for filter in &channel.filters {
                filter.apply(&mut channel.lines);
            }
            Bank::shared().apply(&layout, overlap, &mut channel.lines);
        }
        block.resize(LINES * channels.len(), 0.0);
        if let [left, right] = &channels[..] {
            for ((pair, &left), &right) in
                block.as_chunks_mut().0.iter_mut().zip(&left.lines).zip(&right.lines)
            {
                *pair = [left, right];
            }
        } else {
            block.copy_from_slice(&channels[0].lines);
        }
        Ok(())
    }
}

/// The joint stereo of a pair with a common layout (section 4.6.8).
struct Joint {
    layout: Layout,
    /// For each band, whether it is coded as mid and side.
    mask: [bool; MAX_BANDS],
    /// Only a mask that is listed band by band also inverts intensity.
    is_listed: bool,
}

impl Joint {
    fn read(reader: &mut Reader<'_>, bands: [Bands; 2]) -> Result<Self, Fault> {
        let layout = Layout::read(reader, bands)?;
        let kind = reader.take(2);
        ensure(kind < 3)?;
        let (mut mask, is_listed) = ([kind == 2; MAX_BANDS], kind == 1);
        if is_listed {
            mask[..layout.groups * layout.coded].fill_with(|| reader.take(1) == 1);
        }
        Ok(Self { layout, mask, is_listed })
    }

    #[inline(always)]
    fn apply(&self, left: &mut Channel, right: &mut Channel) {
        let layout = &self.layout;
        for group in 0..layout.groups {
            for band in 0..layout.coded {
                let at = group * layout.coded + band;
                let (book, is_masked) = (right.books[at], self.mask[at]);
                for window in layout.windows(group) {
                    let lines = layout.lines(window, band..band + 1);
                    let pairs = left.lines[lines.clone()].iter_mut().zip(&mut right.lines[lines]);
                    if matches!(book, INTENSITY | OPPOSED_INTENSITY) {
                        let is_opposed =
                            (book == OPPOSED_INTENSITY) != (is_masked && self.is_listed);
                        let gain = if is_opposed { -right.gains[at] } else { right.gains[at] };
                        pairs.for_each(|(left, right)| *right = *left * gain);
                    } else if is_masked && book != NOISE && left.books[at] != NOISE {
                        pairs.for_each(|(mid, side)| (*mid, *side) = (*mid + *side, *mid - *side));
                    }
                }
            }
        }
    }
}
