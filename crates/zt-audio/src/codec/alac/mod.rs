//! Apple Lossless.

mod channel;
mod packet;

use zt_core::{Error, Result};

use self::channel::Tuning;
use self::packet::{Config, Decoder};
use crate::coder::{Coder, PacketDecoder};
use crate::stream::Spec;

const COOKIE_LEN: usize = 24;
const BOX_HEADER_LEN: usize = 12;

pub(super) struct Alac {
    spec: Spec,
    config: Config,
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
        let [history_weight, first_history, max_suffix_bits] =
            [6, 7, 8].map(|at| cookie[at].into());
        if !matches!((frame_size, bits, channels), (1..=65_536, 16 | 20 | 24 | 32, 1..=8)) {
            return Err(malformed());
        }
        let spec = Spec {
            sample_format: Some(format!("int{bits}")),
            frame_size: Some(frame_size as usize),
            ..Spec::new("alac", rate, channels.into())?
        };
        let tuning = Tuning { history_weight, first_history, max_suffix_bits };
        let config = Config { frame_size, bits: bits.into(), channels: channels.into(), tuning };
        Ok(Self { spec, config })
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
            None => Ok(self.config.frame_size.into()),
            Some(len) if len <= self.config.frame_size => Ok(len.into()),
            Some(len) => Err(Error::damaged(format!("an ALAC packet claims {len} samples"))),
        }
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(Decoder::new(self.config)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_of_plain_samples_need_not_configure_the_codes() {
        let cookie = [1, 0x10_0000, 0x1_0000, 0, 0, 8000].map(u32::to_be_bytes).concat();
        // A single channel, the flag for plain samples, a sample of -16,384, and the end.
        let packet = (1_u64 << 41 | 0xc000 << 25 | 7 << 22).to_be_bytes();
        let mut block = Vec::new();
        Alac::new(&cookie).unwrap().decoder().unwrap().decode(&packet, &mut block).unwrap();
        assert_eq!(block, [-0.5]);
    }
}
