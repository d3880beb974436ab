//! Puts the packets of one logical stream together from its pages.

use zt_core::{Context, Error, Result, Source};

use super::page::{self, Page};
use crate::ahead::ReadAhead;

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

pub(super) struct Packets<'a> {
    ahead: ReadAhead,
    context: &'a Context,
    pub(super) place: Place,
    /// The packet that was read last, and the ranges of the source that it came from.
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<(u64, u64)>,
}

/// The page at `offset`; `None` if the source ends there.
pub(super) fn page_at(ahead: &mut ReadAhead, offset: u64) -> Result<Option<Page>> {
    if offset == ahead.size() {
        return Ok(None);
    }
    let len = page::len(ahead.at_least(offset, page::LONGEST_HEADER)?);
    if offset + len.unwrap_or(page::LONGEST_HEADER) > ahead.size() {
        return Err(Error::damaged(format!("cut short in the page at offset {offset}")));
    }
    let page = Page::parse(ahead.at_least(offset, len.unwrap_or(0))?);
    page.map(Some)
        .ok_or_else(|| Error::damaged(format!("the page at offset {offset} fails its checksum")))
}

impl<'a> Packets<'a> {
    pub(super) fn new(source: &Source, place: Place, context: &'a Context) -> Self {
        Self { ahead: ReadAhead::new(source), context, place, bytes: Vec::new(), spans: Vec::new() }
    }

    /// The page on which the last packet ended.
    pub(super) fn page(&self) -> &Page {
        &self.place.page
    }

    /// Whether no later packet ends on that page, so that its granule position is this one's.
    pub(super) fn ends_page(&self) -> bool {
        self.page().segments[self.place.segment..].iter().all(|&len| len == 255)
    }

    /// Reads the next packet, and says whether there was one.
    pub(super) fn advance(&mut self) -> Result<bool> {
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
            if end.is_some() {
                return Ok(true);
            }
            if page.is_last {
                return Ok(false);
            }
            self.context.limits().check_header_bytes(self.bytes.len() as u64)?;
            self.turn_page()?;
        }
    }

    fn turn_page(&mut self) -> Result<()> {
        let mut offset = self.place.offset;
        let page = loop {
            self.context.check_interrupt()?;
            match page_at(&mut self.ahead, offset)? {
                Some(page) if page.serial == self.page().serial => break page,
                Some(other) => offset += other.len,
                None => return Err(Error::damaged("cut short: the stream's last page is missing")),
            }
        };
        if page.sequence != self.page().sequence.wrapping_add(1)
            || page.continues_packet == self.bytes.is_empty()
        {
            return Err(Error::damaged(format!("pages are missing before offset {offset}")));
        }
        self.place = Place::start(page, offset);
        Ok(())
    }

    /// After the last packet: whether another stream follows on from this one.
    pub(super) fn is_chained(&mut self) -> Result<bool> {
        let mut offset = self.place.offset;
        while let Some(page) = Page::parse(self.ahead.at_least(offset, page::LONGEST)?) {
            if page.is_first || (page.serial == self.page().serial && page.len > page.header_len) {
                return Ok(true);
            }
            offset += page.len;
        }
        Ok(false)
    }
}
