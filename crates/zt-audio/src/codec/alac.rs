//! Apple Lossless.

use symphonia::core::codecs::audio::well_known::CODEC_ID_ALAC;
use symphonia::default::codecs::AlacDecoder;
use zt_core::{Error, Result};

use super::symphonia::Symphonia;
use crate::coder::{Coder, PacketDecoder};
use crate::stream::Spec;

const COOKIE_LEN: usize = 24;
const BOX_HEADER_LEN: usize = 12;

pub(super) struct Alac {
    spec: Spec,
    cookie: [u8; COOKIE_LEN],
    frame_size: u32,
}

impl Alac {
    pub(super) fn new(mut config: &[u8]) -> Result<Self> {
        for wrapper in [b"frma", b"alac"] {
            if config.get(4..8) == Some(wrapper) {
                config = config.get(BOX_HEADER_LEN..).unwrap_or_default();
            }
        }
        let malformed = || Error::damaged("the ALAC configuration is malformed");
        let cookie: [u8; COOKIE_LEN] = *config.first_chunk().ok_or_else(malformed)?;
        let word = |index: usize| u32::from_be_bytes(cookie.as_chunks().0[index]);
        let (frame_size, bits, channels, rate) = (word(0), cookie[5], cookie[9], word(5));
        if !matches!((frame_size, bits, channels), (1..=65_536, 16 | 20 | 24 | 32, 1..=8)) {
            return Err(malformed());
        }
        let spec = Spec {
            sample_format: Some(format!("int{bits}")),
            frame_size: Some(frame_size as usize),
            ..Spec::new("alac", rate, channels.into())?
        };
        Ok(Self { spec, cookie, frame_size })
    }
}

impl Coder for Alac {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    /// After 19 bits of an element, a flag says that a length of 32 bits follows three bits later.
    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        let head = packet
            .first_chunk::<7>()
            .map(|head| head.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        match head.filter(|head| head >> 36 & 1 == 1).map(|head| (head >> 1) as u32) {
            None => Ok(self.frame_size.into()),
            Some(len) if len <= self.frame_size => Ok(len.into()),
            Some(len) => Err(Error::damaged(format!("an ALAC packet claims {len} samples"))),
        }
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        let decoder = Symphonia::new(AlacDecoder::try_new, CODEC_ID_ALAC, &self.cookie)?;
        Ok(Box::new(InWavOrder { decoder, channels: self.spec.channels }))
    }
}

/// In 6.1 and 7.1 the surround pair is WAV's back pair, which Symphonia takes for the side pair.
struct InWavOrder {
    decoder: Symphonia<AlacDecoder>,
    channels: usize,
}

impl PacketDecoder for InWavOrder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        self.decoder.decode(packet, block)?;
        if self.channels > 6 {
            block.chunks_exact_mut(self.channels).for_each(|row| row[4..].rotate_right(2));
        }
        Ok(())
    }
}
