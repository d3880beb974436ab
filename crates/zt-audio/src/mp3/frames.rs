//! Finds the frames among tags and junk.

use zt_core::{Context, Error, Result, Source};

use super::header::{self, Header};
use crate::ahead::ReadAhead;
use crate::id3;
use crate::index::Index;
use crate::spans::Spans;
use crate::stream::Spec;

/// How many headers in a row tell frames from junk.
const RUN: usize = 3;
const RUN_BYTES: u64 = RUN as u64 * header::LONGEST_FRAME;

/// How far the first frame is looked for.
const MAX_LEADING_JUNK: u64 = 1 << 20;

/// The first header of the run of frames that `bytes` start with. A shorter run counts if it ends
/// where they do, or has a second header.
fn run_at(bytes: &[u8]) -> Option<Header> {
    let first = Header::parse(bytes)?;
    let mut offset = first.len as usize;
    for found in 1..RUN {
        match bytes.get(offset..) {
            Some([]) => break,
            Some(rest) if rest.len() >= header::LEN as usize => {
                offset += Header::parse(rest).filter(|next| next.is_like(&first))?.len as usize;
            }
            _ if found > 1 => break,
            _ => return None,
        }
    }
    Some(first)
}

/// Whether `head` starts with frames, or, after a tag, has them anywhere.
pub(super) fn begin(head: &[u8], is_tagged: bool) -> bool {
    let is_other_format = head.starts_with(b"fLaC") || head.starts_with(b"RIFF");
    let starts = if is_tagged && !is_other_format { head.len() } else { 1 };
    (0..starts).any(|start| run_at(&head[start..]).is_some())
}

fn find(ahead: &mut ReadAhead, offsets: std::ops::Range<u64>) -> Result<Option<(u64, Header)>> {
    for offset in offsets {
        if let Some(header) = run_at(ahead.at_least(offset, RUN_BYTES)?) {
            return Ok(Some((offset, header)));
        }
    }
    Ok(None)
}

pub(super) fn find_first(ahead: &mut ReadAhead) -> Result<Option<(u64, Header)>> {
    // At the very start, two headers are proof enough.
    let head = ahead.at_least(0, RUN_BYTES)?;
    let second = |first: &Header| Header::parse(head.get(first.len as usize..)?);
    match Header::parse(head)
        .filter(|first| second(first).is_some_and(|second| second.is_like(first)))
    {
        Some(first) => Ok(Some((0, first))),
        None => find(ahead, 0..ahead.size().min(MAX_LEADING_JUNK)),
    }
}

/// The whole frames of a stream, end to end.
pub(crate) struct Frames {
    pub(crate) data: Source,
    pub(crate) index: Index,
    /// Whether part of a frame follows them.
    pub(super) is_cut: bool,
}

impl Frames {
    /// Walks from header to header. Junk may precede and follow the frames, and tags may lie
    /// between them. Anything else between them is taken for frames that were destroyed.
    pub(crate) fn scan(source: &Source, spec: &Spec, context: &Context) -> Result<Self> {
        let mut ahead = ReadAhead::new(source);
        let (mut index, mut spans, mut is_cut) = (Index::new(), Spans::default(), false);
        let size = source.size();
        let first = match find_first(&mut ahead)? {
            None => Header::parse(ahead.up_to(0, header::LEN)?).map(|header| (0, header)),
            first => first,
        };
        let mut offset = match first {
            Some((offset, _)) => offset,
            None if size < header::LEN => size,
            None => return Err(Error::damaged("there are no MPEG audio frames")),
        };
        while offset < size {
            let bytes = ahead.at_least(offset, header::LONGEST_FRAME)?;
            let header = Header::parse(bytes)
                .filter(|header| first.is_some_and(|(_, first)| header.is_like(&first)));
            if let Some(header) = header {
                if (header.rate, header.channels) != (spec.rate, spec.channels) {
                    return Err(changes(&header, spec, index.samples()));
                }
                is_cut = header.len > size - offset;
                if !is_cut {
                    spans.push(offset, header.len);
                    index.push(header.len, header.samples, context)?;
                }
                offset += header.len;
            } else if let Some(len) = id3::tag_len(bytes) {
                offset += len;
            } else {
                is_cut = matches!(bytes, [0xff] | [0xff, 0xe0..=0xff] | [0xff, 0xe0..=0xff, _]);
                match find(&mut ahead, offset..size)? {
                    None => break,
                    Some((found, header)) if found == offset => {
                        return Err(changes(&header, spec, index.samples()));
                    }
                    Some((found, _)) => {
                        return Err(Error::damaged(format!(
                            "{} bytes after sample {} are not frames",
                            found - offset,
                            index.samples()
                        )));
                    }
                }
            }
        }
        Ok(Self { index, data: spans.join(source)?, is_cut })
    }
}

fn changes(header: &Header, spec: &Spec, position: u64) -> Error {
    Error::unsupported(format!(
        "one array cannot hold audio that changes from {} channels at {} Hz to {} at {} Hz in layer {}, at sample {position}",
        spec.channels, spec.rate, header.channels, header.rate, header.layer
    ))
}
