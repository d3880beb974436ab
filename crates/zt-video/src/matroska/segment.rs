//! Walks the children of a segment, and goes on past damage at the next cluster.

use memchr::memmem;
use zt_core::{Bytes, Context, Error, ErrorKind, Result, Source};

use super::checksums::{Checksum, Checksums};
use super::clusters::{self, Blocks, Cluster, Wanted};
use super::ebml::{self, Element, Walker};
use crate::index::unless_damaged;
use crate::listing::{Ending, Gap, Listing, Packet, check_packet_count};

/// How far opening looks for a track's first frame.
const MAX_OPENING_BYTES: u64 = 16 << 20;

/// Matches no block, as track numbers start at 1.
const NO_TRACK: Wanted = Wanted { track: 0, frame_ticks: 0.0, count: usize::MAX };

/// A file's first segment.
#[derive(Clone)]
pub(super) struct Segment {
    source: Source,
    element: Element,
    pub(super) checksums: Checksums,
}

/// A pass over a segment, and what it has found so far.
struct Scan<'a> {
    segment: &'a Segment,
    walker: Walker,
    wanted: Wanted,
    /// The end of the last element that was whole.
    offset: u64,
    blocks: Blocks,
    gaps: Vec<Gap>,
    ending: Ending,
    checksums: Vec<Checksum>,
    /// Whether there has been a cluster, one that has no checksum, and cues after the last.
    has_clusters: bool,
    has_unchecked: bool,
    is_past_clusters: bool,
    context: &'a Context,
}

impl Segment {
    pub(super) fn new(source: &Source, element: Element) -> Self {
        Self { source: source.clone(), element, checksums: Checksums::new(source) }
    }

    fn stated_end(&self) -> Option<u64> {
        self.element.len.map(|len| self.element.start + len)
    }

    /// Where it ends, or the file if that is sooner.
    fn end(&self) -> u64 {
        self.stated_end().unwrap_or(u64::MAX).min(self.source.size())
    }

    pub(super) fn report_what_follows(&self, context: &Context) -> Result<()> {
        let (end, size) = (self.end(), self.source.size());
        let next = unless_damaged(self.source.array(end))?.map(u32::from_be_bytes);
        if matches!(next, Some(ebml::HEADER | ebml::SEGMENT | ebml::CLUSTER)) {
            context.warn(format_args!(
                "more of a movie starts at byte {end} and is not read; split the file there"
            ))?;
        } else if end < size {
            context.remark(format_args!("{} bytes after the movie are not read", size - end));
        }
        Ok(())
    }

    /// The bodies of `Info` and `Tracks`.
    pub(super) fn headers(&self, context: &Context) -> Result<[Option<Bytes>; 2]> {
        let (mut scan, mut bodies) = (Scan::new(self, NO_TRACK, context), [None, None]);
        while scan.offset < self.end() && bodies.iter().any(Option::is_none) {
            let element = scan.step()?;
            let checksum = scan.checksums.pop();
            if let Some(place) = [ebml::INFO, ebml::TRACKS].iter().position(|&id| id == element.id)
            {
                bodies[place] = Some(element.body(&self.source, context)?);
                // Tools that edit these in place often leave the old checksum.
                match checksum.map(|checksum| checksum.check(&self.source)) {
                    Some(Err(error)) if error.kind() == ErrorKind::Damaged => {
                        context.warn(error.message())?
                    }
                    outcome => outcome.unwrap_or(Ok(()))?,
                }
            }
        }
        Ok(bodies)
    }

    /// A track's first frame, if its cluster starts within `reach` bytes.
    pub(super) fn first(
        &self,
        wanted: Wanted,
        reach: u64,
        context: &Context,
    ) -> Result<Option<Packet>> {
        let mut scan = Scan::new(self, Wanted { count: 1, ..wanted }, context);
        while scan.offset < self.end().min(reach) && scan.blocks.packets.is_empty() {
            if unless_damaged(scan.step())?.is_none() {
                break;
            }
        }
        Ok(scan.blocks.packets.first().copied())
    }

    /// The start of a track's first frame, unless finding it would make opening slow.
    pub(super) fn first_head(&self, wanted: Wanted, context: &Context) -> Result<Option<Bytes>> {
        let first = self.first(wanted, MAX_OPENING_BYTES, context)?;
        first.map(|packet| packet.head(&self.source)).transpose()
    }

    /// A track's frames, and the nanoseconds to drop from the end of the last.
    pub(super) fn list(&self, wanted: Wanted, context: &Context) -> Result<(Listing, u64)> {
        let Scan { blocks, gaps, ending, checksums, .. } =
            Scan::new(self, wanted, context).run()?;
        self.checksums.learn(checksums);
        Ok((
            Listing { packets: blocks.packets, gaps, ending, ..Listing::default() },
            blocks.padding,
        ))
    }

