//! Drives one decoder through a stream, and accounts for every frame that goes in.

use zt_core::{Context, Error, ErrorKind, Result};

use crate::bitstream::{Access, Extent, Header, Parser};
use crate::decode::{Backend, Decoded, Picture};
use crate::index::Index;

/// Above the frames that any codec holds back for reordering.
const MAX_DELAYED: usize = 40;

/// A frame to decode, and the memory for it.
pub(crate) struct Target<'a> {
    pub(crate) rank: u32,
    pub(crate) packet: usize,
    pub(crate) slot: &'a mut [u8],
    pub(crate) is_filled: bool,
}

/// The wanted frames that are decoded from one keyframe, by rank.
pub(crate) struct Run<'a> {
    pub(crate) keyframe: usize,
    pub(crate) targets: Vec<Target<'a>>,
    /// Whether a later run may go on from this one. Then frames shown after the last target are
    /// kept, and the decoder is fed on, not drained.
    pub(crate) is_continued: bool,
}

impl Run<'_> {
    pub(crate) fn last_packet(&self) -> usize {
        self.targets.iter().map(|target| target.packet).max().unwrap_or(self.keyframe)
    }

    fn wants(&self, rank: u32) -> bool {
        self.targets.binary_search_by_key(&rank, |target| target.rank).is_ok()
    }

    fn keeps(&self, rank: u32) -> bool {
        self.is_continued && self.targets.last().is_some_and(|last| rank > last.rank)
    }
}

