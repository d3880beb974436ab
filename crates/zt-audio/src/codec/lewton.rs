//! lewton's Vorbis decoder, made to give each packet the samples that the specification does.

use std::sync::Arc;

use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use zt_core::{Error, Result};

use super::vorbis_setup::Setup;
use crate::coder::PacketDecoder;

pub(super) struct Headers {
    identification: IdentHeader,
    setup: SetupHeader,
}

impl Headers {
    pub(super) fn parse(identification: &[u8], setup: &[u8]) -> Option<Self> {
        let identification = read_header_ident(identification).ok()?;
        let sizes = (identification.blocksize_0, identification.blocksize_1);
        let setup = read_header_setup(setup, identification.audio_channels, sizes).ok()?;
        Some(Self { identification, setup })
    }

    /// Each channel from the start of the block's left slope to the start of its right one.
    fn decode(&self, packet: &[u8], overlap: &mut PreviousWindowRight) -> Result<Vec<Vec<f32>>> {
        read_audio_packet_generic(&self.identification, &self.setup, packet, overlap)
            .map_err(|_| Error::damaged("a Vorbis packet is invalid"))
    }
}

pub(super) struct LewtonDecoder {
    headers: Arc<Headers>,
    setup: Arc<Setup>,
    order: Vec<usize>,
    overlap: PreviousWindowRight,
    /// The size of the block before, and its samples. Where a short block follows a long one,
    /// those past the long one's middle belong to the later packet.
    previous: Option<(usize, Vec<Vec<f32>>)>,
}

impl LewtonDecoder {
    /// `order` is the channel that goes to each place of a row.
    pub(super) fn new(headers: Arc<Headers>, setup: Arc<Setup>, order: Vec<usize>) -> Self {
        Self { headers, setup, order, overlap: PreviousWindowRight::new(), previous: None }
    }
}

impl PacketDecoder for LewtonDecoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let size = self.setup.block_size(packet)?;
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
