//! The codecs that only libavcodec decodes.

use zt_avcodec::{AudioDecoder, Parameters, Sound};
use zt_core::{Error, ErrorKind, Result};

use super::ac3;
use super::setup::Setup;
use crate::coder::{Coder, Counting, PacketDecoder, Packing};
use crate::index::Index;
use crate::stream::Spec;

/// Most of these codecs add noise from a generator that runs on from packet to packet, so every
/// read starts a new decoder this often, after enough packets for HE-AAC to repeat its SBR header.
const PERIOD_SECONDS: u64 = 60;
const LEAD_IN_SECONDS: u64 = 2;

/// Smaller blocks are those of a stream of single samples, which may be cut anywhere.
const MIN_BLOCK_LEN: u32 = 16;

/// How the codec `name` is packed, if not in frames that state their length.
pub(super) fn packing(name: &str, setup: &Setup) -> Packing {
    let has_blocks = ["adpcm", "gsm", "wma"].iter().any(|family| name.starts_with(family));
    match (name, setup.block_len) {
        ("gsm", _) => Packing::Blocks(33),
        ("gsm_ms", 0) => Packing::Blocks(65),
        (_, len @ MIN_BLOCK_LEN..) if has_blocks => Packing::Blocks(len),
        _ => Packing::Listed,
    }
}

/// The name by which people know the codec.
fn title(name: &str) -> String {
    match name {
        "ac3" => "AC-3".into(),
        "eac3" => "E-AC-3".into(),
        "gsm" | "gsm_ms" => "GSM 06.10".into(),
        "amr_nb" | "amr_wb" => "AMR".into(),
        _ if name.starts_with("wma") => "WMA".into(),
        _ => format!("the audio codec {name}"),
    }
}

pub(super) struct Libavcodec {
    spec: Spec,
    parameters: Parameters,
    packing: Packing,
}

impl Libavcodec {
    pub(super) fn new(name: &'static str, setup: &Setup, mut packing: Packing) -> Result<Self> {
        zt_avcodec::check_decoder(name, &title(name))?;
        let parameters = Parameters {
            extradata: setup.config.clone(),
            bits_per_sample: setup.bits,
            rate: setup.rate,
            channels: setup.channels as u32,
            block_align: if name == "gsm" { 33 } else { setup.block_len },
            bit_rate: setup.bit_rate,
            ..Parameters::new(name)
        };
        // Containers misstate the rate and channels of HE-AAC and AC-3, so the first packet decides.
        let first = setup.first_packet(packing);
        let spec = match first.map(|packet| probe(&parameters, packet)).transpose()?.flatten() {
            Some(sound) => {
                let is_regular = matches!(name, "aac" | "gsm" | "gsm_ms");
                if let Packing::Frames(framing) = &mut packing
                    && let Some(frame) = first.and_then(framing.parse)
                {
                    framing.upsampling = (sound.rate / frame.rate).max(1).into();
                }
                let frame_size = is_regular.then(|| sound.frames()).filter(|&len| len > 0);
                Spec { frame_size, ..Spec::new(name, sound.rate, sound.channels)? }
            }
            None => Spec::new(name, setup.rate, setup.channels)?,
        };
        Ok(Self { spec, parameters, packing })
    }
}

/// What `packet` decodes to first. Damage is left for a read to report.
fn probe(parameters: &Parameters, packet: &[u8]) -> Result<Option<Sound>> {
    let mut decoder = AudioDecoder::new(parameters)?;
    match decoder.send(packet).and_then(|()| decoder.receive()) {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(None),
        outcome => outcome,
    }
}

impl Coder for Libavcodec {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packing(&self) -> Packing {
        self.packing
    }

    fn counting(&self) -> Counting {
        match (self.packing, self.spec.frame_size) {
            (Packing::Frames(_), _) => Counting::Each,
            (_, Some(_)) => Counting::Regular,
            (_, None) => Counting::Decoding,
        }
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        let is_short = matches!(self.packing, Packing::Blocks(len) if packet.len() < len as usize);
        Ok(if is_short { 0 } else { self.spec.frame_size.unwrap_or(0) as u64 })
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        let (rate, channels) = (self.spec.rate, self.spec.channels);
        let (inner, is_ac3) =
            (AudioDecoder::new(&self.parameters)?, matches!(self.spec.codec, "ac3" | "eac3"));
        Ok(Box::new(Decoder { inner, rate, channels, is_ac3 }))
    }

    fn lead_in(&self, index: &Index, packet: usize) -> usize {
        let lead_in = u64::from(self.spec.rate) * LEAD_IN_SECONDS;
        match index.samples_of(packet).start.checked_sub(lead_in) {
            Some(position) => index.find(position).saturating_sub(1),
            None => 0,
        }
    }

    fn period(&self) -> Option<u64> {
        // The speech codecs define every value from the first packet on, and are quick to decode.
        let is_speech =
            ["adpcm", "amr", "gsm"].iter().any(|kind| self.spec.codec.starts_with(kind));
        Some(if is_speech {
            u64::MAX
        } else {
            u64::from(self.spec.rate.max(8000)) * PERIOD_SECONDS
        })
    }

    /// A packet of WMA holds the end of one frame and the start of another, so it has no one time.
    fn timing_slack(&self) -> u64 {
        if self.spec.codec.starts_with("wma") { u64::from(self.spec.rate) / 2 } else { 0 }
    }
}

struct Decoder {
    inner: AudioDecoder,
    rate: u32,
    channels: usize,
    is_ac3: bool,
}

impl PacketDecoder for Decoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        if self.is_ac3 {
            ac3::check(packet)?;
        }
        if packet.is_empty() {
            self.inner.drain()?
        } else {
            self.inner.send(packet)?
        }
        block.clear();
        while let Some(sound) = self.inner.receive()? {
            if sound.is_damaged {
                return Err(Error::damaged("a packet is corrupt"));
            }
            if (sound.rate, sound.channels) != (self.rate, self.channels) {
                return Err(Error::unsupported(format!(
                    "one array cannot hold audio that changes from {} channels at {} Hz to {} at {} Hz",
                    self.channels, self.rate, sound.channels, sound.rate
                )));
            }
            block.append(&mut sound.samples.into_f32());
        }
        Ok(())
    }
}