/// Writes a picture to its place in the output.
pub(crate) type Fill<'a> = dyn Fn(&dyn Picture, &mut [u8]) -> Result<()> + Sync + 'a;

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
    held: Vec<(u32, Box<dyn Picture>)>,
    /// For codecs whose headers are not parsed, only the decoder can show timestamps to be wrong.
    checks_order: bool,
    last_rank: Option<u32>,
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
            checks_order: false,
            last_rank: None,
            bytes: Vec::new(),
        }
    }

    /// Fills every target of `run`.
    pub(crate) fn run(
        &mut self,
        index: &Index,
        run: &mut Run<'_>,
        fill: &Fill<'_>,
        context: &Context,
    ) -> Result<()> {
        match self.advance(index, run, fill, context) {
            // The damage may lie in packets that were fed only to push the last frames out.
            Err(error) if run.is_continued && error.kind() == ErrorKind::Damaged => {
                run.is_continued = false;
                run.targets.iter_mut().for_each(|target| target.is_filled = false);
                self.seek(index, run.keyframe)?;
                self.advance(index, run, fill, context)
            }
            outcome => outcome,
        }
    }

    /// A frame counts only once all those fed before it have come out whole, since a decoder may
    /// tell of damage to a reference frame no sooner.
    fn advance(
        &mut self,
        index: &Index,
        run: &mut Run<'_>,
        fill: &Fill<'_>,
        context: &Context,
    ) -> Result<()> {
        if !self.can_reach(run) {
            self.seek(index, run.keyframe)?;
        }
        for (rank, picture) in std::mem::take(&mut self.held) {
            self.deliver(rank, picture, run, fill)?;
        }
        let last = run.last_packet();
        while let Some(packet) = self.next {
            context.check_interrupt()?;
            if packet > last && self.pending.iter().all(|&(fed, _)| fed > last) {
                break;
            }
            if !self.feed(index, packet, packet > last, run)? {
                self.next = None;
                self.backend.drain()?;
            }
            self.collect(run, fill)?;
        }
        let is_filled = run.targets.iter().all(|target| target.is_filled);
        match self.pending.iter().find(|&&(fed, _)| fed <= last) {
            Some(&(packet, _)) => Err(no_frame(packet)),
            None if !is_filled => Err(Error::damaged("a frame refers to one before the first")),
            None => Ok(()),
        }
    }

    /// Whether going on is possible, and no more work than seeking.
    fn can_reach(&self, run: &Run<'_>) -> bool {
        let is_ahead = |target: &Target<'_>| {
            self.next.is_some_and(|next| run.keyframe < next && next <= target.packet)
                || self.next.is_some() && self.pending.iter().any(|&(_, rank)| rank == target.rank)
        };
        let is_held = |target: &Target<'_>| self.held.iter().any(|(rank, _)| *rank == target.rank);
        self.keyframe <= run.keyframe && run.targets.iter().all(|t| is_ahead(t) || is_held(t))
    }

    fn seek(&mut self, index: &Index, keyframe: usize) -> Result<()> {
        self.held.clear();
        self.pending.clear();
        self.parser.clone_from(index.stream.parser()?);
        (self.keyframe, self.floor) = (keyframe, index.floor(keyframe)?);
        (self.next, self.last_rank) = (Some(keyframe), None);
        self.backend.restart()
    }

    /// Feeds or skips one packet. Returns false if the decoder is to be drained instead.
    fn feed(
        &mut self,
        index: &Index,
        packet: usize,
        is_extra: bool,
        run: &Run<'_>,
    ) -> Result<bool> {
        if packet == index.stream.packets.len() {
            return Ok(false);
        }
        // A packet that makes no frame may be the second field of the last one wanted.
        if is_extra && !run.is_continued && !index.is_hidden(packet) {
            return Ok(false);
        }
        let header = self.read(index, packet).map_err(|error| at_packet(error, packet))?;
        if is_extra && header.access == Access::Closed {
            return Ok(false);
        }
        self.next = Some(packet + 1);
        let rank = index.rank(packet)?.filter(|&rank| rank >= self.floor);
        if header.is_disposable && !rank.is_some_and(|rank| run.wants(rank) || run.keeps(rank)) {
            return Ok(true);
        }
        self.pending.extend(rank.map(|rank| (packet, rank)));
        if self.pending.len() > MAX_DELAYED {
            return Err(no_frame(self.pending[0].0));
        }
        let is_key = index.stream.packets[packet].is_key;
        self.backend.send(packet, &self.bytes, is_key).map_err(|error| at_packet(error, packet))?;
        Ok(true)
    }

    fn read(&mut self, index: &Index, packet: usize) -> Result<Header> {
        index.stream.read(packet, &mut self.bytes)?;
        let header = self.parser.parse(&self.bytes, Extent::Whole)?;
        if packet == self.keyframe && header.access == Access::No {
            return Err(Error::damaged("the video does not start with a keyframe"));
        }
        if header.follows_gap {
            return Err(Error::damaged("a reference frame is missing"));
        }
        self.checks_order = header.access == Access::Unknown;
        Ok(header)
    }

    fn collect(&mut self, run: &mut Run<'_>, fill: &Fill<'_>) -> Result<()> {
        while let Some(Decoded { packet, picture, is_whole }) = self.backend.receive()? {
            let Some(place) = self.pending.iter().position(|&(fed, _)| fed == packet) else {
                continue;
            };
            let (_, rank) = self.pending.remove(place);
            if !is_whole {
                return Err(at_packet(Error::damaged("part of a frame cannot be decoded"), packet));
            }
            if self.checks_order && self.last_rank.replace(rank) > Some(rank) {
                return Err(Error::unsupported(
                    "the timestamps are not in display order; remux it",
                ));
            }
            self.deliver(rank, picture, run, fill).map_err(|error| at_packet(error, packet))?;
        }
        Ok(())
    }

    fn deliver(
        &mut self,
        rank: u32,
        picture: Box<dyn Picture>,
        run: &mut Run<'_>,
        fill: &Fill<'_>,
    ) -> Result<()> {
        let first = run.targets.partition_point(|target| target.rank < rank);
        for target in run.targets[first..].iter_mut().take_while(|target| target.rank == rank) {
            fill(&*picture, target.slot)?;
            target.is_filled = true;
        }
        if run.keeps(rank) && self.held.len() < MAX_DELAYED {
            self.held.push((rank, picture));
        }
        Ok(())
    }
}

fn no_frame(packet: usize) -> Error {
    at_packet(Error::damaged("the decoder gives no frame"), packet)
}

fn at_packet(error: Error, packet: usize) -> Error {
    match error.kind() {
        ErrorKind::Damaged => Error::damaged(format!("packet {packet}: {}", error.message())),
        _ => error,
    }
}
