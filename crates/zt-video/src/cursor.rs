//! Drives one decoder through a stream, and accounts for every frame that goes in.
//!
//! Decoders drop, conceal and make up frames without a word. So each packet goes in with its
//! number, and a wanted frame counts only when every frame fed before it has come out whole.

use zt_core::{Context, Error, ErrorKind, Result};

use crate::bitstream::{Access, Extent, Header, Parser};
use crate::decode::{Backend, Decoded, Raster};
use crate::index::Index;

/// Above the frames that any codec holds back for reordering.
const MAX_DELAYED: usize = 40;

/// A frame to decode.
pub(crate) struct Target {
    pub(crate) rank: u32,
    pub(crate) packet: usize,
    /// The rows of the output that show it.
    pub(crate) slots: Vec<usize>,
}

/// The wanted frames that are decoded from one keyframe, by rank.
pub(crate) struct Run {
    pub(crate) keyframe: usize,
    pub(crate) targets: Vec<Target>,
    /// Whether a later run may go on from this one. Then frames shown after the last target are
    /// kept, and the decoder is fed on, not drained.
    pub(crate) is_continued: bool,
}

impl Run {
    pub(crate) fn last_packet(&self) -> usize {
        self.targets.iter().map(|target| target.packet).max().unwrap_or(self.keyframe)
    }

    fn target(&self, rank: u32) -> Option<&Target> {
        let found = self.targets.binary_search_by_key(&rank, |target| target.rank);
        found.ok().map(|position| &self.targets[position])
    }
}

/// Takes the frame of a target.
pub(crate) type Deliver<'a> = dyn Fn(Box<dyn Raster>, &Target) -> Result<()> + 'a;

/// One try at a run.
struct Pass<'a> {
    index: &'a Index,
    run: &'a Run,
    is_continued: bool,
    deliver: &'a Deliver<'a>,
    delivered: usize,
}

impl Pass<'_> {
    fn keeps(&self, rank: u32) -> bool {
        self.is_continued && self.run.targets.last().is_some_and(|last| rank > last.rank)
    }
}

pub(crate) struct Cursor {
    backend: Box<dyn Backend>,
    parser: Parser,
    /// The packet that decoding started at, and the lowest rank that is exact from there.
    keyframe: usize,
    floor: u32,
    /// The packet to feed next; `None` if the decoder is new or drained.
    next: Option<usize>,
    /// The packets fed whose frames have not come out, with their ranks.
    pending: Vec<(usize, u32)>,
    /// Frames that came out before a run wanted them.
    held: Vec<(u32, Box<dyn Raster>)>,
    last_rank: Option<u32>,
    /// The packet that is at fault if the step in progress fails.
    suspect: usize,
    bytes: Vec<u8>,
}

impl Cursor {
    pub(crate) fn new(backend: Box<dyn Backend>, parser: Parser) -> Self {
        Self {
            backend,
            parser,
            keyframe: 0,
            floor: 0,
            next: None,
            pending: Vec::new(),
            held: Vec::new(),
            last_rank: None,
            suspect: 0,
            bytes: Vec::new(),
        }
    }

    /// Whether a later run could go on from here, and so spare a seek.
    pub(crate) fn is_under_way(&self) -> bool {
        self.next.is_some() || !self.held.is_empty()
    }

    /// The packet at which the last run failed.
    pub(crate) fn suspect(&self) -> usize {
        self.suspect
    }

    /// Delivers every target of `run`. After a failure, those delivered are not to be trusted.
    pub(crate) fn run(
        &mut self,
        index: &Index,
        run: &Run,
        deliver: &Deliver<'_>,
        context: &Context,
    ) -> Result<()> {
        let mut attempt = |is_continued| {
            let outcome =
                self.advance(Pass { index, run, is_continued, deliver, delivered: 0 }, context);
            outcome.map_err(|error| self.abandon(error))
        };
        match attempt(run.is_continued) {
            // The damage may lie in packets that were fed only to push the last frames out.
            Err(error) if run.is_continued && error.kind() == ErrorKind::Damaged => attempt(false),
            outcome => outcome,
        }
    }

    /// Makes the next run seek, and names the packet in `error`.
    fn abandon(&mut self, error: Error) -> Error {
        self.next = None;
        self.held.clear();
        if error.kind() != ErrorKind::Damaged || error.is_panic() {
            return error;
        }
        Error::damaged(format!("packet {}: {}", self.suspect, error.message()))
    }

    /// Feeds packets until every frame up to the run's last packet is out. It does not stop at the
    /// last wanted frame: a B frame comes out before the reference that it was predicted from, and
    /// a decoder tells of damage to that reference only when the reference comes out.
    fn advance(&mut self, mut pass: Pass<'_>, context: &Context) -> Result<()> {
        if !self.can_reach(pass.run) {
            self.seek(pass.index, pass.run.keyframe)?;
        }
        for (rank, raster) in std::mem::take(&mut self.held) {
            self.hand_over(rank, raster, &mut pass)?;
        }
        let last = pass.run.last_packet();
        while let Some(packet) = self.next {
            context.check_interrupt()?;
            if packet > last && self.pending.iter().all(|&(fed, _)| fed > last) {
                break;
            }
            if !self.feed(packet, packet > last, &pass)? {
                self.next = None;
                self.backend.drain()?;
            }
            self.collect(&mut pass)?;
        }
        if let Some(&(packet, _)) = self.pending.iter().find(|&&(fed, _)| fed <= last) {
            return Err(self.no_frame(packet));
        }
        if pass.delivered < pass.run.targets.len() {
            return Err(Error::damaged("a frame refers to one before the first"));
        }
        Ok(())
    }

