//! Decodes frames.

use nanomp3_core::MAX_SAMPLES_PER_FRAME;
use zt_core::{Error, Result, Source};

use super::header::{self, FRAMING, Header};
use super::layer3::{self, Fault, RESERVOIR_BYTES};
use crate::coder::{Coder, PacketDecoder, Packing};
use crate::frames::Framing;
use crate::index::Index;
use crate::stream::Spec;

/// The frames that fill the overlap of the transform, and then the filter bank.
const FILTER_FRAMES: usize = 2;

/// The most of a frame that is not for the reservoir: the header, a CRC and side information.
const OVERHEAD_BYTES: u64 = 38;

pub(crate) struct Mpeg {
    spec: Spec,
    /// Whether each frame's channels are averaged, so that mono and stereo frames may alternate.
    mixes: bool,
}

impl Mpeg {
    /// The first frame in `head` outranks `rate` and `channels`.
    pub(crate) fn new(head: &[u8], rate: u32, channels: usize, mixes: bool) -> Result<Self> {
        let is_run = |&start: &usize| FRAMING.run_at(&head[start..]).is_some();
        let start = (0..head.len()).find(is_run).unwrap_or(0);
        match Header::parse(head).or_else(|| Header::parse(&head[start..])) {
            Some(header) => Self::of(&header, mixes),
            None => {
                Ok(Self { spec: Spec::new("mp3", rate, if mixes { 1 } else { channels })?, mixes })
            }
        }
    }

    pub(super) fn of(header: &Header, mixes: bool) -> Result<Self> {
        let codec = ["mp1", "mp2", "mp3"][usize::from(header.layer) - 1];
        let spec = Spec::new(codec, header.rate, if mixes { 1 } else { header.channels })?;
        Ok(Self { spec: Spec { frame_size: Some(header.samples as usize), ..spec }, mixes })
    }

    pub(super) fn framing(&self) -> Framing {
        Framing { mixes: self.mixes, ..FRAMING }
    }
}

fn frame_header(frame: &[u8]) -> Result<Header> {
    Header::parse(frame).ok_or_else(|| Error::damaged("a frame header is damaged"))
}

impl Coder for Mpeg {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn packing(&self) -> Packing {
        Packing::Frames(self.framing())
    }

    fn packet_len(&self, packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok(frame_header(packet)?.samples)
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        Ok(Box::new(FrameDecoder { mixes: self.mixes, ..FrameDecoder::default() }))
    }

    fn lead_in(&self, index: &Index, packet: usize) -> usize {
        let (mut first, mut reservoir) = (packet.saturating_sub(FILTER_FRAMES), 0);
        while first > 0 && reservoir < RESERVOIR_BYTES as u64 {
            first -= 1;
            let bytes = index.bytes_of(first);
            reservoir += (bytes.end - bytes.start).saturating_sub(OVERHEAD_BYTES).max(1);
        }
        first
    }

    fn inspect(&self, data: &Source, index: &Index) -> Result<u64> {
        if index.packets() > 0 {
            let Header { rate, channels, .. } = frame_header(&data.bytes(0, header::LEN)?)?;
            if rate != self.spec.rate || (channels != self.spec.channels && !self.mixes) {
                return Err(Error::unsupported(format!(
                    "the frames have {channels} channels at {rate} Hz, unlike the track's header; remux the file"
                )));
            }
        }
        Ok(0)
    }
}

/// Each decoder is made when a frame first needs it.
#[derive(Default)]
struct FrameDecoder {
    layer3: Option<Box<layer3::Decoder>>,
    lower_layers: Option<Box<nanomp3_core::Decoder>>,
    mixes: bool,
    has_reservoir: bool,
    unmixed: Vec<f32>,
}

impl PacketDecoder for FrameDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let header = frame_header(packet)?;
        let mixes = self.mixes && header.channels == 2;
        let frame = if mixes { &mut self.unmixed } else { &mut *block };
        let len = header.samples as usize * header.channels;
        let outcome = if header.layer == 3 {
            frame.resize(len, 0.0);
            let decoder = self.layer3.get_or_insert_with(|| Box::new(layer3::Decoder::new()));
            decoder.decode(&header, packet, frame)
        } else {
            frame.resize(MAX_SAMPLES_PER_FRAME, 0.0);
            let (_, outcome) = self.lower_layers.get_or_insert_default().decode(packet, frame);
            frame.truncate(len);
            outcome.map(drop).map_err(|_| Fault::Corrupt)
        };
        match outcome {
            Ok(()) => self.has_reservoir = true,
            // A stream may be entered at any frame. It is silent until the reservoir has filled.
            Err(Fault::NoReservoir) if !self.has_reservoir => frame.fill(0.0),
            Err(_) => return Err(Error::damaged("a frame is corrupt")),
        }
        if mixes {
            block.clear();
            block.extend(
                self.unmixed.as_chunks().0.iter().map(|[left, right]| (left + right) / 2.0),
            );
        }
        Ok(())
    }
}
