//! Vorbis I.
//!
//! Symphonia decodes mono and stereo. It undoes channel coupling in the wrong order (section
//! 4.3.5), which garbles 5.1, so the slower lewton takes whatever has several steps of it.

use std::sync::Arc;

use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;
use symphonia::default::codecs::VorbisDecoder;
use zt_core::{Error, Result};

use super::lewton::{Headers, LewtonDecoder};
use super::symphonia::Symphonia;
use super::vorbis_setup::Setup;
use crate::coder::{Coder, PacketDecoder};
use crate::index::Index;
use crate::stream::Spec;

const IDENTIFICATION_LEN: usize = 30;

/// The Vorbis channel (section 4.3.9) that goes to each place of WAV's order.
pub(crate) fn wav_order(channels: usize) -> Vec<usize> {
    match channels {
        3 => vec![0, 2, 1],
        5 => vec![0, 2, 1, 3, 4],
        6 => vec![0, 2, 1, 5, 3, 4],
        7 => vec![0, 2, 1, 6, 5, 3, 4],
        8 => vec![0, 2, 1, 7, 5, 6, 3, 4],
        _ => (0..channels).collect(),
    }
}

pub(super) struct Vorbis {
    spec: Spec,
    setup: Arc<Setup>,
    backend: Backend,
}

enum Backend {
    /// The identification and setup headers, end to end.
    Symphonia(Vec<u8>),
    Lewton(Arc<Headers>),
}

impl Vorbis {
    pub(super) fn new(config: &[u8]) -> Result<Self> {
        let malformed = || Error::damaged("the Vorbis headers are malformed");
        let (identification, setup_header) = unlace(config).ok_or_else(malformed)?;
        let setup = Setup::parse(identification, setup_header).ok_or_else(malformed)?;
        let backend = if setup.channels <= 2 && setup.coupling_steps <= 1 && !setup.has_old_floor {
            Backend::Symphonia([identification, setup_header].concat())
        } else {
            let headers = Headers::parse(identification, setup_header).ok_or_else(malformed)?;
            Backend::Lewton(Arc::new(headers))
        };
        let spec = Spec::new("vorbis", setup.rate, setup.channels)?;
        Ok(Self { spec, setup: Arc::new(setup), backend })
    }
}

/// The first and last of the identification, comment and setup headers in Xiph lacing.
fn unlace(config: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = config.strip_prefix(&[2, IDENTIFICATION_LEN as u8])?;
    let full = rest.iter().position(|&byte| byte < 255)?;
    let comments_len = full * 255 + usize::from(rest[full]);
    let (identification, rest) = rest[full + 1..].split_at_checked(IDENTIFICATION_LEN)?;
    Some((identification, rest.get(comments_len..)?))
}

impl Coder for Vorbis {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    /// A packet completes the samples from the middle of the block before to the middle of its own.
    fn packet_len(&self, packet: &[u8], previous_size: &mut u64) -> Result<u64> {
        let size = self.setup.block_size(packet)? as u64;
        Ok(match std::mem::replace(previous_size, size) {
            0 => 0,
            previous => (previous + size) / 4,
        })
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(match &self.backend {
            Backend::Symphonia(headers) => {
                Box::new(Symphonia::new(VorbisDecoder::try_new, CODEC_ID_VORBIS, headers)?)
            }
            Backend::Lewton(headers) => {
                let order = wav_order(self.spec.channels);
                Box::new(LewtonDecoder::new(headers.clone(), self.setup.clone(), order))
            }
        })
    }

    fn counted_ahead(&self) -> u64 {
        self.setup.short_block as u64 / 2
    }

    /// Muxers put a packet at the start, the middle or the end of the overlap with the one before.
    fn timing_slack(&self) -> u64 {
        self.setup.long_block as u64 / 2
    }

    fn lead_in(&self, _index: &Index, packet: usize) -> usize {
        packet.saturating_sub(1)
    }
}
