//! Exact lengths and seeks for any codec of packets, from an index of them.

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Context, Error, Integrity, Result, Source};

use crate::ahead::ReadAhead;
use crate::stream::{BlockReader, Blocks, Reader, Spec, Stream, Trim};

/// A codec, configured for one stream.
pub(crate) trait Coder: Send + Sync {
    fn spec(&self) -> &Spec;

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

/// Where each packet starts, in bytes and in samples. Both lists end with the totals.
pub(crate) struct Index {
    offsets: Vec<u64>,
    positions: Vec<u64>,
}

impl Index {
    pub(crate) fn new() -> Self {
        Self { offsets: vec![0], positions: vec![0] }
    }

    /// Adds the packet that follows the last.
    pub(crate) fn push(&mut self, bytes: u64, samples: u64, context: &Context) -> Result<()> {
        let packets = self.packets();
        if packets.is_multiple_of(1 << 12) {
            context.check_interrupt()?;
            context.limits().check_header_bytes(packets as u64 * 16)?;
        }
        self.offsets.push(self.offsets[packets] + bytes);
        self.positions.push(self.positions[packets] + samples);
        Ok(())
    }

    pub(crate) fn packets(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn samples(&self) -> u64 {
        self.positions[self.packets()]
    }

    pub(crate) fn bytes_of(&self, packet: usize) -> Range<u64> {
        self.offsets[packet]..self.offsets[packet + 1]
    }

    pub(crate) fn samples_of(&self, packet: usize) -> Range<u64> {
        self.positions[packet]..self.positions[packet + 1]
    }

    /// The packet that holds `position`.
    pub(crate) fn find(&self, position: u64) -> usize {
        self.positions.partition_point(|&start| start <= position) - 1
    }
}

/// The packets of a stream, end to end in `data`.
pub(crate) struct Indexed {
    coder: Arc<dyn Coder>,
    data: Source,
    index: Index,
    kept: Range<u64>,
    integrity: Integrity,
}

impl Indexed {
    pub(crate) fn new(coder: Arc<dyn Coder>, data: Source, index: Index, trim: Trim) -> Self {
        Self { kept: trim.kept(index.samples()), coder, data, index, integrity: Integrity::Decoded }
    }

    /// Notes that checksums cover the packets.
    pub(crate) fn checksummed(self) -> Self {
        Self { integrity: Integrity::Checksummed, ..self }
    }

    /// The packet from which a decoder must have run without a break to reach `packet`, if the
    /// codec has a period.
    fn period_start(&self, packet: usize) -> Option<usize> {
        let period = self.coder.period()?;
        let boundary = self.index.positions[packet] / period * period;
        Some(self.index.positions.partition_point(|&start| start < boundary))
    }
}

impl Stream for Indexed {
    fn len(&self) -> u64 {
        self.kept.end - self.kept.start
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let channels = self.coder.spec().channels;
        let packets = PacketReader { ahead: ReadAhead::new(&self.data), stream: self, run: None };
        BlockReader::boxed(packets, channels)
    }

    fn least_segment(&self) -> u64 {
        self.coder.period().unwrap_or(0).max(1 << 17)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all().map(|()| self.integrity.clone())
    }
}

struct PacketReader {
    stream: Arc<Indexed>,
    ahead: ReadAhead,
    run: Option<Run>,
}

/// A decoder, and the packet that it takes next.
struct Run {
    decoder: Box<dyn PacketDecoder>,
    next: usize,
    period_start: Option<usize>,
}

impl Blocks for PacketReader {
    fn decode(&mut self, position: u64, block: &mut Vec<f32>) -> Result<u64> {
        let Indexed { coder, index, kept, .. } = &*self.stream;
        let wanted = index.find(kept.start + position);
        let period_start = self.stream.period_start(wanted);
        let first = coder.lead_in(index, period_start.unwrap_or(wanted));
        let mut run = match self.run.take() {
            Some(run)
                if run.period_start == period_start && (first..=wanted).contains(&run.next) =>
            {
                run
            }
            _ => Run { decoder: coder.decoder()?, next: first, period_start },
        };
        for packet in run.next..=wanted {
            let bytes = index.bytes_of(packet);
            let bytes = self.ahead.up_to(bytes.start, bytes.end - bytes.start)?;
            run.decoder.decode(bytes, block).map_err(|error| {
                let at = index.positions[packet].saturating_sub(kept.start);
                Error::new(error.kind(), format!("{} at sample {at}", error.message()))
            })?;
        }
        self.run = Some(Run { next: wanted + 1, ..run });

        let (samples, channels) = (index.samples_of(wanted), coder.spec().channels);
        let (counted, decoded) = (samples.end - samples.start, block.len() / channels);
        if decoded as u64 != counted {
            return Err(Error::damaged(format!(
                "packet {wanted} decodes to {decoded} samples instead of {counted}"
            )));
        }
        block.drain(..kept.start.saturating_sub(samples.start) as usize * channels);
        Ok(samples.start.saturating_sub(kept.start))
    }
}
