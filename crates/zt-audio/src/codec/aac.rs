//! AAC (ISO/IEC 14496-3). Symphonia decodes mono and stereo AAC-LC in every build, and libavcodec
//! the variants that it would get wrong.

use std::sync::Arc;

use symphonia::core::codecs::audio::well_known::CODEC_ID_AAC;
use symphonia::default::codecs::AacDecoder;
use zt_core::codec::Bits;
use zt_core::{Error, ErrorKind, Result, Source};

use super::aac_config::{Config, LOW_COMPLEXITY};
use super::adts;
use super::libavcodec::Libavcodec;
use super::setup::Setup;
use super::symphonia::Symphonia;
use crate::ahead::ReadAhead;
use crate::coder::{Coder, Counting, PacketDecoder, Packing};
use crate::index::Index;
use crate::stream::Spec;

const FRAME_SIZE: u64 = 1024;

/// The generator for noise substitution runs on from packet to packet, and only a decode of all
/// of them could find its state. The standard leaves its values open, so it may start afresh.
/// Within the first period it gives the same noise as FFmpeg's.
const PERIOD_SECONDS: u64 = 60;

/// Syntactic elements, table 4.85.
const FILL: u32 = 6;
const END: u32 = 7;

const INSPECTED_PACKETS: usize = 8;

/// A packet has at most 6144 bits a channel, and then perhaps some fill.
const MAX_INSPECTED_LEN: usize = 4 << 10;

pub(super) fn configure(setup: &Setup) -> Result<Arc<dyn Coder>> {
    // No raw packet starts with twelve ones, which would end it at once.
    let frame = (adts::FRAMING.parse)(&setup.head);
    let packing = frame.map_or(Packing::Listed, |_| Packing::Frames(adts::FRAMING));
    let mut setup = setup.clone();
    let config = match frame {
        Some(frame) if frame.samples > FRAME_SIZE => {
            return Err(Error::unsupported("ADTS with several blocks to a frame is not supported"));
        }
        Some(frame) => {
            (setup.rate, setup.channels) = (frame.rate, frame.channels);
            setup.config.clear();
            adts::config(&frame)
        }
        None if setup.config.is_empty() => {
            let config = Config::plain(LOW_COMPLEXITY, setup.rate, setup.channels.min(7) as u32);
            setup.config = config.to_bytes();
            config
        }
        None => Config::parse(&setup.config)?,
    };
    let variant = match config.variant() {
        Some(variant) => variant,
        None => {
            let aac = Aac::new(config, packing)?;
            match setup.first_packet(packing).map(|packet| aac.variant_in(packet)).transpose()? {
                Some(Some(variant)) => variant.to_owned(),
                _ => return Ok(Arc::new(aac)),
            }
        }
    };
    zt_avcodec::check_decoder("aac", &variant)?;
    Ok(Arc::new(Libavcodec::new("aac", &setup, packing)?))
}

struct Aac {
    spec: Spec,
    config: Vec<u8>,
    packing: Packing,
}

impl Aac {
    fn new(config: Config, packing: Packing) -> Result<Self> {
        let spec = Spec::new("aac", config.rate, config.layout as usize)?;
        let spec = Spec { frame_size: Some(FRAME_SIZE as usize), ..spec };
        Ok(Self { spec, config: config.to_bytes(), packing })
    }

    fn raw_decoder(&self) -> Result<Symphonia<AacDecoder>> {
        Symphonia::new(AacDecoder::try_new, CODEC_ID_AAC, &self.config)
    }

    /// What `packet` holds that the configuration does not announce and the decoder cannot follow.
    fn variant_in(&self, packet: &[u8]) -> Result<Option<&'static str>> {
        let raw = without_header(packet, self.packing);
        if self.has_sbr(&raw[..raw.len().min(MAX_INSPECTED_LEN)])? {
            return Ok(Some("HE-AAC"));
        }
        let error = self.raw_decoder()?.decode(raw, &mut Vec::new()).err();
        let is_beyond = error.is_some_and(|error| error.kind() == ErrorKind::Unsupported);
        Ok(is_beyond.then_some("AAC with tools beyond the usual ones"))
    }

    /// Whether `packet` carries spectral band replication, which the decoder would pass over.
    ///
    /// It lies in a fill element after the channels. Their end is known only to the decoder, so
    /// each place from which fill elements lead to the packet's end is tried as that.
    fn has_sbr(&self, packet: &[u8]) -> Result<bool> {
        for position in 0..packet.len() * 8 {
            let (whole, spare_bits) = (position / 8, position % 8);
            if !is_sbr_tail(*Bits::new(&packet[whole..]).skip(spare_bits as u32)?).unwrap_or(false)
            {
                continue;
            }
            let kept = u16::from(packet[whole]) << 8 & !(u16::MAX >> spare_bits);
            let ending = (kept | (END as u16) << (13 - spare_bits)).to_be_bytes();
            let channels = [&packet[..whole], &ending[..(spare_bits + 3).div_ceil(8)]].concat();
            if self.raw_decoder()?.decode(&channels, &mut Vec::new()).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn without_header(packet: &[u8], packing: Packing) -> &[u8] {
    match packing {
        Packing::Frames(_) => packet.get(adts::header_len(packet)..).unwrap_or_default(),
        _ => packet,
    }
}

/// Whether the rest of a packet is fill elements (table 4.11), the first with SBR data.
fn is_sbr_tail(mut bits: Bits<'_>) -> Result<bool> {
    let mut is_first = true;
    loop {
        match bits.take(3)? {
            FILL => {}
            END => return Ok(!is_first && bits.remaining() < 8),
            _ => return Ok(false),
        }
        let len = match bits.take(4)? {
            15 => 14 + bits.take(8)?,
            len => len,
        };
        let mut payload = bits;
        if is_first && (len == 0 || !matches!(payload.take(4)?, 13 | 14)) {
            return Ok(false);
        }
        bits.skip(len * 8)?;
        is_first = false;
    }
}

impl Coder for Aac {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packing(&self) -> Packing {
        self.packing
    }

    fn counting(&self) -> Counting {
        Counting::Regular
    }

    fn packet_len(&self, _packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(FRAME_SIZE)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(Decoder { raw: self.raw_decoder()?, packing: self.packing }))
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
            let len = (range.end - range.start).min(MAX_INSPECTED_LEN as u64);
            let bytes = without_header(ahead.up_to(range.start, len)?, self.packing);
            with_sbr += usize::from(self.has_sbr(bytes)?);
            // FAAC signs the packet that holds its delay, and its muxers write no edit list.
            if packet == 0 && bytes.windows(8).any(|text| text == b"libfaac ") {
                delay = FRAME_SIZE;
            }
        }
        if with_sbr * 2 > inspected {
            zt_avcodec::check_decoder("aac", "HE-AAC")?;
            return Err(Error::unsupported(
                "HE-AAC that neither its header nor its first packet announces is not supported",
            ));
        }
        Ok(delay)
    }
}

struct Decoder {
    raw: Symphonia<AacDecoder>,
    packing: Packing,
}

impl PacketDecoder for Decoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let raw = without_header(packet, self.packing);
        // Symphonia would give the samples of the packet before once more.
        if raw.first().is_none_or(|&byte| u32::from(byte >> 5) == END) {
            return Err(Error::damaged("an AAC packet holds no channels"));
        }
        // A tool that the first packet does without is, in a later one, what garbled bits look like.
        self.raw.decode(raw, block).map_err(|error| match error.kind() {
            ErrorKind::Unsupported => Error::damaged("an AAC packet is garbled"),
            _ => error,
        })
    }
}
