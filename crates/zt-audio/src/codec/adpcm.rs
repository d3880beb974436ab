//! The common ADPCM codecs of four bits: IMA's in WAV and in QuickTime, and Microsoft's.
//!
//! Symphonia's decoders multiply where the IMA recommendation shifts and adds, and so drift from
//! the encoder's own prediction within a block. These give exactly libsndfile's values for WAV,
//! and FFmpeg's for QuickTime.

use zt_core::codec::Fields;
use zt_core::{Error, Result};

use super::setup::Setup;
use crate::coder::{Coder, Counting, PacketDecoder, Packing};
use crate::stream::Spec;

/// From the IMA's Recommended Practices for Enhancing Digital Audio Compatibility.
const IMA_STEPS: [i32; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66,
    73, 80, 88, 97, 107, 118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449,
    494, 544, 598, 658, 724, 796, 876, 963, 1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272,
    2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484, 7132, 7845, 8630, 9493,
    10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
];
const IMA_STEP_CHANGES: [isize; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

/// Microsoft's, in 256ths: the predictors that every file starts its list with, and the factor
/// by which each code changes the step.
const MS_PREDICTORS: [[i64; 2]; 7] =
    [[256, 0], [512, -256], [0, 0], [192, 64], [240, 0], [460, -208], [392, -232]];
const MS_ADAPTATION: [i64; 16] =
    [230, 230, 230, 230, 307, 409, 512, 614, 768, 614, 512, 409, 307, 230, 230, 230];

/// Each channel's part of a QuickTime block: two bytes of header and 64 codes.
const QUICKTIME_LEN: usize = 34;
const QUICKTIME_SAMPLES: usize = 64;

#[derive(Clone)]
enum Kind {
    Ima,
    /// With each channel's state at the end of the block before.
    QuickTime(Vec<Ima>),
    Microsoft(Vec<[i64; 2]>),
}

#[derive(Clone)]
pub(super) struct Adpcm {
    spec: Spec,
    kind: Kind,
    block_len: u32,
}

impl Adpcm {
    /// `None` if `name` is another codec, or a variant that is left to libavcodec.
    pub(super) fn new(name: &'static str, setup: &Setup) -> Result<Option<Self>> {
        let Setup { rate, channels, block_len, bits, .. } = *setup;
        let (kind, block_len) = match name {
            "adpcm_ima_wav" if matches!(bits, 0 | 4) => (Kind::Ima, block_len),
            "adpcm_ima_qt" => (
                Kind::QuickTime(vec![Ima::default(); channels.min(u16::MAX.into())]),
                QUICKTIME_LEN.saturating_mul(channels) as u32,
            ),
            "adpcm_ms" if channels <= 2 => (Kind::Microsoft(predictors(&setup.config)), block_len),
            _ => return Ok(None),
        };
        let mut adpcm = Self { spec: Spec::new(name, rate, channels)?, kind, block_len };
        let frame_size = adpcm.samples_in(block_len as usize);
        if frame_size == 0 || block_len > 1 << 22 {
            return Err(Error::damaged(format!("ADPCM cannot have blocks of {block_len} bytes")));
        }
        adpcm.spec.frame_size = Some(frame_size);
        Ok(Some(adpcm))
    }

    /// The samples that a block of `len` bytes holds for every channel.
    fn samples_in(&self, len: usize) -> usize {
        let channels = self.spec.channels;
        match self.kind {
            Kind::Ima if channels == 1 => len.checked_sub(4).map_or(0, |codes| 1 + codes * 2),
            Kind::Ima => (len / (4 * channels)).checked_sub(1).map_or(0, |words| 1 + words * 8),
            Kind::QuickTime(_) => len / (QUICKTIME_LEN * channels) * QUICKTIME_SAMPLES,
            Kind::Microsoft(_) => {
                len.checked_sub(7 * channels).map_or(0, |codes| 2 + codes * 2 / channels)
            }
        }
    }
}

/// The list that follows the samples in a block and the number of predictors.
fn predictors(config: &[u8]) -> Vec<[i64; 2]> {
    let number = |low, high| i16::from_le_bytes([low, high]).into();
    match config.get(4..).unwrap_or_default().as_chunks().0 {
        pairs if pairs.len() < MS_PREDICTORS.len() => MS_PREDICTORS.to_vec(),
        pairs => pairs.iter().map(|&[a, b, c, d]| [number(a, b), number(c, d)]).collect(),
    }
}

impl Coder for Adpcm {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packing(&self) -> Packing {
        Packing::Blocks(self.block_len)
    }

    fn counting(&self) -> Counting {
        Counting::Regular
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(self.samples_in(packet.len()) as u64)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(self.clone()))
    }

    /// A QuickTime block depends on all those before it.
    fn period(&self) -> Option<u64> {
        matches!(self.kind, Kind::QuickTime(_)).then_some(u64::MAX)
    }
}

