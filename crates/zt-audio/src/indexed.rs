//! Exact seeks for any codec of packets, from an index of them.

use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Context, Error, Integrity, Result, Source};

use crate::ahead::ReadAhead;
use crate::coder::{Coder, Counting, PacketDecoder};
use crate::index::Index;
use crate::stream::{BlockReader, Blocks, MIN_SEGMENT, Reader, Stream, silent};
use crate::timeline::Timeline;

/// The packets of a stream, end to end in `data`.
pub(crate) struct Indexed {
    pub(crate) coder: Arc<dyn Coder>,
    pub(crate) data: Source,
    pub(crate) index: Index,
    pub(crate) timeline: Timeline,
    pub(crate) integrity: Integrity,
    pub(crate) context: Context,
}

impl Indexed {
    /// The samples at their places in the timeline.
    pub(crate) fn into_stream(self) -> Arc<dyn Stream> {
        let channels = self.coder.spec().channels;
        self.timeline.clone().place(Arc::new(self), channels)
    }

    /// The packet from which a decoder must have run without a break to reach `packet`, if the
    /// codec has a period.
    fn period_start(&self, packet: usize) -> Option<usize> {
        let period = self.coder.period()?;
        Some(self.index.first_from(self.index.samples_of(packet).start / period * period))
    }

    /// Passes over a packet that failed with `error`, if salvage is on.
    fn salvage(&self, packet: usize, error: Error) -> Result<()> {
        if error.is_panic() {
            return Err(error);
        }
        let samples = self.index.samples_of(packet);
        let start = self.timeline.position(samples.start);
        let end = self.timeline.position(samples.end);
        let error = Error::new(error.kind(), format!("{} at sample {start}", error.message()));
        let outcome = format!("{}, and those just after may be distorted", silent(start..end));
        self.context.salvage(error, outcome)
    }
}

impl Stream for Indexed {
    fn len(&self) -> u64 {
        self.index.samples()
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let channels = self.coder.spec().channels;
        let packets = PacketReader { ahead: ReadAhead::new(&self.data), stream: self, run: None };
        BlockReader::boxed(packets, channels)
    }

    fn min_segment(&self) -> u64 {
        self.coder.period().unwrap_or(0).max(MIN_SEGMENT)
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
    /// None after damage, whose traces a decoder must not carry on.
    decoder: Option<Box<dyn PacketDecoder>>,
    next: usize,
    period_start: Option<usize>,
}

impl PacketReader {
    /// Decodes the run's next packet. One that only leads in need not give its full length.
    fn step(&mut self, run: &mut Run, is_wanted: bool, block: &mut Vec<f32>) -> Result<()> {
        let Indexed { coder, index, .. } = &*self.stream;
        let (packet, channels) = (run.next, coder.spec().channels);
        run.next += 1;
        let (bytes, samples) = (index.bytes_of(packet), index.samples_of(packet));
        let counted = (samples.end - samples.start) as usize;
        let drains = coder.counting() == Counting::Decoding && run.next == index.packets();
        if bytes.is_empty() && !drains {
            run.decoder = None;
        } else {
            let is_recovering = run.decoder.is_none();
            let decoder = match &mut run.decoder {
                Some(decoder) => decoder,
                none => none.insert(coder.decoder()?),
            };
            let bytes = self.ahead.up_to(bytes.start, bytes.end - bytes.start)?;
            match decoder.decode(bytes, block).map(|()| block.len() / channels) {
                Ok(decoded) if decoded == counted || !is_wanted => return Ok(()),
                // A decoder that overlaps its blocks gives nothing for its first.
                Ok(_) if is_recovering => {}
                Ok(decoded) => {
                    let fault = format!("a packet gives {decoded} samples instead of {counted}");
                    self.stream.salvage(packet, Error::damaged(fault))?;
                }
                Err(error) => {
                    run.decoder = None;
                    self.stream.salvage(packet, error)?;
                }
            }
        }
        block.clear();
        block.resize(counted * channels, 0.0);
        Ok(())
    }
}

impl Blocks for PacketReader {
    fn decode(&mut self, position: u64, block: &mut Vec<f32>) -> Result<u64> {
        let Indexed { coder, index, .. } = &*self.stream;
        let wanted = index.find(position);
        let start = index.samples_of(wanted).start;
        let period_start = self.stream.period_start(wanted);
        let first = || coder.lead_in(index, period_start.unwrap_or(wanted));
        let leads_there = |run: &Run| {
            run.period_start == period_start
                && (run.next == wanted || (first()..wanted).contains(&run.next))
        };
        let mut run = match self.run.take().filter(leads_there) {
            Some(run) => run,
            None => Run { decoder: Some(coder.decoder()?), next: first(), period_start },
        };
        while run.next <= wanted {
            if run.next.is_multiple_of(1 << 10) {
                self.stream.context.check_interrupt()?;
            }
            let is_wanted = run.next == wanted;
            self.step(&mut run, is_wanted, block)?;
        }
        self.run = Some(run);
        Ok(start)
    }
}
