//! Moves among the frames of a file. Each states its position, so a seek is a bisection and needs no index.

use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::frame::FrameDecoder;
use super::header::{self, Header};
use super::metadata::StreamInfo;
use super::sample::Sample;
use crate::ahead::ReadAhead;

/// STREAMINFO states a frame's size in 24 bits.
const MAX_FRAME_LEN: u64 = 1 << 24;

/// Bytes that are quicker to decode through than to bisect.
const NEAR_BYTES: u64 = 16 << 10;

/// Chance makes one false header in many megabytes. Each costs a decode to rule out.
const MAX_FALSE_HEADERS: usize = 32;

/// How far the first frame of a stream with no metadata is looked for.
const MAX_LEADING_JUNK: u64 = 1 << 20;

/// The start of a frame, or the end of the last.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) position: u64,
}

/// How the numbers in frame headers become positions.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    first: u64,
    samples_each: u64,
}

impl Numbering {
    /// From the first two frames. If the first is damaged, STREAMINFO's block sizes decide.
    pub(super) fn read(info: StreamInfo, frames: &Source) -> Result<Self> {
        let [min, max] = info.block_sizes;
        let stated = Self { first: 0, samples_each: if min == max { max.into() } else { 1 } };
        let mut cursor = Cursor::new(info, stated, frames)?;
        let (first, len) = match cursor.decode_at(0, &mut Vec::<i32>::new()) {
            Ok(Some(frame)) => frame,
            Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
            _ => return Ok(stated),
        };
        // Old encoders number samples without setting the bit that says so; the second frame tells.
        let counts_samples = match cursor.header_at(len)? {
            Some(second) => second.number == first.number + first.block_size as u64,
            None => frames.array::<2>(0)?[1] & 1 == 1,
        };
        let samples_each = if counts_samples { 1 } else { first.block_size as u64 };
        Ok(Self { first: first.number, samples_each })
    }

    pub(super) fn position(self, header: &Header) -> Option<u64> {
        header.number.checked_sub(self.first)?.checked_mul(self.samples_each)
    }
}

/// What comes of a step to the next frame.
pub(super) enum Step {
    Frame,
    /// The file ends before the frame does.
    End,
    /// The frame is damaged. With it comes the next sound one, if any carries on the stream.
    Damage(Error, Option<Place>),
}

pub(super) struct Cursor {
    info: StreamInfo,
    numbering: Numbering,
    ahead: ReadAhead,
    decoder: FrameDecoder,
    pub(super) next: Place,
}

impl Cursor {
    pub(super) fn new(info: StreamInfo, numbering: Numbering, frames: &Source) -> Result<Self> {
        let (ahead, decoder) = (ReadAhead::new(frames), FrameDecoder::new(info)?);
        Ok(Self { info, numbering, ahead, decoder, next: Place::default() })
    }

    fn header_at(&mut self, offset: u64) -> Result<Option<Header>> {
        Ok(Header::parse(self.ahead.up_to(offset, header::LONGEST)?))
    }

    /// Decodes the frame at `offset` and returns its header and length; `None` if the file ends first.
    fn decode_at<S: Sample>(
        &mut self,
        offset: u64,
        block: &mut Vec<S>,
    ) -> Result<Option<(Header, u64)>> {
        let left = self.ahead.size() - offset;
        let Some(header) = self.header_at(offset)? else {
            return if left < header::LONGEST {
                Ok(None)
            } else {
                Err(Error::damaged("a frame header is damaged"))
            };
        };
        let mut wanted = self.info.verbatim_len(header.block_size as u64);
        loop {
            let bytes = self.ahead.at_least(offset, wanted)?;
            let held = bytes.len() as u64;
            match self.decoder.decode(&header, bytes, block)? {
                Some(len) => return Ok(Some((header, len as u64))),
                None if held == left => return Ok(None),
                None if held >= MAX_FRAME_LEN => return Err(Error::damaged("a frame has no end")),
                None => wanted = held * 2,
            }
        }
    }

