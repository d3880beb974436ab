//! Vorbis I.

use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;
use symphonia::default::codecs::VorbisDecoder;
use zt_core::{Error, Result};

use super::symphonia::Symphonia;
use crate::index::{Coder, Index, PacketDecoder};
use crate::stream::Spec;

const IDENTIFICATION_LEN: usize = 30;

/// A block flag, a window type and a transform type of 16 bits each, and a mapping of 8.
const MODE_BITS: usize = 41;

pub(super) struct Vorbis {
    spec: Spec,
    /// The identification and setup headers, end to end.
    headers: Vec<u8>,
    /// The block size of each mode.
    block_sizes: Vec<u64>,
}

impl Vorbis {
    pub(super) fn new(config: &[u8]) -> Result<Self> {
        let malformed = || Error::damaged("the Vorbis headers are malformed");
        let (identification, setup) = unlace(config).ok_or_else(malformed)?;
        let [1, b'v', b'o', b'r', b'b', b'i', b's', 0, 0, 0, 0, channels, a, b, c, d, .., sizes, _] =
            *identification
        else {
            return Err(malformed());
        };
        if channels > 8 {
            return Err(Error::unsupported("Vorbis with more than 8 channels is not supported"));
        }
        let size = |is_long| 1 << if is_long { sizes >> 4 } else { sizes & 15 };
        Ok(Self {
            spec: Spec::new("vorbis", u32::from_le_bytes([a, b, c, d]), channels.into())?,
            headers: [identification, setup].concat(),
            block_sizes: block_flags(setup).ok_or_else(malformed)?.into_iter().map(size).collect(),
        })
    }
}

/// The first and last of three packets in Xiph lacing.
fn unlace(config: &[u8]) -> Option<(&[u8; IDENTIFICATION_LEN], &[u8])> {
    let rest = config.strip_prefix(&[2, IDENTIFICATION_LEN as u8])?;
    let full = rest.iter().position(|&byte| byte < 255)?;
    let comments_len = full * 255 + usize::from(rest[full]);
    let (identification, rest) = rest[full + 1..].split_first_chunk()?;
    Some((identification, rest.get(comments_len..)?))
}

/// Whether each mode has long blocks (section 4.2.4).
///
/// The modes close the setup header and are mostly zeros, so they are read from its end, which
/// spares parsing the codebooks. Decoding checks every length that follows from them.
fn block_flags(setup: &[u8]) -> Option<Vec<bool>> {
    let bit = |at: usize| usize::from(setup[at / 8] >> (at % 8) & 1);
    let field = |start: usize, len: usize| (0..len).map(|at| bit(start + at) << at).sum::<usize>();
    let framing = (0..setup.len() * 8).rfind(|&at| bit(at) == 1)?;
    let starts =
        (1..=64).map_while(|count| framing.checked_sub(count * MODE_BITS + 6)).map(|at| at + 6);
    let plausible = starts
        .take_while(|&at| field(at + 1, 16) + field(at + 17, 16) == 0 && field(at + 33, 8) < 64);
    let (first, _) =
        plausible.zip(0..).filter(|&(at, others)| field(at - 6, 6) == others).last()?;
    Some((first..framing).step_by(MODE_BITS).map(|at| bit(at) == 1).collect())
}

impl Coder for Vorbis {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    /// A packet completes the samples from the middle of the block before to the middle of its own.
    fn packet_len(&self, packet: &[u8], previous_size: &mut u64) -> Result<u64> {
        let mask = self.block_sizes.len().next_power_of_two() - 1;
        let mode =
            packet.first().filter(|&byte| byte & 1 == 0).map(|byte| usize::from(byte >> 1) & mask);
        let size = mode.and_then(|mode| self.block_sizes.get(mode));
        let size = *size.ok_or_else(|| Error::damaged("a packet is not Vorbis audio"))?;
        Ok(match std::mem::replace(previous_size, size) {
            0 => 0,
            previous => (previous + size) / 4,
        })
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(Symphonia::new(VorbisDecoder::try_new, CODEC_ID_VORBIS, &self.headers)?))
    }

    fn lead_in(&self, _index: &Index, packet: usize) -> usize {
        packet.saturating_sub(1)
    }
}
