//! What a codec of packets must tell for its stream to be indexed and read in any order.

use zt_core::{Result, Source};

use crate::frames::Framing;
use crate::index::Index;
use crate::stream::Spec;

/// How a track's bytes fall into the packets that a decoder takes.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    /// As the container lists them.
    Listed,
    /// In blocks of this many bytes, of which the last may be short.
    Blocks(u32),
    /// In frames that state their own length, wherever the container cuts them.
    Frames(Framing),
}

/// How the samples in each packet are found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counting {
    /// [`Coder::packet_len`] is asked about each packet.
    Each,
    /// All packets but the last are like the first, so they need not be read.
    Regular,
    /// Only decoding tells. The index then ends with an empty packet, which drains the decoder.
    Decoding,
}

/// A codec, configured for one stream.
pub(crate) trait Coder: Send + Sync {
    fn spec(&self) -> &Spec;

    fn packing(&self) -> Packing {
        Packing::Listed
    }

    fn counting(&self) -> Counting {
        Counting::Each
    }

    /// How many samples `packet` decodes to. `carried` starts at 0, and passes from each packet
    /// to the next whatever the codec needs to tell.
    fn packet_len(&self, packet: &[u8], carried: &mut u64) -> Result<u64>;

    /// A decoder with no history.
    fn decoder(&self) -> Result<Box<dyn PacketDecoder>>;

    /// The packet from which a new decoder must be fed for `packet` to come out right.
    fn lead_in(&self, _index: &Index, packet: usize) -> usize {
        packet
    }

    /// For a codec that never wholly forgets where it started: the number of samples after which
    /// every read, a full one too, changes to a new decoder. That makes each value depend on a
    /// bounded run of packets, so a seek gives the very same bits.
    fn period(&self) -> Option<u64> {
        None
    }

    /// The samples at the start that are not audio, unless the container says otherwise.
    fn delay(&self) -> u64 {
        0
    }

    /// The samples that containers count for a first packet that decodes to none.
    fn counted_ahead(&self) -> u64 {
        0
    }

    /// By how many samples muxers' timestamps may differ from the decoder's count.
    fn timing_slack(&self) -> u64 {
        0
    }

    /// Looks in the first packets for what the configuration leaves out: refuses a variant that
    /// would decode wrongly, and returns a delay that only the encoder's signature tells.
    fn inspect(&self, _data: &Source, _index: &Index) -> Result<u64> {
        Ok(0)
    }
}

pub(crate) trait PacketDecoder: Send {
    /// Replaces `block` with the samples of the next packet.
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()>;
}