    /// Decodes the next frame, which must follow on from the last.
    pub(super) fn advance<S: Sample>(
        &mut self,
        block: &mut Vec<S>,
        context: &Context,
    ) -> Result<Step> {
        loop {
            let Place { offset, position } = self.next;
            let error = match self.decode_at(offset, block) {
                Ok(Some((header, len))) => match self.numbering.position(&header) {
                    Some(found) if found == position => {
                        let position = position + header.block_size as u64;
                        self.next = Place { offset: offset + len, position };
                        return Ok(Step::Frame);
                    }
                    found => {
                        let later = found.filter(|&found| found > position);
                        let fault = format!("frames are missing or repeated at sample {position}");
                        let resumption = later.map(|position| Place { offset, position });
                        return Ok(Step::Damage(Error::damaged(fault), resumption));
                    }
                },
                Ok(None) => None,
                Err(error) if error.kind() == ErrorKind::Damaged => Some(error),
                Err(error) => return Err(error),
            };
            let found = self.first_frame_within(offset + 1, self.ahead.size(), block)?;
            match (error, found.filter(|found| found.position >= position)) {
                (_, Some(found)) if found.position == position => {
                    let len = found.offset - offset;
                    context.remark(format_args!("{len} bytes between two frames are not audio"));
                    self.next = found;
                }
                (None, None) => return Ok(Step::End),
                (error, resumption) => {
                    let fault = error.as_ref().map_or("a frame has no end", Error::message);
                    let error = Error::damaged(format!("{fault} at sample {position}"));
                    return Ok(Step::Damage(error, resumption));
                }
            }
        }
    }

    /// Moves to a frame at or shortly before `position`.
    pub(super) fn approach<S: Sample>(
        &mut self,
        position: u64,
        scratch: &mut Vec<S>,
    ) -> Result<()> {
        if position < self.next.position {
            self.next = Place::default();
        }
        let mut end = self.ahead.size();
        while end - self.next.offset > NEAR_BYTES {
            let middle = self.next.offset.midpoint(end);
            match self.first_frame_within(middle, end, scratch)? {
                Some(frame) if frame.position <= position && self.could_lead_to(frame) => {
                    self.next = frame;
                }
                _ => end = middle,
            }
        }
        Ok(())
    }

    /// Whether the samples from here to `frame` can account for the bytes. If not, it may belong
    /// to another stream that was joined on.
    fn could_lead_to(&self, frame: Place) -> bool {
        let samples = frame.position.checked_sub(self.next.position);
        let max_len = samples.map_or(0, |samples| self.info.verbatim_len(samples));
        (frame.offset - self.next.offset) / 2 <= max_len
    }

    /// The first frame that starts in the range and passes its checksum.
    fn first_frame_within<S: Sample>(
        &mut self,
        start: u64,
        end: u64,
        scratch: &mut Vec<S>,
    ) -> Result<Option<Place>> {
        let (mut offset, mut false_headers) = (start, 0);
        while offset < end {
            let bytes = self.ahead.at_least(offset, 1)?;
            let skipped = bytes.iter().position(|&byte| byte == 0xff).unwrap_or(bytes.len());
            offset += skipped as u64;
            if offset < end && self.header_at(offset)?.is_some() {
                match self.decode_at(offset, scratch) {
                    Ok(Some((header, _))) => {
                        let position = self.numbering.position(&header);
                        return Ok(position.map(|position| Place { offset, position }));
                    }
                    Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                    _ if false_headers == MAX_FALSE_HEADERS => break,
                    _ => false_headers += 1,
                }
            }
            offset += 1;
        }
        Ok(None)
    }
}

/// For a stream with no metadata: what its first whole frame tells, and the frames from there on.
pub(super) fn find_start(source: &Source, context: &Context) -> Result<(StreamInfo, Source)> {
    let head = source.bytes(0, source.size().min(MAX_LEADING_JUNK))?;
    let headers = (0..head.len())
        .filter_map(|offset| Some((offset as u64, Header::parse(&head[offset..])?.stream_info()?)));
    for (offset, info) in headers.take(MAX_FALSE_HEADERS) {
        let frames = source.slice(offset, source.size() - offset)?;
        let mut cursor = Cursor::new(info, Numbering { first: 0, samples_each: 1 }, &frames)?;
        match cursor.decode_at(0, &mut Vec::<i32>::new()) {
            Ok(Some(_)) => {
                context.remark("there is no STREAMINFO block, so nothing says what may be missing");
                return Ok((info, frames));
            }
            Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
            _ => {}
        }
    }
    Err(Error::damaged("it starts with neither fLaC nor a frame"))
}