impl PacketDecoder for Adpcm {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let channels = self.spec.channels;
        block.resize(self.samples_in(packet.len()) * channels, 0.0);
        for channel in 0..channels.min(block.len()) {
            let slots = block[channel..].iter_mut().step_by(channels);
            match &mut self.kind {
                Kind::Ima => {
                    // The channels take turns with four bytes, of which the first four are a header.
                    let mut words = packet.chunks(4).skip(channel).step_by(channels);
                    let [low, high, step] = Fields(words.next().unwrap_or_default()).array()?;
                    let first = i16::from_le_bytes([low, high]);
                    let mut state = Ima::new(first, step)?;
                    fill(slots, std::iter::once(first).chain(state.expand(words.flatten())));
                }
                Kind::QuickTime(states) => {
                    let mut part = Fields(&packet[channel * QUICKTIME_LEN..][..QUICKTIME_LEN]);
                    // Nine bits of the sample before the block, and seven of the step.
                    let header = part.u16()?;
                    let (before, step) = ((header & 0xff80).cast_signed(), (header & 0x7f) as u8);
                    let (stated, state) = (Ima::new(before, step)?, &mut states[channel]);
                    // The block before tells the other seven bits, unless the stream was spliced here.
                    if stated.step_index != state.step_index
                        || stated.sample.abs_diff(state.sample) > 0x7f
                    {
                        *state = stated;
                    }
                    fill(slots, state.expand(part.0.iter()));
                }
                Kind::Microsoft(predictors) => {
                    fill(slots, microsoft(packet, channel, channels, predictors)?);
                }
            }
        }
        Ok(())
    }
}

fn fill<'a>(slots: impl Iterator<Item = &'a mut f32>, samples: impl Iterator<Item = i16>) {
    for (slot, sample) in slots.zip(samples) {
        *slot = f32::from(sample) / 32_768.0;
    }
}

/// The state of one channel.
#[derive(Clone, Copy, Default)]
struct Ima {
    sample: i16,
    step_index: usize,
}

impl Ima {
    fn new(sample: i16, step_index: u8) -> Result<Self> {
        if usize::from(step_index) >= IMA_STEPS.len() {
            return Err(Error::damaged("an ADPCM block starts with an impossible step"));
        }
        Ok(Self { sample, step_index: step_index.into() })
    }

    /// The samples that follow. Each byte holds two codes, the earlier in its low bits.
    fn expand<'a>(&mut self, bytes: impl Iterator<Item = &'a u8>) -> impl Iterator<Item = i16> {
        bytes.flat_map(|byte| [byte & 15, byte >> 4]).map(|code| {
            let step = IMA_STEPS[self.step_index];
            let part = |bit: u8| i32::from(code >> bit & 1) * (step >> (2 - bit));
            let size = (step >> 3) + part(0) + part(1) + part(2);
            let change = if code & 8 == 0 { size } else { -size };
            self.sample = (i32::from(self.sample) + change).clamp(-32_768, 32_767) as i16;
            let next =
                self.step_index.saturating_add_signed(IMA_STEP_CHANGES[usize::from(code & 7)]);
            self.step_index = next.min(IMA_STEPS.len() - 1);
            self.sample
        })
    }
}

/// One channel of a block. Its header has each channel's predictor, then their steps, their
/// second samples and their first. The codes that follow are interleaved, high bits first.
fn microsoft(
    block: &[u8],
    channel: usize,
    channels: usize,
    predictors: &[[i64; 2]],
) -> Result<impl Iterator<Item = i16>> {
    let (header, bytes) = block.split_at(7 * channels);
    let &[last_weight, earlier_weight] = predictors
        .get(usize::from(header[channel]))
        .ok_or_else(|| Error::damaged("an ADPCM block names a predictor that is not listed"))?;
    let words = header[channels..].as_chunks().0;
    let [step, mut last, mut earlier] =
        [0, 1, 2].map(|field| i16::from_le_bytes(words[field * channels + channel]));
    let mut step = i64::from(step);
    let codes = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let start = [earlier, last];
    Ok(start.into_iter().chain(codes.skip(channel).step_by(channels).map(move |code| {
        let predicted = (i64::from(last) * last_weight + i64::from(earlier) * earlier_weight) >> 8;
        let change = i64::from((code << 4).cast_signed() >> 4) * step;
        (earlier, last) = (last, (predicted + change).clamp(-32_768, 32_767) as i16);
        step = ((MS_ADAPTATION[usize::from(code)] * step) >> 8).clamp(16, i32::MAX.into());
        last
    })))
}
