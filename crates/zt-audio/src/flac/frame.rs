//! Decodes single frames.

use rusty_flac::DecodeError;
use zt_core::{Error, Result};

use super::header::Header;
use super::metadata::StreamInfo;
use super::sample::Sample;
use super::wide;
use crate::coder::{Coder, PacketDecoder};
use crate::stream::Spec;

pub(super) struct FrameDecoder {
    info: StreamInfo,
    inner: rusty_flac::FrameDecoder,
}

impl FrameDecoder {
    pub(super) fn new(info: StreamInfo) -> Result<Self> {
        let inner = rusty_flac::FrameDecoder::new(rusty_flac::StreamInfo {
            min_block_size: info.block_sizes[0].into(),
            max_block_size: info.block_sizes[1].into(),
            min_frame_size: 0,
            max_frame_size: 0,
            sample_rate: info.rate,
            channels: info.channels as u32,
            bits_per_sample: info.bits,
            total_samples: 0,
            md5: [0; 16],
        });
        Ok(Self { info, inner: inner.map_err(Error::damaged)? })
    }

    /// Replaces `block` with the frame that `bytes` start with. Returns its length in bytes, or
    /// `None` if they end before it does.
    pub(super) fn decode<S: Sample>(
        &mut self,
        header: &Header,
        bytes: &[u8],
        block: &mut Vec<S>,
    ) -> Result<Option<usize>> {
        if !header.agrees_with(&self.info) {
            return Err(Error::damaged(
                "a frame differs from STREAMINFO in rate, channels or bits",
            ));
        }
        block.clear();
        let decoded = if self.info.bits == 32 {
            wide::decode(header, self.info.channels, bytes, block)
        } else {
            self.inner.decode_frame_interleaved(bytes, block).map(|(_, len)| len)
        };
        match decoded {
            Ok(len) => Ok(Some(len)),
            Err(DecodeError::Truncated) => Ok(None),
            Err(DecodeError::BadFrameCrc) => Err(Error::damaged("a frame fails its checksum")),
            Err(error) => Err(Error::damaged(format!("a frame is malformed ({error})"))),
        }
    }
}

fn packet_header(packet: &[u8]) -> Result<Header> {
    Header::parse(packet).ok_or_else(|| Error::damaged("a packet is not a FLAC frame"))
}

impl PacketDecoder for FrameDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        match self.decode(&packet_header(packet)?, packet, block)? {
            Some(len) if Header::parse(&packet[len..]).is_none() => Ok(()),
            _ => Err(Error::damaged("a packet does not hold exactly one FLAC frame")),
        }
    }
}

/// FLAC in a container, with one frame in each packet.
pub(crate) struct FlacCoder {
    info: StreamInfo,
    spec: Spec,
}

impl FlacCoder {
    pub(crate) fn new(config: &[u8]) -> Result<Self> {
        let info = StreamInfo::from_config(config)?;
        Ok(Self { info, spec: info.spec()? })
    }
}

impl Coder for FlacCoder {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(packet_header(packet)?.block_size as u64)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(FrameDecoder::new(self.info)?))
    }
}
