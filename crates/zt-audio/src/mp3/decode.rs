//! Decodes frames.

use nanomp3_core::{DecodeError, Decoder, MAX_SAMPLES_PER_FRAME};
use zt_core::{Error, Result};

use super::header::Header;
use crate::index::{Coder, Index, PacketDecoder};
use crate::stream::Spec;

/// The frames that fill the overlap of the transform, and then the filter bank.
const FILTER_FRAMES: usize = 2;

/// How far back a layer III frame's data may start.
const RESERVOIR_BYTES: u64 = 511;

/// The most of a frame that is not such data: the header, a CRC and side information.
const OVERHEAD_BYTES: u64 = 38;

pub(crate) struct Mpeg {
    spec: Spec,
}

impl Mpeg {
    pub(crate) fn new(first_frame: &[u8], rate: u32, channels: usize) -> Result<Self> {
        match Header::parse(first_frame) {
            Some(header) => Self::of(&header),
            None => Ok(Self { spec: Spec::new("mp3", rate, channels)? }),
        }
    }

    pub(super) fn of(header: &Header) -> Result<Self> {
        let codec = ["mp1", "mp2", "mp3"][usize::from(header.layer) - 1];
        let spec = Spec::new(codec, header.rate, header.channels)?;
        Ok(Self { spec: Spec { frame_size: Some(header.samples as usize), ..spec } })
    }
}

fn frame_header(frame: &[u8]) -> Result<Header> {
    Header::parse(frame).ok_or_else(|| Error::damaged("a frame header is damaged"))
}

impl Coder for Mpeg {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(frame_header(packet)?.samples)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(FrameDecoder { decoder: Decoder::new(), has_reservoir: false }))
    }

    fn lead_in(&self, index: &Index, packet: usize) -> usize {
        let (mut first, mut reservoir) = (packet.saturating_sub(FILTER_FRAMES), 0);
        while first > 0 && reservoir < RESERVOIR_BYTES {
            first -= 1;
            let bytes = index.bytes_of(first);
            reservoir += (bytes.end - bytes.start).saturating_sub(OVERHEAD_BYTES).max(1);
        }
        first
    }
}

struct FrameDecoder {
    decoder: Decoder,
    has_reservoir: bool,
}

impl PacketDecoder for FrameDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let header = frame_header(packet)?;
        block.resize(MAX_SAMPLES_PER_FRAME, 0.0);
        let (_, outcome) = self.decoder.decode(packet, block);
        block.truncate(header.samples as usize * header.channels);
        match outcome {
            Ok(_) => self.has_reservoir = true,
            // A stream may be entered at any frame. It is silent until the reservoir has filled.
            Err(DecodeError::ReservoirUnavailable(_)) if !self.has_reservoir => block.fill(0.0),
            Err(_) => return Err(Error::damaged("a frame is corrupt")),
        }
        Ok(())
    }
}
