//! Vorbis I.
//!
//! The decoder is lewton. Symphonia's undoes channel coupling in the wrong order (section 4.3.5),
//! which garbles 5.1.

use std::sync::Arc;

use lewton::audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use symphonia::core::io::{BitReaderRtl, ReadBitsRtl};
use zt_core::{Error, Result};

use crate::index::{Coder, Index, PacketDecoder};
use crate::stream::Spec;

const IDENTIFICATION_LEN: usize = 30;

/// A few bytes can describe codebooks of terabytes. Those of real encoders are far below this.
const MAX_CODEBOOK_VALUES: u64 = 1 << 23;

/// The Vorbis channel (section 4.3.9) that goes to each place of WAV's order.
pub(super) fn wav_order(channels: usize) -> Vec<usize> {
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
    headers: Arc<Headers>,
}

struct Headers {
    identification: IdentHeader,
    setup: SetupHeader,
}

impl Vorbis {
    pub(super) fn new(config: &[u8]) -> Result<Self> {
        let headers = Headers::parse(config)
            .ok_or_else(|| Error::damaged("the Vorbis headers are malformed"))?;
        let IdentHeader { audio_sample_rate, audio_channels, .. } = headers.identification;
        Ok(Self {
            spec: Spec::new("vorbis", audio_sample_rate, audio_channels.into())?,
            headers: Arc::new(headers),
        })
    }
}

impl Headers {
    /// From the identification, comment and setup headers in Xiph lacing.
    fn parse(config: &[u8]) -> Option<Self> {
        let rest = config.strip_prefix(&[2, IDENTIFICATION_LEN as u8])?;
        let full = rest.iter().position(|&byte| byte < 255)?;
        let comments_len = full * 255 + usize::from(rest[full]);
        let (identification, rest) = rest[full + 1..].split_at_checked(IDENTIFICATION_LEN)?;
        let setup = rest.get(comments_len..)?;
        check_codebooks(setup.strip_prefix(b"\x05vorbis")?)?;
        let identification = read_header_ident(identification).ok()?;
        let sizes = (identification.blocksize_0, identification.blocksize_1);
        let setup = read_header_setup(setup, identification.audio_channels, sizes).ok()?;
        Some(Self { identification, setup })
    }

    fn block_size(&self, packet: &[u8]) -> Result<usize> {
        let (short, long) =
            (1 << self.identification.blocksize_0, 1 << self.identification.blocksize_1);
        match get_decoded_sample_count(&self.identification, &self.setup, packet) {
            Ok(len) => Ok(if len > short / 2 { long } else { short }),
            Err(_) => Err(Error::damaged("a packet is not Vorbis audio")),
        }
    }

    /// Each channel from the start of the block's left slope to the start of its right one.
    fn decode(&self, packet: &[u8], overlap: &mut PreviousWindowRight) -> Result<Vec<Vec<f32>>> {
        read_audio_packet_generic(&self.identification, &self.setup, packet, overlap)
            .map_err(|_| Error::damaged("a Vorbis packet is invalid"))
    }
}

/// Walks the codebooks (section 3.2.1) to bound what the decoder allocates for them.
fn check_codebooks(setup: &[u8]) -> Option<()> {
    let mut bits = BitReaderRtl::new(setup);
    let mut read = |len: u32| bits.read_bits_leq32(len).ok();
    let mut total = 0;
    for _ in 0..=read(8)? {
        let (_sync, dimensions, entries) = (read(24)?, read(16)?, read(24)?);
        total += u64::from(dimensions) * u64::from(entries);
        if dimensions == 0 || total > MAX_CODEBOOK_VALUES {
            return None;
        }
        if read(1)? == 1 {
            let (mut length, mut left) = (read(5)?, entries);
            while left > 0 {
                left = left.checked_sub(read(left.ilog2() + 1)?).filter(|_| length < 32)?;
                length += 1;
            }
        } else {
            let is_sparse = read(1)? == 1;
            for _ in 0..entries {
                if !is_sparse || read(1)? == 1 {
                    read(5)?;
                }
            }
        }
        let fits = |base: &u32| base.checked_pow(dimensions).is_some_and(|power| power <= entries);
        let values = match read(4)? {
            0 => continue,
            1 => (1..).take_while(fits).last()?,
            _ => entries * dimensions,
        };
        let (_minimum, _delta, width, _is_sequence) =
            (read(32)?, read(32)?, read(4)? + 1, read(1)?);
        (0..values).try_for_each(|_| read(width).map(drop))?;
    }
    Some(())
}

impl Coder for Vorbis {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    /// A packet completes the samples from the middle of the block before to the middle of its own.
    fn packet_len(&self, packet: &[u8], previous_size: &mut u64) -> Result<u64> {
        let size = self.headers.block_size(packet)? as u64;
        Ok(match std::mem::replace(previous_size, size) {
            0 => 0,
            previous => (previous + size) / 4,
        })
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(VorbisDecoder {
            headers: self.headers.clone(),
            order: wav_order(self.spec.channels),
            overlap: PreviousWindowRight::new(),
            previous: None,
        }))
    }

    fn counted_ahead(&self) -> u64 {
        (1 << self.headers.identification.blocksize_0) / 2
    }

    fn lead_in(&self, _index: &Index, packet: usize) -> usize {
        packet.saturating_sub(1)
    }
}

struct VorbisDecoder {
    headers: Arc<Headers>,
    order: Vec<usize>,
    overlap: PreviousWindowRight,
    /// The size of the block before, and its samples. Where a short block follows a long one,
    /// those past the long one's middle belong to the later packet.
    previous: Option<(usize, Vec<Vec<f32>>)>,
}

impl PacketDecoder for VorbisDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let size = self.headers.block_size(packet)?;
        let planes = self.headers.decode(packet, &mut self.overlap)?;
        let Some((previous_size, previous)) = self.previous.take() else {
            // lewton gives nothing for a first packet, but does if the packet follows itself. That
            // spoils only its left slope, and fails only where no samples lie past its middle.
            let mut overlap = PreviousWindowRight::new();
            self.headers.decode(packet, &mut overlap)?;
            let again = self.headers.decode(packet, &mut overlap);
            self.previous = Some((size, again.unwrap_or(planes)));
            block.clear();
            return Ok(());
        };
        let (len, carried) = ((previous_size + size) / 4, previous_size.saturating_sub(size) / 4);
        let channels = self.order.len();
        block.resize(len * channels, 0.0);
        for (place, &channel) in self.order.iter().enumerate() {
            let tail = previous[channel]
                .len()
                .checked_sub(carried)
                .map(|start| &previous[channel][start..]);
            let (tail, head) = tail
                .zip(planes[channel].get(..len - carried))
                .ok_or_else(|| Error::damaged("a Vorbis window does not fit its neighbour"))?;
            for (row, &value) in block.chunks_exact_mut(channels).zip(tail.iter().chain(head)) {
                row[place] = value;
            }
        }
        self.previous = Some((size, planes));
        Ok(())
    }
}
