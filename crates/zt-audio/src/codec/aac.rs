//! AAC-LC (ISO/IEC 14496-3), and the refusal of the variants that an LC decoder gets wrong.

use symphonia::core::codecs::audio::well_known::CODEC_ID_AAC;
use symphonia::default::codecs::AacDecoder;
use zt_core::{Error, Result, Source};

use super::symphonia::Symphonia;
use crate::ahead::ReadAhead;
use crate::index::{Coder, Index, PacketDecoder};
use crate::stream::Spec;

const FRAME_SIZE: u64 = 1024;

/// The generator for noise substitution runs on from packet to packet, and only a decode of all
/// of them could find its state. The standard leaves its values open, so it may start afresh.
/// Within the first period it gives the same noise as FFmpeg's.
const PERIOD_SECONDS: u64 = 60;

/// Table 1.18.
const RATES: [u32; 13] =
    [96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350];
const EXPLICIT_RATE: u32 = 15;

/// Audio object types, table 1.17.
const LOW_COMPLEXITY: u32 = 2;
const SBR: u32 = 5;
const PARAMETRIC_STEREO: u32 = 29;

/// Syntactic elements, table 4.85.
const FILL: u32 = 6;
const END: u32 = 7;

const INSPECTED_PACKETS: usize = 8;

/// A packet has at most 6144 bits a channel, and then perhaps some fill.
const LONGEST_INSPECTED: u64 = 4 << 10;

#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn read(&mut self, len: usize) -> Option<u32> {
        let positions = self.position..self.position + len;
        self.position += len;
        positions.into_iter().try_fold(0, |value, at| {
            Some(value << 1 | u32::from(self.bytes.get(at / 8)? >> (7 - at % 8) & 1))
        })
    }
}

/// The fields of an AudioSpecificConfig (section 1.6.2.1) that matter here.
struct Config {
    object_type: u32,
    rate: u32,
    layout: u32,
    has_short_frames: bool,
    has_sbr: bool,
}

impl Config {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut bits = Bits { bytes, position: 0 };
        let object_type = match bits.read(5)? {
            31 => 32 + bits.read(6)?,
            object_type => object_type,
        };
        let rate = match bits.read(4)? {
            EXPLICIT_RATE => bits.read(24)?,
            index => *RATES.get(index as usize)?,
        };
        let layout = bits.read(4)?;
        let has_short_frames = bits.read(1)? == 1;
        let extends_to_sbr = bits.read(2) == Some(0)
            && (bits.read(11), bits.read(5), bits.read(1)) == (Some(0x2b7), Some(SBR), Some(1));
        let has_sbr = matches!(object_type, SBR | PARAMETRIC_STEREO)
            || (object_type == LOW_COMPLEXITY && extends_to_sbr);
        Some(Self { object_type, rate, layout, has_short_frames, has_sbr })
    }
}

fn refuse(variant: impl std::fmt::Display) -> Error {
    Error::unsupported(format!(
        "{variant} is not supported, only mono and stereo AAC-LC; convert the file to FLAC first"
    ))
}

pub(super) struct Aac {
    spec: Spec,
    config: Vec<u8>,
}

impl Aac {
    pub(super) fn new(config: &[u8], rate: u32, channels: usize) -> Result<Self> {
        let config = if config.is_empty() { plain_config(rate, channels) } else { config.to_vec() };
        let parsed = Config::parse(&config);
        match parsed.ok_or_else(|| Error::damaged("the AAC configuration is malformed"))? {
            Config { has_sbr: true, .. } => Err(refuse("HE-AAC")),
            Config { object_type, .. } if object_type != LOW_COMPLEXITY => {
                Err(refuse(format_args!("MPEG-4 audio object type {object_type}")))
            }
            Config { has_short_frames: true, .. } => Err(refuse("AAC with frames of 960 samples")),
            Config { layout: 0, .. } => Err(refuse("AAC with a program configuration")),
            Config { layout: 3.., .. } => Err(refuse("AAC with more than two channels")),
            Config { rate, layout, .. } => {
                let spec = Spec::new("aac", rate, layout as usize)?;
                Ok(Self { spec: Spec { frame_size: Some(FRAME_SIZE as usize), ..spec }, config })
            }
        }
    }

    /// Whether `packet` carries spectral band replication, which the decoder would pass over.
    ///
    /// It lies in a fill element after the channels. Their end is known only to the decoder, so
    /// each place from which fill elements lead to the packet's end is tried as that.
    fn has_sbr(&self, packet: &[u8]) -> Result<bool> {
        for position in 0..packet.len() * 8 {
            if is_sbr_tail(Bits { bytes: packet, position }) != Some(true) {
                continue;
            }
            let (whole, spare_bits) = (position / 8, position % 8);
            let kept = u16::from(packet[whole]) << 8 & !(u16::MAX >> spare_bits);
            let ending = (kept | (END as u16) << (13 - spare_bits)).to_be_bytes();
            let channels = [&packet[..whole], &ending[..(spare_bits + 3).div_ceil(8)]].concat();
            if self.decoder()?.decode(&channels, &mut Vec::new()).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the rest of a packet is fill elements (table 4.11), the first with SBR data.
fn is_sbr_tail(mut bits: Bits<'_>) -> Option<bool> {
    let mut is_first = true;
    loop {
        match bits.read(3)? {
            FILL => {}
            END => return Some(!is_first && bits.position.div_ceil(8) == bits.bytes.len()),
            _ => return Some(false),
        }
        let len = match bits.read(4)? {
            15 => 14 + bits.read(8)?,
            len => len,
        };
        let mut payload = bits;
        if is_first && (len == 0 || !matches!(payload.read(4)?, 13 | 14)) {
            return Some(false);
        }
        bits.position += len as usize * 8;
        is_first = false;
    }
}

fn plain_config(rate: u32, channels: usize) -> Vec<u8> {
    let fields = u64::from(LOW_COMPLEXITY << 4 | EXPLICIT_RATE) << 24 | u64::from(rate & 0xff_ffff);
    ((fields << 4 | channels.min(7) as u64) << 3).to_be_bytes()[3..].to_vec()
}

impl Coder for Aac {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packet_len(&self, _packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(FRAME_SIZE)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(Symphonia::new(AacDecoder::try_new, CODEC_ID_AAC, &self.config)?))
    }

    fn lead_in(&self, _index: &Index, packet: usize) -> usize {
        packet.saturating_sub(1)
    }

    fn period(&self) -> Option<u64> {
        Some(u64::from(self.spec.rate.max(8000)) * PERIOD_SECONDS)
    }

    fn inspect(&self, data: &Source, index: &Index) -> Result<u64> {
        let mut ahead = ReadAhead::new(data);
        let inspected = index.packets().min(INSPECTED_PACKETS);
        let (mut with_sbr, mut delay) = (0, 0);
        for packet in 0..inspected {
            let range = index.bytes_of(packet);
            let bytes =
                ahead.up_to(range.start, (range.end - range.start).min(LONGEST_INSPECTED))?;
            with_sbr += usize::from(self.has_sbr(bytes)?);
            // FAAC signs the packet that holds its delay, and its muxers write no edit list.
            if packet == 0 && bytes.windows(8).any(|text| text == b"libfaac ") {
                delay = FRAME_SIZE;
            }
        }
        if with_sbr * 2 > inspected { Err(refuse("HE-AAC")) } else { Ok(delay) }
    }
}
