//! Puts the packets of one logical stream together from its pages.

use zt_core::{Context, Error, Result, Source};

use super::page::{self, Page};
use crate::ahead::ReadAhead;
use crate::id3;

/// The place between two packets.
#[derive(Clone)]
pub(super) struct Place {
    page: Page,
    /// How many of the page's segments have been taken.
    segment: usize,
    /// Where the next segment starts, or after the last the next page.
    offset: u64,
}

impl Place {
    /// The start of the stream whose first page is `page`, at `offset`.
    pub(super) fn start(page: Page, offset: u64) -> Self {
        Self { offset: offset + page.header_len, page, segment: 0 }
    }
}

/// What comes of a step to the next packet.
pub(super) enum Step {
    Packet,
    /// Pages are lost. The next step gives the first whole packet after them.
    Hole(Error),
    End(End),
}

/// How a stream ends.
pub(super) struct End {
    /// Where the next stream of a chain starts.
    pub(super) next_link: Option<u64>,
    /// The damage that has cost its last pages. A file that merely stops has none.
    pub(super) damage: Option<Error>,
}

pub(super) struct Packets<'a> {
    ahead: ReadAhead,
    context: &'a Context,
    pub(super) place: Place,
    /// The packet that was read last, and the ranges of the source that it came from.
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<(u64, u64)>,
    /// Whether the next segments are the end of a packet whose start is lost.
    is_in_remnant: bool,
}

/// The page at `offset`, if a whole one with the right checksum is there.
pub(super) fn page_at(ahead: &mut ReadAhead, offset: u64) -> Result<Option<Page>> {
    match page::len(ahead.at_least(offset, page::LONGEST_HEADER)?) {
        Some(len) => Ok(Page::parse(ahead.at_least(offset, len)?)),
        None => Ok(None),
    }
}

impl<'a> Packets<'a> {
    pub(super) fn new(source: &Source, place: Place, context: &'a Context) -> Self {
        let (ahead, bytes, spans) = (ReadAhead::new(source), Vec::new(), Vec::new());
        Self { ahead, context, place, bytes, spans, is_in_remnant: false }
    }

    /// The page on which the last packet ended.
    pub(super) fn page(&self) -> &Page {
        &self.place.page
    }

    /// Whether no later packet ends on that page, so that its granule position is this one's.
    pub(super) fn ends_page(&self) -> bool {
        self.page().segments[self.place.segment..].iter().all(|&len| len == 255)
    }

    pub(super) fn advance(&mut self) -> Result<Step> {
        self.bytes.clear();
        self.spans.clear();
        loop {
            let Place { page, segment, offset } = &mut self.place;
            let left = &page.segments[*segment..];
            let end = left.iter().position(|&len| len < 255);
            let taken = &left[..end.map_or(left.len(), |end| end + 1)];
            let len = taken.iter().copied().map(u64::from).sum();
            self.bytes.extend(self.ahead.up_to(*offset, len)?);
            self.spans.push((*offset, len));
            (*segment, *offset) = (*segment + taken.len(), *offset + len);
            if end.is_none() {
                self.context.limits().check_header_bytes(self.bytes.len() as u64)?;
                if let Some(step) = self.turn_page()? {
                    return Ok(step);
                }
            } else if std::mem::take(&mut self.is_in_remnant) {
                self.bytes.clear();
                self.spans.clear();
            } else {
                return Ok(Step::Packet);
            }
        }
    }

    /// Moves to the stream's next page, and gives a step unless that follows on from this one.
    /// Some writers flag several pages as the last, so only what comes next tells the end.
    fn turn_page(&mut self) -> Result<Option<Step>> {
        let (mut offset, mut broken) = (self.place.offset, None);
        let page = loop {
            self.context.check_interrupt()?;
            match page_at(&mut self.ahead, offset)? {
                Some(page) if page.is_first && !self.may_precede_first_page(&page) => {
                    return self.end(Some(offset), broken);
                }
                Some(page) if page.serial == self.page().serial => break page,
                Some(other) => offset += other.len,
                None if offset >= self.ahead.size() => return self.end(None, broken),
                None => {
                    let (next, error) = self.pass_junk(offset)?;
                    (offset, broken) = (next, broken.or(error));
                }
            }
        };
        let follows = page.sequence == self.page().sequence.wrapping_add(1)
            && page.continues_packet != self.bytes.is_empty();
        self.is_in_remnant = page.continues_packet && (self.is_in_remnant || !follows);
        self.place = Place::start(page, offset);
        let missing = || Error::damaged(format!("pages are missing before offset {offset}"));
        match broken {
            _ if !follows => Ok(Some(Step::Hole(broken.unwrap_or_else(missing)))),
            Some(error) => self.context.warn(error.message()).map(|()| None),
            None => Ok(None),
        }
    }

    /// Streams that play together have all their first pages ahead of any other.
    fn may_precede_first_page(&self, page: &Page) -> bool {
        self.page().is_first && page.serial != self.page().serial
    }

    fn end(&self, next_link: Option<u64>, damage: Option<Error>) -> Result<Option<Step>> {
        let damage = match damage {
            // The page belonged to another stream.
            Some(error) if self.page().is_last => {
                self.context.warn(error.message()).map(|()| None)?
            }
            damage => damage,
        };
        Ok(Some(Step::End(End { next_link, damage })))
    }

    /// Finds the next signature after `offset`, where no sound page starts, and says whether a
    /// damaged one does.
    fn pass_junk(&mut self, offset: u64) -> Result<(u64, Option<Error>)> {
        let size = self.ahead.size();
        let head = self.ahead.at_least(offset, page::LONGEST_HEADER)?;
        let is_page = head.starts_with(page::SIGNATURE) || page::SIGNATURE.starts_with(head);
        let is_whole = page::len(head).is_some_and(|len| len <= size - offset);
        let is_tag = id3::tag_len(head).is_some();
        let mut next = offset + 1;
        while let bytes @ [_, ..] = self.ahead.at_least(next, page::SIGNATURE.len() as u64)?
            && !bytes.starts_with(page::SIGNATURE)
        {
            next += 1 + bytes[1..].iter().take_while(|&&byte| byte != b'O').count() as u64;
        }
        if is_page && (is_whole || next < size) {
            let error = Error::damaged(format!("the page at offset {offset} fails its checksum"));
            return Ok((next, Some(error)));
        }
        if is_page && self.page().is_last {
            self.context.warn(format_args!("cut short in the page at offset {offset}"))?;
        } else if !is_page && !is_tag {
            let len = next - offset;
            self.context.remark(format_args!("{len} bytes at offset {offset} are not a page"));
        }
        Ok((next, None))
    }
}