    /// Whether going on is possible, and no more work than seeking: each target is out and held,
    /// inside the decoder, or still to come with its keyframe behind us.
    fn can_reach(&self, run: &Run) -> bool {
        let is_ahead = |target: &Target| {
            self.next.is_some_and(|next| run.keyframe < next && next <= target.packet)
                || self.next.is_some() && self.pending.iter().any(|&(_, rank)| rank == target.rank)
        };
        let is_held = |target: &Target| self.held.iter().any(|(rank, _)| *rank == target.rank);
        self.keyframe <= run.keyframe && run.targets.iter().all(|t| is_ahead(t) || is_held(t))
    }

    fn seek(&mut self, index: &Index, keyframe: usize) -> Result<()> {
        self.held.clear();
        self.pending.clear();
        self.suspect = keyframe;
        self.parser.clone_from(index.stream.parser()?);
        (self.keyframe, self.floor) = (keyframe, index.floor(keyframe)?);
        (self.next, self.last_rank) = (Some(keyframe), None);
        self.backend.restart()
    }

    /// Feeds or skips one packet. Returns false if the decoder is to be drained instead.
    ///
    /// An *extra* packet lies past the last one wanted. Feeding it pushes out delayed frames and
    /// leaves the decoder able to go on; draining does the first for nothing, but ends the stream.
    fn feed(&mut self, packet: usize, is_extra: bool, pass: &Pass<'_>) -> Result<bool> {
        let index = pass.index;
        if packet == index.stream.packets.len() {
            return Ok(false);
        }
        // A packet that makes no frame may be the second field of the last one wanted.
        if is_extra && !pass.is_continued && !index.is_hidden(packet) {
            return Ok(false);
        }
        self.suspect = packet;
        let header = self.read(index, packet)?;
        // Nothing is carried over a closed keyframe, so the next run loses nothing by seeking to it.
        if is_extra && header.access == Access::Closed {
            return Ok(false);
        }
        self.next = Some(packet + 1);
        // Leading frames below the floor refer to what the seek skipped (H.264, section D.2.8;
        // H.265, section 8.1.3). They may come out wrong or not at all, and are not waited for.
        let mut rank = index.rank(packet)?.filter(|&rank| rank >= self.floor);
        let is_wanted = |rank| pass.run.target(rank).is_some() || pass.keeps(rank);
        if !rank.is_some_and(is_wanted) {
            if header.is_disposable {
                return Ok(true);
            }
            if let Some(len) = header.shared_len {
                self.bytes.truncate(len);
                rank = None;
            }
        }
        self.pending.extend(rank.map(|rank| (packet, rank)));
        if self.pending.len() > MAX_DELAYED {
            return Err(self.no_frame(self.pending[0].0));
        }
        self.backend.send(packet, &self.bytes, index.stream.packets[packet].is_key)?;
        Ok(true)
    }

    /// Reads and parses a packet. Skipped ones are parsed too, which keeps frame numbers in step.
    fn read(&mut self, index: &Index, packet: usize) -> Result<Header> {
        index.stream.read_checked(packet, &mut self.bytes)?;
        let header = self.parser.parse(&self.bytes, Extent::Whole)?;
        if packet == self.keyframe && header.access == Access::No {
            return Err(Error::damaged("the video does not start with a keyframe"));
        }
        if header.follows_gap {
            return Err(Error::damaged("a reference frame is missing"));
        }
        Ok(header)
    }

    fn collect(&mut self, pass: &mut Pass<'_>) -> Result<()> {
        while let Some(Decoded { packet, raster, fault }) = self.backend.receive()? {
            let Some(place) = self.pending.iter().position(|&(fed, _)| fed == packet) else {
                continue;
            };
            let (_, rank) = self.pending.remove(place);
            let fed_last = std::mem::replace(&mut self.suspect, packet);
            if let Some(fault) = fault {
                return Err(Error::damaged(fault));
            }
            // Where headers are not parsed, only the decoder can show timestamps to be wrong.
            if self.parser.is_opaque() && self.last_rank.replace(rank) > Some(rank) {
                return Err(Error::unsupported(
                    "the timestamps are not in display order; re-encode it",
                ));
            }
            self.hand_over(rank, raster, pass)?;
            self.suspect = fed_last;
        }
        Ok(())
    }

    fn hand_over(&mut self, rank: u32, raster: Box<dyn Raster>, pass: &mut Pass<'_>) -> Result<()> {
        if let Some(target) = pass.run.target(rank) {
            pass.delivered += 1;
            return (pass.deliver)(raster, target);
        }
        if pass.keeps(rank) && self.held.len() < MAX_DELAYED {
            self.held.push((rank, raster));
        }
        Ok(())
    }

    fn no_frame(&mut self, packet: usize) -> Error {
        self.suspect = packet;
        Error::damaged("the decoder gives no frame")
    }
}