    /// Checks that the segment is whole and that every CRC at its top level holds, and tells
    /// whether every cluster has one.
    pub(super) fn check(&self, context: &Context) -> Result<bool> {
        let scan = Scan::new(self, NO_TRACK, context).run()?;
        if let Some(gap) = scan.gaps.into_iter().next() {
            return Err(gap.error);
        }
        scan.ending.check()?;
        context.for_each(self.checksums.learn(scan.checksums), |checksum| {
            checksum.check(&self.source)
        })?;
        Ok(!scan.has_unchecked)
    }
}

impl<'a> Scan<'a> {
    fn new(segment: &'a Segment, wanted: Wanted, context: &'a Context) -> Self {
        Self {
            segment,
            walker: Walker::new(&segment.source),
            wanted,
            offset: segment.element.start,
            blocks: Blocks::default(),
            gaps: Vec::new(),
            ending: Ending::Whole,
            checksums: Vec::new(),
            has_clusters: false,
            has_unchecked: false,
            is_past_clusters: false,
            context,
        }
    }

    fn run(mut self) -> Result<Self> {
        let end = self.segment.end();
        let mut fault = None;
        while self.offset < end && fault.is_none() {
            match self.step() {
                Err(error) if error.kind() == ErrorKind::Damaged => match self.next_cluster()? {
                    Some(offset) => {
                        self.offset = offset;
                        self.gaps.push(Gap { position: self.blocks.packets.len(), error });
                        check_packet_count(4 * self.gaps.len(), self.context)?;
                    }
                    None => fault = Some(error),
                },
                outcome => _ = outcome?,
            }
        }
        let stated_end = self.segment.stated_end();
        if stated_end.is_some_and(|stated| stated > end) {
            fault.get_or_insert_with(|| Error::damaged("cut short: the segment does not end"));
        }
        match fault {
            Some(_) if self.is_past_clusters => {
                self.context.remark("the index after the frames is not whole")
            }
            Some(error) if stated_end.is_some() => self.ending = Ending::Cut(error),
            Some(error) => self.ending = Ending::Stopped(error),
            None => {}
        }
        Ok(self)
    }

    /// Passes the next child of the segment.
    fn step(&mut self) -> Result<Element> {
        self.context.check_interrupt()?;
        let (element, limit) = (self.walker.element(self.offset)?, self.segment.end());
        match element.id {
            ebml::HEADER | ebml::SEGMENT => {
                return Err(Error::unsupported("several Matroska streams are joined; remux them"));
            }
            ebml::CUES => self.is_past_clusters = self.has_clusters,
            ebml::CLUSTER => (self.has_clusters, self.is_past_clusters) = (true, false),
            ebml::VOID | ebml::CRC => {}
            _ if element.is_top_level() => {}
            _ => {
                return Err(Error::damaged(format!("no cluster starts at offset {}", self.offset)));
            }
        }
        let is_cluster = element.id == ebml::CLUSTER;
        let end = element.end_within(limit);
        let checksum = match end {
            Ok(end) => unless_damaged(Checksum::find(&mut self.walker, &element, end))?.flatten(),
            Err(_) => None,
        };
        self.has_unchecked |= is_cluster && checksum.is_none();
        self.checksums.extend(checksum);
        check_packet_count(self.checksums.len(), self.context)?;
        if is_cluster {
            let cluster =
                Cluster::new(&mut self.walker, self.wanted, &mut self.blocks, self.context);
            cluster.read(&element, limit, &mut self.offset)?;
        }
        if !is_cluster || element.len.is_some() {
            self.offset = end?;
        }
        Ok(element)
    }

    /// Searches on for a cluster's ID that is followed by what a cluster starts with.
    fn next_cluster(&mut self) -> Result<Option<u64>> {
        const PIECE: u64 = 64 << 10;
        let (id, end) = (ebml::CLUSTER.to_be_bytes(), self.segment.end());
        for start in (self.offset + 1..end).step_by(PIECE as usize) {
            self.context.check_interrupt()?;
            let piece = self.segment.source.bytes(start, (PIECE + 3).min(end - start))?;
            for offset in memmem::find_iter(&piece, &id).map(|found| start + found as u64) {
                let first = self
                    .walker
                    .element(offset)
                    .and_then(|cluster| self.walker.element(cluster.start));
                if unless_damaged(first)?
                    .is_some_and(|first| matches!(first.id, ebml::CRC | clusters::TIMESTAMP))
                {
                    return Ok(Some(offset));
                }
            }
        }
        Ok(None)
    }
}
