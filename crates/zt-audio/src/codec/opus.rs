//! Opus (RFC 6716), as RFC 7845 configures it.

use zt_core::{Error, Result};

use super::libopus::{Decoder, Layout, RATE};
use super::vorbis::wav_order;
use crate::coder::{Coder, PacketDecoder};
use crate::index::Index;
use crate::stream::Spec;

/// A new decoder's predictors and filters approach those of one that has been running, but need
/// never equal them. RFC 7845, section 4.6, finds 80 ms enough to hear no difference; this much
/// leaves none beyond rounding in CELT, and some 0.0004 in the speech modes.
const LEAD_IN: u64 = RATE as u64;
const PERIOD: u64 = 20 * RATE as u64;

/// 120 ms, the limit of RFC 6716, section 3.2.5.
const LONGEST_PACKET: u64 = 5760;

pub(super) struct Opus {
    spec: Spec,
    layout: Layout,
    pre_skip: u16,
    gain: f32,
}

impl Opus {
    pub(super) fn new(config: &[u8]) -> Result<Self> {
        let malformed = || Error::damaged("the Opus header is malformed");
        // A dOps box has the same fields without the signature, and big-endian.
        let (fields, number): (_, fn([u8; 2]) -> u16) = match config.strip_prefix(b"OpusHead") {
            Some(fields) => (fields, u16::from_le_bytes),
            None => (config, u16::from_be_bytes),
        };
        let [0..16, channels, s0, s1, _, _, _, _, g0, g1, family, ref table @ ..] = *fields else {
            return Err(malformed());
        };
        let spec = Spec::new("opus", RATE, channels.into())?;
        let layout = match (family, table) {
            (0, _) if channels <= 2 => {
                Layout { streams: 1, coupled: channels - 1, mapping: (0..channels).collect() }
            }
            (1 | 2 | 255, &[streams, coupled, ref mapping @ ..])
                if mapping.len() >= spec.channels =>
            {
                let mapping = match family {
                    1 => wav_order(spec.channels).iter().map(|&channel| mapping[channel]).collect(),
                    _ => mapping[..spec.channels].to_vec(),
                };
                Layout { streams, coupled, mapping }
            }
            (0..=2 | 255, _) => return Err(malformed()),
            _ => {
                return Err(Error::unsupported(format!(
                    "Opus channel mapping family {family} is not supported"
                )));
            }
        };
        let decibels = f32::from(number([g0, g1]).cast_signed()) / 256.0;
        Ok(Self { spec, layout, pre_skip: number([s0, s1]), gain: 10_f32.powf(decibels / 20.0) })
    }
}

/// From the table of contents (RFC 6716, section 3.1).
fn packet_len(packet: &[u8]) -> Result<u64> {
    let len = packet.split_first().and_then(|(&contents, rest)| {
        let configuration = usize::from(contents >> 3);
        let frame_len = match configuration {
            0..12 => [480, 960, 1920, 2880][configuration % 4],
            12..16 => [480, 960][configuration % 2],
            _ => [120, 240, 480, 960][configuration % 4],
        };
        let frames = match contents & 3 {
            0 => 1,
            1 | 2 => 2,
            _ => rest.first()? & 63,
        };
        Some(frame_len * u64::from(frames))
    });
    len.filter(|len| (1..=LONGEST_PACKET).contains(len))
        .ok_or_else(|| Error::damaged("an Opus packet has an impossible duration"))
}

impl Coder for Opus {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        packet_len(packet)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        let decoder = Decoder::new(&self.layout)?;
        Ok(Box::new(OpusDecoder { decoder, channels: self.spec.channels, gain: self.gain }))
    }

    fn lead_in(&self, index: &Index, packet: usize) -> usize {
        index.find(index.samples_of(packet).start.saturating_sub(LEAD_IN))
    }

    fn period(&self) -> Option<u64> {
        Some(PERIOD)
    }

    fn delay(&self) -> u64 {
        self.pre_skip.into()
    }
}

struct OpusDecoder {
    decoder: Decoder,
    channels: usize,
    gain: f32,
}

impl PacketDecoder for OpusDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        block.resize(packet_len(packet)? as usize * self.channels, 0.0);
        let len = self.decoder.decode(packet, block)?;
        block.truncate(len * self.channels);
        if self.gain != 1.0 {
            block.iter_mut().for_each(|value| *value *= self.gain);
        }
        Ok(())
    }
}
